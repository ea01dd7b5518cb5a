#include "cpu/services.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/worker.h"
#include "entry_points.h"
#include "support/printf.h"

namespace heddle::cpu {

void Services::print(const std::vector<char>& text) {
  Lock lock(mutex_);
  output_.insert(output_.end(), text.begin(), text.end());
  has_output_ = true;
  if (output_.size() > limits.output_bytes) flush_locked();
}

void Services::flush_output() {
  if (!has_output_) return;
  Lock lock(mutex_);
  flush_locked();
}

void Services::flush_locked() {
  fwrite(output_.data(), 1, output_.size(), stdout);
  fflush(stdout);
  output_.clear();
  has_output_ = false;
}

void* Services::allocate(size_t bytes) {
  constexpr size_t alignment = 16;
  Lock lock(mutex_);
  if (bytes > limits.heap_bytes - lesser(heap_used_, limits.heap_bytes)) return nullptr;
  bytes = round_up(greater(bytes, 1), alignment);
  void* address = aligned_alloc(alignment, bytes);
  if (!address) return nullptr;
  heap_.emplace(address, bytes);
  heap_used_ += bytes;
  return address;
}

bool Services::release(void* address) {
  Lock lock(mutex_);
  const auto found = heap_.find(address);
  if (found == heap_.end()) return false;
  heap_used_ -= found->second;
  heap_.erase(found);
  free(address);
  return true;
}

void Services::reset() {
  Lock lock(mutex_);
  for (const auto& allocation : heap_) free(allocation.first);
  heap_.clear();
  heap_used_ = 0;
  limits.reset();
}

}  // namespace heddle::cpu

namespace heddle {

using cpu::Worker;

int api::__heddle_cpu_vprintf(const HeddleThread* thread, const char* format, const void* arguments) {
  if (!format) return -1;
  Worker& worker = Worker::of(thread);
  int parsed;
  worker.call_library([&] {
    std::vector<char> text;
    parsed = format_packed(text, format, arguments);
    worker.services.print(text);
  });
  return parsed;
}

void api::__heddle_cpu_assert_failed(const HeddleThread* thread, const char* expression, const char* file,
                                     uint32_t line, const char* function) {
  Worker::of(thread).call_library(
      [&] { print_failed_assertion(expression, file, line, function, thread->block->index, thread->index); });
}

void* api::__heddle_cpu_malloc(const HeddleThread* thread, uint64_t bytes) {
  Worker& worker = Worker::of(thread);
  void* address;
  worker.call_library([&] { address = worker.services.allocate(bytes); });
  return address;
}

void api::__heddle_cpu_free(const HeddleThread* thread, void* address) {
  if (!address) return;
  Worker& worker = Worker::of(thread);
  bool released;
  worker.call_library([&] { released = worker.services.release(address); });
  if (!released) worker.abandon(cudaErrorIllegalAddress, "freed memory that it had not allocated");
}

uint64_t api::__heddle_cpu_nanoseconds() { return nanoseconds(); }

}  // namespace heddle
