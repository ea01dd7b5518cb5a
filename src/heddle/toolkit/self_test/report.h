// Runs each check in a process of its own, so that a crash or a hang loses no other, and prints the report.
#pragma once

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "expect.h"

#ifndef HEDDLE_VERSION
#define HEDDLE_VERSION "unknown"
#endif

constexpr int usual_seconds = 60;

struct Check {
  const char* name;
  void (*run)();
  int seconds = usual_seconds;  // after which it counts as hung
};

// What a process did.
struct Outcome {
  Verdict verdict;
  std::vector<std::string> lines;
};

inline void replace_word(std::string& text, const char* word, const char* replacement) {
  const size_t length = word ? strlen(word) : 0;
  if (length < 2) return;
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at && isalnum(text[at - 1] & 0xff)) || isalnum(text[at + length] & 0xff)) continue;
    text.replace(at, length, replacement);
    at += strlen(replacement) - 1;
  }
}

// A driver's messages may name files, users and hosts.
inline std::string anonymous(std::string text) {
  utsname system = {};
  uname(&system);
  const passwd* user = getpwuid(getuid());
  replace_word(text, getenv("HOME"), "~");
  replace_word(text, system.nodename, "<host>");
  replace_word(text, user ? user->pw_name : getenv("USER"), "<user>");
  return text;
}

// Whether the process ended in time.
inline bool wait_for(pid_t process, int seconds, int& status) {
  for (int tick = 0; tick < 200 * seconds; ++tick, usleep(5000)) {
    if (waitpid(process, &status, WNOHANG) == process) return true;
  }
  return false;
}

// Starts the program afresh, since drivers do not all survive a bare fork.
inline Outcome run_apart(const char* program, const char* name, int seconds) {
  FILE* output = scratch_file();
  fflush(stdout);
  const pid_t process = fork();
  if (process < 0) fail_check(formatted("cannot start a process: %s", strerror(errno)));
  if (process == 0) {
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    execlp(program, program, name, nullptr);
    fail_check(formatted("cannot start the self-test again: %s", strerror(errno)));
  }
  int status = 0;
  const bool ended = wait_for(process, seconds, status);
  if (!ended) {
    kill(process, SIGKILL);
    wait_for(process, 2, status);  // One that is stuck inside a driver may never end.
  }
  const int code = ended && WIFEXITED(status) ? WEXITSTATUS(status) : failed;
  Outcome outcome = {code == passed || code == limited ? Verdict(code) : failed, lines_of(output)};
  fclose(output);
  if (!ended) {
    outcome.lines.push_back(formatted("no answer in %d s", seconds));
  } else if (WIFSIGNALED(status)) {
    outcome.lines.push_back(formatted("crashed: %s", strsignal(WTERMSIG(status))));
  }
  return outcome;
}

inline void print_row(const char* subject, const std::string& detail) {
  printf("%-9s%s\n", subject, detail.c_str());
}

// Of what the check printed, it shows the first lines and the last, which says what was wrong.
inline void print_outcome(const char* name, const Outcome& outcome) {
  constexpr size_t most_lines = 6;
  print_row(outcome.verdict == passed ? "ok" : outcome.verdict == limited ? "note" : "FAILED", name);
  if (outcome.verdict == passed) return;
  for (size_t i = 0; i < outcome.lines.size(); ++i) {
    if (i + 1 < most_lines || i + 1 == outcome.lines.size())
      print_row("", "  " + anonymous(outcome.lines[i]));
  }
}

constexpr char device_prefix[] = "heddle: device: ", driver_prefix[] = "heddle: driver: ";

inline void describe_device() {
  setenv("HEDDLE_SHADER_DIAG", "1", true);  // A shader device then names its driver.
  cudaDeviceProp device;
  MUST(cudaGetDeviceProperties(&device, 0));
  printf("%s%s; %d multiprocessors, %zu MiB, %zu KiB of shared memory\n", device_prefix, device.name,
         device.multiProcessorCount, device.totalGlobalMem >> 20, device.sharedMemPerBlockOptin >> 10);
  if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    int version = 0;
    if (void* get = dlsym(driver, "cuDriverGetVersion")) reinterpret_cast<int (*)(int*)>(get)(&version);
    printf("%sNVIDIA's, for CUDA %d.%d\n", driver_prefix, version / 1000, version % 1000 / 10);
  }
}

inline void print_rows_marked(const char* subject, const std::string& prefix, const Outcome& outcome) {
  for (const std::string& line : outcome.lines) {
    if (line.rfind(prefix, 0) == 0) print_row(subject, anonymous(line.substr(prefix.size())));
  }
}

// Whether there is a device to test.
inline bool print_heading(const char* program) {
  utsname system = {};
  uname(&system);
  print_row("heddle", HEDDLE_VERSION);
  print_row("system", anonymous(formatted("%s %s %s", system.sysname, system.release, system.machine)));
  for (const char* variable : {"HEDDLE_DEVICE", "HEDDLE_SHADER_WITHOUT"}) {
    const char* value = getenv(variable);
    if (value && *value) print_row("setting", formatted("%s=%s", variable, value));
  }
  const Outcome description = run_apart(program, "device", usual_seconds);
  print_rows_marked("device", device_prefix, description);
  print_rows_marked("driver", driver_prefix, description);
  if (description.verdict != passed) print_outcome("device", description);
  return description.verdict == passed;
}

inline int run_here(const std::vector<Check>& checks, const std::string& name) {
  if (name == "device") return describe_device(), 0;
  for (const Check& check : checks) {
    if (name == check.name) return check.run(), 0;
  }
  fail_check(formatted("there is no check named '%s'; with no argument, all are run", name.c_str()));
}

// With a check's name as its argument, the program runs only that one, and is silent if it passes.
inline int run_self_test(const std::vector<Check>& checks, int count, char** arguments) {
  if (count > 1) return run_here(checks, arguments[1]);
  signal(SIGCHLD, SIG_DFL);  // If it is ignored, there are no exit statuses.
  if (!print_heading(arguments[0])) return 1;
  puts("");
  size_t failures = 0;
  for (const Check& check : checks) {
    const Outcome outcome = run_apart(arguments[0], check.name, check.seconds);
    print_outcome(check.name, outcome);
    failures += outcome.verdict == failed;
  }
  printf("\n%zu of %zu checks failed\n", failures, checks.size());
  return failures != 0;
}
