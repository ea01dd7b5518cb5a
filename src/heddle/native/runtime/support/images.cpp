#include "support/images.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

#include "support/arithmetic.h"

namespace heddle {

void keep_loaded(const void* address) {
  Dl_info image;
  if (dladdr(address, &image) && !dlopen(image.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
    dlerror();  // It was the executable; leave no error behind for the program to find.
  }
}

#ifdef __APPLE__

const void* first_runtime_in_process() {
  for (uint32_t i = 0; i < _dyld_image_count(); i++) {
    void* image = dlopen(i ? _dyld_get_image_name(i) : nullptr, RTLD_LAZY | RTLD_NOLOAD | RTLD_FIRST);
    if (!image) continue;
    const void* runtime = dlsym(image, "__heddle_runtime_v1");
    dlclose(image);
    if (runtime) return runtime;
  }
  return nullptr;
}

bool starts_as_zeros(const void*) { return false; }

#else

// dlsym would miss the symbol in an executable, which exports nothing, and in a library opened with
// RTLD_LOCAL, as Python's extensions are. So every image also points to it from a note, which needs no linker
// flag.
asm(R"(
  .pushsection .note.heddle, "a", %note
  .balign 4
  .long 7, 4, 1  /* bytes of the name, bytes of the contents, and the symbol's version as the note's type */
  .asciz "Heddle"
  .balign 4
  .hidden __heddle_runtime_v1
  .long __heddle_runtime_v1 - .
  .popsection
)");

namespace {

using Segment = ElfW(Phdr);

// Visits the segments of one type, in the order of loading, until `visit` returns true.
template <class Visit>
bool any_segment(uint32_t type, Visit visit) {
  auto visit_image = [&](const dl_phdr_info& image) {
    for (int i = 0; i < image.dlpi_phnum; i++) {
      const Segment& segment = image.dlpi_phdr[i];
      if (segment.p_type == type && visit((const char*)(image.dlpi_addr + segment.p_vaddr), segment))
        return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(
      [](dl_phdr_info* image, size_t, void* closure) { return (*(decltype(visit_image)*)closure)(*image); },
      &visit_image);
}

}  // namespace

const void* first_runtime_in_process() {
  const void* runtime = nullptr;
  any_segment(PT_NOTE, [&](const char* notes, const Segment& segment) {
    const uint64_t alignment = greater(segment.p_align, 4);
    for (uint64_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = (const ElfW(Nhdr)*)(notes + at);
      const uint64_t contents = round_up(at + sizeof *note + note->n_namesz, alignment);
      if (note->n_type == 1 && note->n_namesz == 7 && !memcmp(note + 1, "Heddle", 7)) {
        runtime = notes + contents + *(const int32_t*)(notes + contents);
        return true;
      }
      at = round_up(contents + note->n_descsz, alignment);
    }
    return false;
  });
  return runtime;
}

bool starts_as_zeros(const void* address) {
  return any_segment(PT_LOAD, [=](const char* begin, const Segment& segment) {
    return address >= begin + segment.p_filesz && address < begin + segment.p_memsz;
  });
}

#endif

}  // namespace heddle
