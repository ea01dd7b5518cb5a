// What every area of the driver API needs: the contexts that handles name, and what each of them owns.
//
// A CUcontext is a view of a device's one Context, so the runtime's objects work in all of them.
#pragma once

#include "context.h"
#include "entry_points.h"

namespace heddle {

// Each of these fails as the driver does: before cuInit, with no current context, or with a destroyed one.
void require_initialized();
Context& context_of_device(CUdevice);
Context& context_named(CUcontext);
Context& bound_context();

inline bool is_default(CUstream stream) { return uintptr_t(stream) <= uintptr_t(CU_STREAM_PER_THREAD); }

// For any call that takes a stream. The default streams are those of the current context, so there must be
// one.
inline CUstream usable(CUstream stream) {
  if (is_default(stream)) bound_context();
  return stream;
}

inline char* as_pointer(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

// Something that goes when the context that made it does.
struct Resource {
  // Also names the kind. It may fail, since the runtime API may have destroyed the resource first.
  void (*destroy)(const Resource&);
  const void* handle;
  uint64_t serial = 0;  // for a handle that can be used again, such as an address
};

// The resource of a handle that is never used again.
template <auto destroy, class Handle>
Resource resource(Handle handle) {
  return {[](const Resource& self) { destroy(Handle(self.handle)); }, handle};
}

void give_to_current_context(const Resource&);
void disown(const Resource&);
// The primary context of `device`, for what the runtime API made.
CUcontext owner_of(const Resource&, Context& device);

}  // namespace heddle
