// clang turns OpenMP directives into calls of LLVM's runtime, which few machines have. The bridge answers
// them with the host compiler's own runtime, so that CUDA sources and g++'s objects share one team of
// threads.
#include "loops.h"
#include "regions.h"
#include "tasks.h"
