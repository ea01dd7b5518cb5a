#include "compiler.h"

#include <ctype.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "objc.h"

namespace twin {
namespace {

using Tokens = std::vector<std::string>;

class ScratchFolder {
 public:
  ScratchFolder() {
    const char* parent = getenv("TMPDIR");
    path = std::string(parent ? parent : "/tmp") + "/metal-XXXXXX";
    expect(mkdtemp(path.data()), "cannot make a scratch folder");
  }

  ~ScratchFolder() {
    for (const char* name : {"program.metal", "entries.cpp", "program.o", "program.so", "log"})
      unlink((path + "/" + name).c_str());
    rmdir(path.c_str());
  }

  std::string write(const char* name, const std::string& contents) const {
    const std::string file_path = path + "/" + name;
    FILE* file = fopen(file_path.c_str(), "we");
    expect(file && fwrite(contents.data(), 1, contents.size(), file) == contents.size() && !fclose(file),
           "cannot write a scratch file");
    return file_path;
  }

  std::string read(const char* name) const {
    std::string contents;
    FILE* file = fopen((path + "/" + name).c_str(), "re");
    if (!file) return contents;
    char chunk[1 << 14];
    while (const size_t count = fread(chunk, 1, sizeof chunk, file)) contents.append(chunk, count);
    fclose(file);
    return contents;
  }

  std::string path;
};

Tokens tokens_of(const std::string& source) {
  const auto is_word = [](unsigned char c) { return isalnum(c) || c == '_'; };
  Tokens tokens;
  for (size_t at = 0, end; at < source.size(); at = end) {
    end = at + 1;
    if (!source.compare(at, 2, "//")) {
      end = source.find('\n', at);
    } else if (!isspace(static_cast<unsigned char>(source[at]))) {
      while (is_word(source[at]) && is_word(source[end])) end++;
      tokens.push_back(source.substr(at, end - at));
    }
  }
  return tokens;
}

// To clang, `thread` is no address space at all, so it cannot tell when that word is left out.
std::string pointer_without_space(const Tokens& tokens) {
  std::set<std::string> types = {"void", "bool", "char",  "uchar", "short", "ushort",     "int",
                                 "uint", "long", "ulong", "float", "uint3", "atomic_int", "atomic_uint"};
  const std::set<std::string> spaces = {"device", "constant", "threadgroup", "thread"};
  for (size_t at = 1; at + 1 < tokens.size(); at++) {
    if (tokens[at - 1] == "struct" || tokens[at - 1] == "typename") types.insert(tokens[at]);
    if ((tokens[at + 1] != "*" && tokens[at + 1] != "&") || !types.count(tokens[at])) continue;
    size_t before = at - 1;
    while (before && (tokens[before] == "const" || tokens[before] == "volatile")) before--;
    if (!spaces.count(tokens[before])) return tokens[at] + tokens[at + 1];
  }
  return "";
}

std::string entries_of(const Tokens& tokens) {
  std::string text = "#include \"program.metal\"\n";
  for (size_t at = 0; at + 2 < tokens.size(); at++)
    if (tokens[at] == "kernel") text += "MODEL_ENTRY(" + tokens[at + 2] + ")\n";
  return text;
}

// tests/support/metal.py writes the script beside this library.
void run_script(const std::string& folder, const char* contraction, const char* standard) {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(run_script), &self);
  std::string script = self.dli_fname;
  script.replace(script.rfind('/'), std::string::npos, "/compile");
  const char *arguments[] = {"sh", script.c_str(), folder.c_str(), contraction, standard, nullptr},
             *environment[] = {nullptr};
  pid_t child;
  expect(!posix_spawn(&child, "/bin/sh", nullptr, nullptr, const_cast<char**>(arguments),
                      const_cast<char**>(environment)),
         "cannot start the compiler");
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

Compilation compile(const std::string& source, bool is_metal_4) {
  const Tokens tokens = tokens_of(source);
  if (const std::string type = pointer_without_space(tokens); !type.empty())
    return {"program.metal: error: '" + type + "' must have an explicit address space\n", ""};
  const ScratchFolder folder;
  folder.write("program.metal", source);
  folder.write("entries.cpp", entries_of(tokens));
  const bool contracts = source.find("\n#pragma METAL fp contract(off)\n") == std::string::npos;
  // Metal 4 is C++17, but lets a structure be a template's argument.
  const char* const standard = is_metal_4 ? "-std=c++20" : "-std=c++14";
  run_script(folder.path, contracts ? "-ffp-contract=on" : "-ffp-contract=off", standard);
  return {folder.read("log"), folder.read("program.so")};
}

void* load(const std::string& image) {
  const ScratchFolder folder;
  void* library = dlopen(folder.write("program.so", image).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) stop("%s", dlerror());
  return library;
}

}  // namespace twin
