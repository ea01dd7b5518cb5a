#include "embedding.h"

#include <string.h>

#include <new>

#include "api/kernels.h"
#include "api/streams.h"
#include "entry_points.h"
#include "loaded_modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

// Keeps a fork from copying a lock that a call holds, or work that only the parent's threads would finish.
class ForkGate {
 public:
  ForkGate() {
    pthread_atfork([] { immortal<ForkGate>().close(); }, [] { immortal<ForkGate>().open(false); },
                   [] { immortal<ForkGate>().open(true); });
  }

  void enter() {
    Lock lock(mutex_);
    while (closers_) changed_.wait(mutex_);
    calls_++;
  }
  void leave() {
    Lock lock(mutex_);
    if (!--calls_ && closers_) changed_.wake_all();
  }

  std::atomic<Device*> cpu{nullptr};
  std::atomic<bool> has_cards{false}, has_lost_cards{false};

 private:
  void close() {
    mutex_.lock();
    closers_++;
    while (calls_) changed_.wait(mutex_);
    if (Device* device = cpu) device->before_fork();
  }
  void open(bool in_child) {
    if (Device* device = cpu) device->after_fork(in_child);
    if (in_child) {
      has_lost_cards = +has_cards;
      closers_ = 0;
      new (&changed_) Condition;
    } else if (!--closers_) {
      changed_.wake_all();
    }
    mutex_.unlock();
  }

  Mutex mutex_;
  Condition changed_;
  unsigned calls_ = 0, closers_ = 0;
};

class InGate {
 public:
  InGate() { gate.enter(); }
  InGate(const InGate&) = delete;
  ~InGate() { gate.leave(); }

  ForkGate& gate = immortal<ForkGate>();

 private:
  const QuietReports quiet_;
};

// The device is current for a while, in the runtime and in its own driver, which other libraries ask.
class OnDevice {
 public:
  OnDevice(const InGate& inside, int ordinal) : context(context_at(ordinal)) {
    if (inside.gate.has_lost_cards && !context.device.is_cpu()) {
      fail(cudaErrorInitializationError,
           "%s driver does not work in a forked process; start processes with the 'spawn' method",
           context.device.runs_shaders() ? "a GPU's" : "NVIDIA's");
    }
    native_ = context.device.native_context();
    set_current_context(context);
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() {
    make_current(context_at(outer_ordinal_), outer_handle_);
    context.device.restore_native_context(native_);
  }

  Context& context;

 private:
  CUctx_st* const outer_handle_ = thread_context().handle;
  const int outer_ordinal_ = current_context().ordinal;
  void* native_;
};

void launch_packed(Context& context, const HeddlePackedLaunch& launch, const char* parameters) {
  const dim3 grid(launch.grid[0], launch.grid[1], launch.grid[2]);
  const dim3 block(launch.block[0], launch.block[1], launch.block[2]);
  if (!grid.x || !grid.y || !grid.z) return;
  LoadedKernel& loaded = find_kernel(context, launch.kernel);
  require(launch.parameter_bytes == loaded.info.parameter_bytes);
  grant_shared_bytes(context, loaded, launch.shared_bytes);
  std::vector<void*> arguments;
  arguments.reserve(loaded.info.parameters.size());
  for (const Parameter& parameter : loaded.info.parameters)
    arguments.push_back(const_cast<char*>(parameters) + parameter.offset);
  const bool cooperative = launch.flags & HEDDLE_LAUNCH_COOPERATIVE;
  launch_kernel(context, loaded, {grid, block, launch.shared_bytes, cooperative}, arguments.data(),
                launch.stream);
}

}  // namespace

cudaError_t api::__heddle_call_on(int device, void* call, const uintptr_t* words) {
  // Under both calling conventions that the runtime is built for, each of these has a register of its own.
  using Call = cudaError_t(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  auto run = [&] {
    return reinterpret_cast<Call*>(call)(words[0], words[1], words[2], words[3], words[4], words[5]);
  };
  const InGate inside;
  if (device < 0) return run();
  const OnDevice on(inside, device);
  return run();
}

void api::__heddle_launch_packed(const void* packed) {
  HeddlePackedLaunch launch;
  memcpy(&launch, packed, sizeof launch);
  const InGate inside;
  const OnDevice on(inside, launch.device);
  launch_packed(on.context, launch, static_cast<const char*>(packed) + sizeof launch);
  if (launch.flags & HEDDLE_LAUNCH_WAITS) find_stream(launch.stream)->stream->synchronize();
}

void api::__heddle_take_report(char* text, size_t bytes) { take_report(text, bytes); }

void api::__heddle_open_device(int* device, int* is_cpu, const char* kind, int index) {
  ForkGate& gate = immortal<ForkGate>();
  Context& context = context_of_kind(kind, index);
  if (context.device.is_cpu()) gate.cpu = &context.device;
  if (!context.device.is_cpu() || !context_at(0).device.is_cpu()) gate.has_cards = true;
  required(device) = context.ordinal;
  required(is_cpu) = context.device.is_cpu();
}

void api::__heddle_device_kind(const char** kind, int device) { required(kind) = context_at(device).kind; }

void api::__heddle_is_checking(int* answer) { required(answer) = is_checking(); }

void api::__heddle_recover() { current_context().device.recover(); }

void api::__heddle_load_module(const void** module, const unsigned char* image, size_t bytes) {
  required(module) = load_module(ModuleImage(Bytes(image, image + bytes)), &current_context());
}

void api::__heddle_load_library(const void** module, const unsigned char* image, size_t bytes) {
  required(module) = load_module(ModuleImage(Bytes(image, image + bytes)), nullptr);
}

void api::__heddle_unload_module(const void* module) { unload_module(module); }

void api::__heddle_module_kernel(const void** kernel, const void* module, const char* name) {
  required(kernel) = module_kernel(module, name);
}

void api::__heddle_module_variable(void** address, size_t* bytes, const void* module, const char* name) {
  const Allocation variable = module_variable(module, current_context(), name);
  required(address) = variable.begin;
  required(bytes) = variable.bytes;
}

void api::__heddle_encode_tensor_map(void* map, const HeddleTensorTiling* tiling) {
  static constexpr uint32_t steps[] = {1, 1, 1, 1, 1};
  constexpr unsigned fetch_128_bytes = 2;
  const auto& [type, rank, address, sizes, strides, box, swizzle] = required(tiling);
  current_context().device.encode_tensor_map(
      map, {type, rank, address, sizes, strides, box, steps, 0, swizzle, fetch_128_bytes, 0});
}

void api::__heddle_borrow_stream(cudaStream_t* stream, void* native) {
  Context& context = active_context();
  std::shared_ptr<StreamObject> borrowed(
      new StreamObject{context, context.device.borrow_stream(native), StreamKind::non_blocking});
  borrowed->is_borrowed = true;
  required(stream) = add_stream(std::move(borrowed));
}

void api::__heddle_native_stream(void** native, cudaStream_t stream) {
  required(native) = find_real_stream(stream)->stream->native();
}

void api::__heddle_follow_stream(cudaStream_t follower, cudaStream_t leader) {
  find_real_stream(follower)->stream->wait(*end_of(*find_real_stream(leader)));
}

}  // namespace heddle
