// The runtime's C symbols. Each is a jump through its row of entry_points.cpp's table. In assembly, that
// needs no third spelling of its parameters.
#include "support/assembly.h"

// clang-format off
#define SLOT ASM_SYMBOL(__heddle_runtime_v1) " + 16 * heddle_row + 8"
#if defined(__x86_64__)
#define JUMP "jmp *" SLOT "(%rip)\n"
#elif defined(__APPLE__)
#define JUMP "adrp x16, (" SLOT ")@PAGE\n ldr x16, [x16, (" SLOT ")@PAGEOFF]\n br x16\n"
#else
#define JUMP "adrp x16, " SLOT "\n ldr x16, [x16, :lo12:" SLOT "]\n br x16\n"
#endif

#if defined(HEDDLE_SHARED_RUNTIME)
#define BINDING(name) ASM_GLOBAL(name)
#elif defined(HEDDLE_EXPORTED_RUNTIME)
// A static copy that stands in for libcudart.so: other libraries may call it, and a link may name it twice.
#define BINDING(name) ".weak " #name "\n.protected " #name "\n"
#else
// Hidden, so that a copy neither captures calls meant for NVIDIA's runtime in the same process nor loses its
// own to it.
#define BINDING(name) ASM_GLOBAL(name) ASM_HIDE(name)
#endif

#define HEDDLE_CALL(name) BINDING(name) ASM_DEFINE(name, JUMP) ".set heddle_row, heddle_row + 1\n"
#define HEDDLE_QUERY HEDDLE_CALL
#define HEDDLE_PLAIN HEDDLE_CALL
// The driver's names are hidden in every copy, or the real libcuda.so.1 and its users could bind to them. They are
// weak, because programs that open a driver themselves give those names to their own function pointers.
#define DRIVER_SYMBOL(name) ASM_WEAK(name) ASM_HIDE(name)
#define HEDDLE_DRIVER(name, ...) DRIVER_SYMBOL(name) ASM_DEFINE(name, JUMP) ".set heddle_row, heddle_row + 1\n"
#define HEDDLE_DRIVER_ALIAS(alias, name) ".set heddle_row, heddle_row - 1\n" HEDDLE_DRIVER(alias, )
asm(".set heddle_row, 0\n"
#include "entry_table.h"
);
// clang-format on

#ifdef __APPLE__
asm(".linker_option \"-lc++\"");  // so that -lcudart is enough for a C program
#endif
