// The CPU device under the checker, and what it does as the program exits.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "check/checker.h"
#include "check/streams.h"
#include "cpu/cpu_device.h"
#include "entry_points.h"

namespace heddle::check {
namespace {

pid_t checked_process;

// Samplers read whole words.
class CheckedTexels final : public TextureMemory {
 public:
  char* allocate(size_t bytes) override {
    return checker->memory.allocate(round_up(bytes, 16), Use::texture, HostTrace::here()).begin;
  }
  void release(char* address, size_t) override { checker->memory.release(address, HostTrace::here()); }
  void write(char* to, const void* data, size_t bytes) override { memcpy(to, data, bytes); }
};

// A module's variables go with it.
class UnloadedProgram final : public Program {
 public:
  explicit UnloadedProgram(std::unique_ptr<Program> inner) : inner_(std::move(inner)) {}
  ~UnloadedProgram() override { checker->memory.forget_variables(); }

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) override { return inner_->kernel(info); }
  Allocation variable(const char* name) override { return inner_->variable(name); }

 private:
  const std::unique_ptr<Program> inner_;
};

class CheckedDevice final : public cpu::CpuDevice {
 public:
  CheckedDevice() : CpuDevice(1) {
    checked_process = getpid();
    if (trace_path()) {
      mute_findings();
    } else {
      prepare_findings();
    }
    checker = new Checker(*this, allocator_);
    catch_host_faults();
  }

  void synchronize() override {
    const Clock end = checker->operations.end_of_all();
    CpuDevice::synchronize();
    checker->operations.note_awaited(end);
  }
  void reset() override {
    checker->operations.forget_all();
    checker->memory.forget_variables();
    checker->memory.release_heap();
    CpuDevice::reset();
  }
  void recover() override {
    CpuDevice::recover();
    checker->operations.forget_all();
  }

  void allocate(Allocation& memory) override {
    if (memory.kind == MemoryKind::registered)
      return checker->memory.add_registered(memory.begin, memory.bytes);
    const Use use = memory.kind == MemoryKind::device    ? Use::device
                    : memory.kind == MemoryKind::managed ? Use::managed
                                                         : Use::pinned;
    memory.begin = checker->memory.allocate(memory.bytes, use, HostTrace::here()).begin;
  }
  void release(const Allocation& memory) override {
    checker->memory.release(memory.begin, HostTrace::here());
  }
  bool tracks_allocations() override { return true; }
  void retire(char* begin) override {
    checker->memory.retire(begin, checker->operations.submitted(), HostTrace::here());
  }

  std::unique_ptr<Stream> create_stream(StreamKind kind, int priority) override {
    return create_checked_stream(engine_, kind, priority);
  }
  std::unique_ptr<Event> create_event(unsigned) override { return create_checked_event(engine_); }
  std::unique_ptr<Batch> create_batch() override { return create_checked_batch(); }
  std::unique_ptr<Program> load_image(const FatBinary& binary) override {
    return std::make_unique<UnloadedProgram>(CpuDevice::load_image(binary));
  }

 private:
  TextureMemory& texture_memory() override { return texels_; }

  CheckedTexels texels_;
};

void report_leaks() {
  std::map<std::string, std::pair<Subject, size_t>> by_line;
  for (const auto& area : checker->memory.still_allocated()) {
    const Subject subject = area->subject(0);
    const auto [entry, is_new] =
        by_line.try_emplace(text_of("%s:%09u", subject.made.file.c_str(), subject.made.line), subject, 1);
    if (!is_new) entry->second.first.bytes += subject.bytes, entry->second.second++;
  }
  for (const auto& [line, total] : by_line) {
    const auto& [subject, count] = total;
    const std::string what =
        count == 1 ? "it was allocated here" : text_of("%zu allocations were made here", count);
    add_finding({Kind::leak, subject.described() + " are never freed", {{subject.made, what}}, subject});
  }
}

void exit_as_failed() {
  fflush(nullptr);
  _exit(1);
}

// A run that could not be checked fails too. It comes after the destructors of the program's globals, which
// may free memory.
[[gnu::destructor(101)]] void conclude() {
  if (checked_process != getpid()) return;
  if (!checker) return exit_as_failed();
  finish_work();
  if (trace_path()) return void(succeeds(write_trace));
  // Python's collector frees when it likes, and nothing can be freed after a fault.
  if (!is_embedded && !checker->has_failed) report_leaks();
  if (conclude_findings() || checker->has_refused_kernel) exit_as_failed();
}

}  // namespace
}  // namespace heddle::check

namespace heddle {

Discovery discover_checked_cpu() { return {{new check::CheckedDevice}}; }

void api::__heddle_check_embed(void (*locate)(char* text, uint64_t bytes)) {
  check::is_embedded = true;
  check::HostTrace::locator = locate;
}

}  // namespace heddle
