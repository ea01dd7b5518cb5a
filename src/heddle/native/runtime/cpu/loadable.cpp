#include "cpu/loadable.h"

#include <dlfcn.h>
#include <stdio.h>

#include "cpu/machine.h"
#include "entry_points.h"
#include "support/files.h"

namespace heddle::cpu {
namespace {

#ifdef __linux__
// Where the loader can open a library that the program holds as bytes.
struct LibraryPlace {
  explicit LibraryPlace(const char* stem) : descriptor(create_memory_file(stem)) {
    char process[32] = "";  // by number, since "self" is another process to a debugger
    const bool numbered = readlink("/proc/self", process, sizeof process - 1) > 0;
    snprintf(path, sizeof path, "/proc/%s/fd/%d", numbered ? process : "self", descriptor);
  }
  const int descriptor;
  char path[64];
};
#else
using LibraryPlace = TemporaryName;  // dyld checks the signature of a file on disk.
#endif

// The file stays open as long as the library: the loader tells libraries apart by path or by inode, and a
// debugger reads it.
class SharedObject {
 public:
  explicit SharedObject(const CpuImage& image, const LibraryPlace& place = LibraryPlace("heddle-module"))
      : file_(place.descriptor) {
    for (size_t done = 0; done < image.bytes;) {
      const ssize_t count = write(file_, image.shared_object + done, image.bytes - done);
      require(count > 0, cudaErrorMemoryAllocation);
      done += count;
    }
    library_ = dlopen(place.path, RTLD_NOW | RTLD_LOCAL);
    if (!library_)
      fail(cudaErrorSharedObjectInitFailed, "cannot load the module's code for the CPU: %s", dlerror());
  }
  ~SharedObject() { dlclose(library_); }

  // Connects the code to this runtime.
  const HeddleModule& bind() const {
    const auto* root = static_cast<const HeddleLoadable*>(dlsym(library_, "__heddle_loadable_v1"));
    if (!root)
      fail(cudaErrorInvalidKernelImage,
           "the module's code for the CPU is newer than this Heddle; upgrade Heddle");
    for (uint64_t i = 0; i < root->import_count; i++) {
      HeddleImport& import = root->imports[i];
      if (!(import.function = find_entry_point(import.name))) {
        fail(cudaErrorSharedObjectSymbolNotFound,
             "the module needs %s, which this Heddle lacks; upgrade Heddle", import.name);
      }
    }
    return *root->module;
  }

 private:
  const File file_;
  void* library_;
};

class SharedProgram final : public Program {
 public:
  SharedProgram(const CpuImage& image, Variables& variables)
      : object_(image),
        module_(object_.bind()),
        variables_(variables),
        program_(load_program(module_, variables)) {}
  ~SharedProgram() override { variables_.forget(module_); }

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) override { return program_->kernel(info); }
  Allocation variable(const char* name) override { return program_->variable(name); }

 private:
  const SharedObject object_;
  const HeddleModule& module_;
  Variables& variables_;
  const std::unique_ptr<Program> program_;
};

}  // namespace

std::unique_ptr<Program> load_shared_program(const FatBinary& binary, Variables& variables) {
  const CpuImage image = binary.cpu();
  if (!image.level) {
    fail(cudaErrorNoKernelImageForDevice,
         "this module has no code for the CPU; rebuild it with cpu in HEDDLE_TARGETS");
  }
  require_cpu_level(image.level);
  return std::make_unique<SharedProgram>(image, variables);
}

}  // namespace heddle::cpu
