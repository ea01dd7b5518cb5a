#include "installed.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>

#include "linked.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace heddle::libraries {
namespace {

// Of the arguments, the answers, and the parameters of the libraries' kernels.
constexpr char jit_version[] = "1";

struct CloseFile {
  void operator()(FILE* file) const { fclose(file); }
};
using ScratchFile = std::unique_ptr<FILE, CloseFile>;

std::vector<std::string> jit_command() {
  if (access(__heddle_python, X_OK)) return {"heddle", "jit", jit_version};
  return {__heddle_python, "-P", "-m", "heddle", "jit", jit_version};
}

}  // namespace

std::optional<std::string> ask_heddle(const std::vector<std::string>& arguments, const std::string& input) {
  // Files, since a pipe would raise SIGPIPE in the program if the child ended early.
  const ScratchFile question(tmpfile()), answer(tmpfile());
  if (!question || !answer || fwrite(input.data(), 1, input.size(), question.get()) != input.size() ||
      fseek(question.get(), 0, SEEK_SET))
    return std::nullopt;
  std::vector<std::string> command = jit_command();
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(question.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(answer.get()), STDOUT_FILENO);
  pid_t child;
  const int refusal = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (refusal) return std::nullopt;
  int status = 0;  // It stays so if the program reaps its children itself.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

  const off_t size = lseek(fileno(answer.get()), 0, SEEK_END);
  if (status || size <= 0) return std::nullopt;
  std::string text(size, '\0');
  if (pread(fileno(answer.get()), text.data(), size, 0) != size) return std::nullopt;
  return text;
}

}  // namespace heddle::libraries
