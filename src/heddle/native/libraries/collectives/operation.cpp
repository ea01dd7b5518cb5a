#include "operation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

namespace heddle::collectives {

void fail(ncclResult_t result, const char* format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  throw Fault{result, message};
}

Fault current_fault() {
  try {
    throw;
  } catch (const Fault& fault) {
    return fault;
  } catch (cudaError_t error) {
    return {ncclUnhandledCudaError, cudaGetErrorString(error)};
  } catch (const std::bad_alloc&) {
    return {ncclSystemError, "out of memory"};
  }
}

Deadline::Deadline() {
  const char* chosen = getenv("HEDDLE_NCCL_TIMEOUT");
  if (!chosen || !*chosen) return;
  char* end;
  seconds_ = strtod(chosen, &end);
  if (*end || !(seconds_ > 0))
    fail(ncclInvalidUsage, "HEDDLE_NCCL_TIMEOUT must be a positive number of seconds, not '%s'", chosen);
}

void Deadline::check(const char* awaited) const {
  if (waited_ns() * 1e-9 < seconds_) return;
  fail(ncclRemoteError,
       "waited %g s (HEDDLE_NCCL_TIMEOUT) for %s; a thread that drives several ranks must put their calls in "
       "one group",
       seconds_, awaited);
}

std::string Signature::text() const {
  static constexpr const char* calls[] = {"AllReduce", "Reduce", "ReduceScatter", "Broadcast",
                                          "AllGather", "Send",   "Recv"};
  char text[160];
  snprintf(text, sizeof text, "nccl%s (count %lld, type %d, op %d, %s %d)", calls[int(kind)],
           static_cast<long long>(count), int(type), int(op), kind < Kind::send ? "root" : "peer", int(peer));
  return text;
}

bool Signature::operator==(const Signature& other) const {
  return kind == other.kind && count == other.count && type == other.type && op == other.op &&
         peer == other.peer;
}

TypeFacts facts_of(int64_t type) {
#define FACTS(T, Wide) {sizeof(T), sizeof(Wide), "combine_" #T},
  static constexpr TypeFacts facts[] = {HEDDLE_COLLECTIVE_TYPES(FACTS)};
#undef FACTS
  return facts[type];
}

}  // namespace heddle::collectives
