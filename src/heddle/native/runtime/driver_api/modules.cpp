// Modules, libraries, and the linker, which takes one input.
#include <string.h>

#include <map>

#include "driver_api/contexts.h"
#include "loaded_modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

// The options of the driver's compiler. Those that are not about its logs change only speed, and are left to
// it.
class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void** values) {
    require(!count || (options && values));
    for (unsigned i = 0; i < count; i++) {
      require(unsigned(options[i]) <= CU_JIT_CACHE_MODE);
      slots_[options[i]] = &values[i];
    }
    info_ = log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
    errors_ = log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  }

  // What `step` reports goes into the error log too.
  template <class Step>
  void run(Step step) {
    struct Finish {
      JitOptions& options;
      uint64_t start = nanoseconds();
      ~Finish() { options.finish(nanoseconds() - start); }
    } finish{*this};
    const ReportCopy copy(errors_.text, errors_.capacity);
    step();
  }

 private:
  struct Log {
    char* text;
    size_t capacity;
    void** size;
  };

  Log log(CUjit_option buffer, CUjit_option size) {
    if (!slots_[buffer] || !*slots_[buffer] || !slots_[size]) return {};
    const Log found = {static_cast<char*>(*slots_[buffer]), unsigned(uintptr_t(*slots_[size])), slots_[size]};
    if (!found.capacity) return {};
    *found.text = 0;
    return found;
  }

  void finish(uint64_t elapsed_ns) {
    for (const Log& log : {info_, errors_}) {
      if (log.text) *log.size = reinterpret_cast<void*>(strlen(log.text));
    }
    const float milliseconds = elapsed_ns * 1e-6;
    if (void** slot = slots_[CU_JIT_WALL_TIME]) memcpy(slot, &milliseconds, sizeof milliseconds);
  }

  void** slots_[CU_JIT_CACHE_MODE + 1] = {};
  Log info_, errors_;
};

Resource as_resource(CUmodule module) { return resource<unload_module>(ModuleHandle(module)); }

void load(CUmodule* result, Bytes image) {
  Context& context = bound_context();
  require(result);
  *result = CUmodule(load_module(ModuleImage(std::move(image)), &context));
  give_to_current_context(as_resource(*result));
}

template <class Read>
void load_library(CUlibrary* result, JitOptions jit, const CUlibraryOption* options, unsigned count,
                  Read read) {
  require_initialized();
  require(result && (options || !count));
  for (unsigned i = 0; i < count; i++)
    require(options[i] == CU_LIBRARY_BINARY_IS_PRESERVED, cudaErrorNotSupported);
  jit.run([&] { *result = CUlibrary(load_module(ModuleImage(read()), nullptr)); });
}

ModuleHandle checked(CUlibrary library) {
  require(is_library(library), cudaErrorInvalidResourceHandle);
  return library;
}

void get_variable(CUdeviceptr* address, size_t* bytes, ModuleHandle module, const char* name) {
  Context& context = bound_context();
  require(address || bytes);
  const Allocation variable = module_variable(module, context, name);
  if (address) *address = CUdeviceptr(variable.begin);
  if (bytes) *bytes = variable.bytes;
}

// One input needs no linking, so the output is that input.
struct Link {
  JitOptions options;
  Bytes image = {};
};

struct Links {
  Mutex mutex;
  std::map<CUlinkState, Link> all;
  uintptr_t last_handle = 0;
};

// As in CUDA, one thread at a time uses a link.
Link& find_link(CUlinkState handle) {
  Links& links = immortal<Links>();
  Lock lock(links.mutex);
  auto found = links.all.find(handle);
  require(found != links.all.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

template <class Read>
void add_input(CUlinkState handle, CUjitInputType type, Read read) {
  Link& link = find_link(handle);
  link.options.run([&] {
    if (!link.image.empty() || unsigned(type) > CU_JIT_INPUT_FATBINARY) {
      fail(cudaErrorNotSupported,
           "linking device code at run time is not offered, beyond one PTX text, cubin or fat binary; link "
           "it with heddle cc -rdc");
    }
    link.image = ModuleImage(read()).bytes;
  });
}

}  // namespace

void api::cuModuleLoad(CUmodule* module, const char* path) { load(module, read_image(path)); }
void api::cuModuleLoadData(CUmodule* module, const void* image) { load(module, copy_image(image)); }
void api::cuModuleLoadFatBinary(CUmodule* module, const void* image) { api::cuModuleLoadData(module, image); }

void api::cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options,
                             void** values) {
  JitOptions(count, options, values).run([&] { api::cuModuleLoadData(module, image); });
}

void api::cuModuleUnload(CUmodule module) {
  require(!is_library(module), cudaErrorNotPermitted);
  unload_module(module);
  disown(as_resource(module));
}

void api::cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  required(function) = CUfunction(module_kernel(module, name));
}

void api::cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  get_variable(address, bytes, module, name);
}

void api::cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) { required(mode) = CU_MODULE_LAZY_LOADING; }

// Libraries

void api::cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* jit_options,
                            void** jit_values, unsigned jit_count, CUlibraryOption* options, void**,
                            unsigned count) {
  load_library(library, {jit_count, jit_options, jit_values}, options, count,
               [&] { return copy_image(image); });
}

void api::cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* jit_options,
                                void** jit_values, unsigned jit_count, CUlibraryOption* options, void**,
                                unsigned count) {
  load_library(library, {jit_count, jit_options, jit_values}, options, count,
               [&] { return read_image(path); });
}

void api::cuLibraryUnload(CUlibrary library) { unload_module(checked(library)); }

void api::cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  required(kernel) = CUkernel(module_kernel(checked(library), name));
}

void api::cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  bound_context();
  required(module) = CUmodule(checked(library));
}

void api::cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  get_variable(address, bytes, checked(library), name);
}

void api::cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  api::cuLibraryGetGlobal(address, bytes, library, name);
}

// Linking

void api::cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* result) {
  bound_context();
  const Link link = {{count, options, values}};
  Links& links = immortal<Links>();
  Lock lock(links.mutex);
  required(result) = CUlinkState(++links.last_handle);
  links.all.emplace(*result, link);
}

void api::cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t bytes, const char*,
                        unsigned, CUjit_option*, void**) {
  const auto* begin = &required(static_cast<const unsigned char*>(data));
  add_input(link, type, [&] { return Bytes(begin, begin + bytes); });
}

void api::cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned, CUjit_option*,
                        void**) {
  add_input(link, type, [&] { return read_image(path); });
}

void api::cuLinkComplete(CUlinkState handle, void** image, size_t* bytes) {
  Link& link = find_link(handle);
  require(!link.image.empty());
  required(image) = link.image.data();
  if (bytes) *bytes = link.image.size();
}

void api::cuLinkDestroy(CUlinkState handle) {
  Links& links = immortal<Links>();
  Lock lock(links.mutex);
  require(links.all.erase(handle), cudaErrorInvalidResourceHandle);
}

}  // namespace heddle
