// One rank's part in a collective or a transfer, and how any of NCCL's calls fails.
#pragma once

#include <string>

#include "../common/calls.h"
#include "arguments.h"

namespace heddle::collectives {

using namespace libraries;

struct Fault {
  ncclResult_t result;
  std::string message;
};

[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(ncclResult_t, const char* format, ...);
// The exception that is being handled.
Fault current_fault();

// How long a rank waits for the others: HEDDLE_NCCL_TIMEOUT.
class Deadline {
 public:
  Deadline();
  void check(const char* awaited) const;
  uint64_t waited_ns() const { return nanoseconds() - start_; }

 private:
  const uint64_t start_ = nanoseconds();
  double seconds_ = 300;
};

enum class Kind : int64_t { all_reduce, reduce, reduce_scatter, broadcast, all_gather, send, receive };

// What all the ranks of a collective must agree on.
struct Signature {
  Kind kind;
  int64_t count, type, op, peer;  // The peer of a collective is its root, or 0.

  std::string text() const;
  bool operator==(const Signature&) const;
};

// The `op` of a sum whose terms are multiplied first.
constexpr int64_t scaled_sum = ncclNumOps;

struct TypeFacts {
  size_t size, wide_size;
  const char* kernel;
};
TypeFacts facts_of(int64_t type);

struct Operation : Signature {
  int rank;
  const char* sent;
  char* received;
  Factor factor;

  size_t bytes() const { return count * facts_of(type).size; }
  bool is_collective() const { return kind < Kind::send; }
};

}  // namespace heddle::collectives
