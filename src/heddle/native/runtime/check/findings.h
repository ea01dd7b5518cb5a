// What the checker has found, and how it says so.
#pragma once

#include <optional>
#include <vector>

#include "check/places.h"
#include "vector_types.h"

namespace heddle::check {

enum class Kind {
  out_of_bounds,
  use_after_free,
  invalid_free,
  misaligned,
  host_memory,
  device_memory,
  unwritten,
  race,
  unfinished_copy,
  stream_race,
  divergent_barrier,
  absent_lane,
  deadlock,
  leak,
};

// In the order of Kind.
inline constexpr struct {
  const char *name, *meaning;
} kinds[] = {
    {"out-of-bounds", "An access lies outside its allocation or variable"},
    {"use-after-free", "Memory is used after it was freed"},
    {"invalid-free", "Device code frees what it has not allocated"},
    {"misaligned", "An address is not a multiple of its type's alignment"},
    {"host-memory", "A kernel touches the host's memory"},
    {"device-memory", "Host code touches device memory"},
    {"unwritten", "Memory is read that nothing has written"},
    {"race", "Two threads touch the same bytes in no order, and one writes"},
    {"unfinished-copy", "The destination of an asynchronous copy is read before its wait"},
    {"stream-race", "Work in two streams touches the same bytes in no order, and one writes"},
    {"divergent-barrier", "The threads of a block do not all come to the same barrier"},
    {"absent-lane", "The mask of a warp operation does not match the lanes that run it"},
    {"deadlock", "Threads wait for what can never come"},
    {"leak", "Memory is still allocated at exit"},
};

struct Actor {
  std::string kernel;
  uint3 block, thread;
};

// One line that has a part in a finding.
struct Step {
  Place place;
  std::string what;
  std::optional<Actor> actor = {};  // none for host code
};

// The memory that a finding is about.
struct Subject {
  std::string space;
  std::string name;
  uint64_t bytes;
  int64_t offset;
  Place made;
  std::optional<Place> freed = {};

  std::string described() const;
};

struct Finding {
  Kind kind;
  std::string message;
  std::vector<Step> steps;  // the one that showed it, then any other
  std::optional<Subject> subject = {};

  bool is_warning() const { return kind == Kind::leak; }
  // The steps, and where the memory was made and freed, each with its whole sentence.
  std::vector<Step> notes() const;
};

// Reads the variables that steer reports. Fails if one makes no sense.
void prepare_findings();
void mute_findings();
// Reports it, unless it is suppressed, or one of its kind has been reported for the same lines.
void add_finding(Finding);
// Says how many there were, and returns whether any was an error.
bool conclude_findings();

std::string as_text(const Finding&);
std::string as_json(const std::vector<Finding>&);
std::string as_sarif(const std::vector<Finding>&);
std::string quoted(const std::string&);  // for JSON

// The file appears whole or not at all.
void write_whole(const std::string& path, const std::string& text);

}  // namespace heddle::check
