#include "check/findings.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <set>

#include "support/files.h"
#include "support/threads.h"

namespace heddle::check {
namespace {

constexpr char ignoring_comment[] = "heddle-check: ignore";

bool is_muted = false;

// Each part is a shell pattern.
struct Suppression {
  std::string kind, place;

  bool covers(Kind found, const Place& at) const {
    if (fnmatch(kind.c_str(), kinds[int(found)].name, 0)) return false;
    for (const std::string& pattern : {place, "*/" + place}) {
      for (const std::string& name : {at.file, text_of("%s:%u", at.file.c_str(), at.line)}) {
        if (!fnmatch(pattern.c_str(), name.c_str(), 0)) return true;
      }
    }
    return false;
  }
};

std::string trimmed(std::string text) {
  constexpr char blanks[] = " \t\r\n\xef\xbb\xbf";  // and a byte order mark
  text.erase(0, text.find_first_not_of(blanks));
  return text.erase(text.find_last_not_of(" \t\r\n") + 1);
}

std::vector<Suppression> read_suppressions(const char* path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path, "r"), fclose);
  if (!file)
    fail(cudaErrorInitializationError, "cannot read the suppressions in '%s': %s", path, strerror(errno));
  std::vector<Suppression> found;
  char buffer[PATH_MAX + 64];
  for (unsigned number = 1; fgets(buffer, sizeof buffer, file.get()); number++) {
    const std::string line = trimmed(buffer), kind = line.substr(0, line.find_first_of(" \t"));
    if (line.empty() || line[0] == '#') continue;
    const auto is_meant = [&](const auto& each) { return !fnmatch(kind.c_str(), each.name, 0); };
    if (kind == line || std::none_of(std::begin(kinds), std::end(kinds), is_meant)) {
      fail(cudaErrorInitializationError,
           "%s:%u: a suppression is a kind and a place, such as 'race scan.cu:12'", path, number);
    }
    found.push_back({kind, trimmed(line.substr(kind.size()))});
  }
  return found;
}

std::string variable(const char* name) { return getenv(name) ? getenv(name) : ""; }

void say(const std::string& text) {
  for (size_t done = 0; done < text.size();) {
    const ssize_t count = write(STDERR_FILENO, text.data() + done, text.size() - done);
    if (count <= 0 && errno != EINTR) return;
    done += count > 0 ? count : 0;
  }
}

// A pipe or a device, which must not be replaced, and can be written only once.
bool is_stream(const std::string& path) {
  struct stat status;
  return !stat(path.c_str(), &status) && (!S_ISREG(status.st_mode) || !path.compare(0, 8, "/dev/std"));
}

struct Findings {
  Findings() {
    if (format.empty()) format = "text";
    if (format != "text" && format != "json" && format != "sarif") {
      fail(cudaErrorInitializationError,
           "HEDDLE_CHECK_FORMAT is '%s', but the formats are text, json and sarif", format.c_str());
    }
    if (const size_t at = output.find("%p"); at != std::string::npos)
      output.replace(at, 2, std::to_string(getpid()));
    if (char folder[PATH_MAX]; !output.empty() && output[0] != '/' && getcwd(folder, sizeof folder))
      output = folder + ("/" + output);
    if (const std::string path = variable("HEDDLE_CHECK_SUPPRESS"); !path.empty())
      suppressions = read_suppressions(path.c_str());
    if (has_file()) write_whole(output, document());
  }

  bool is_suppressed(const Finding& finding) const {
    return std::any_of(finding.steps.begin(), finding.steps.end(), [&](const Step& step) {
      const auto covers = [&](const Suppression& each) { return each.covers(finding.kind, step.place); };
      return step.place.excerpt().find(ignoring_comment) != std::string::npos ||
             std::any_of(suppressions.begin(), suppressions.end(), covers);
    });
  }

  std::string document() const {
    if (format != "text") return format == "json" ? as_json(all) : as_sarif(all);
    std::string text;
    for (const Finding& finding : all) text += as_text(finding);
    return text;
  }
  bool has_file() const { return !output.empty() && !is_stream(output); }
  bool shows_text() const { return format == "text" || !output.empty(); }

  Mutex mutex;
  std::string format = variable("HEDDLE_CHECK_FORMAT"), output = variable("HEDDLE_CHECK_OUTPUT");
  std::vector<Suppression> suppressions;
  std::set<std::set<std::string>> seen;
  std::vector<Finding> all;
  size_t suppressed = 0;
};

std::string counted(size_t count, const char* noun) {
  return text_of("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void write_whole(const std::string& path, const std::string& text) {
  char linked[PATH_MAX];
  const bool is_direct = is_stream(path);
  const std::string target = realpath(path.c_str(), linked) ? linked : path;
  const std::string draft = is_direct ? path : text_of("%s.%d.part", target.c_str(), int(getpid()));
  FILE* file = fopen(draft.c_str(), is_direct ? "a" : "w");
  const bool is_written = file && fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file && !fclose(file) && is_written && (is_direct || !rename(draft.c_str(), target.c_str()))) return;
  const int error = errno;
  if (!is_direct) unlink(draft.c_str());
  fail(cudaErrorOperatingSystem, "cannot write '%s': %s", path.c_str(), strerror(error));
}

void prepare_findings() { immortal<Findings>(); }
void mute_findings() { is_muted = true; }

void add_finding(Finding finding) {
  if (is_muted) return;
  Findings& findings = immortal<Findings>();
  Lock lock(findings.mutex);
  std::set<std::string> identity = {kinds[int(finding.kind)].name};
  for (const Step& step : finding.steps)
    identity.insert(text_of("%s:%u", step.place.file.c_str(), step.place.line));
  if (!findings.seen.insert(identity).second) return;
  if (findings.is_suppressed(finding)) return void(findings.suppressed++);
  if (findings.shows_text()) say(as_text(finding));
  findings.all.push_back(std::move(finding));
  try {  // At once, since a faulty program may never exit properly.
    if (findings.has_file()) write_whole(findings.output, findings.document());
  } catch (const Failure&) {
  }
}

bool conclude_findings() {
  Findings& findings = immortal<Findings>();
  Lock lock(findings.mutex);
  const size_t warnings =
      std::count_if(findings.all.begin(), findings.all.end(), std::mem_fn(&Finding::is_warning));
  const size_t errors = findings.all.size() - warnings;
  if (is_stream(findings.output)) {
    fflush(nullptr);
    if (!succeeds([&] { write_whole(findings.output, findings.document()); })) say(findings.document());
  }
  if (!findings.shows_text()) {
    say(findings.document());
  } else if (errors || warnings || findings.suppressed) {
    const std::string left_out = findings.suppressed ? text_of(", %zu suppressed", findings.suppressed) : "";
    say("heddle check: " + counted(errors, "error") + ", " + counted(warnings, "warning") + left_out + "\n");
  }
  return errors;
}

}  // namespace heddle::check
