// As under nvcc, every CUDA source starts with this. Found by name, it is a system header and raises no
// warnings.
#include <cuda_runtime.h>

// Programs test the host compiler's version. The C library must have seen clang's, or it would use types that
// only GCC has.
#ifdef __HEDDLE_GCC_MAJOR__
#undef __GNUC__
#undef __GNUG__
#define __GNUC__ __HEDDLE_GCC_MAJOR__
#define __GNUG__ __HEDDLE_GCC_MAJOR__
#endif
