// As under nvcc, every CUDA source starts with this. Found by name, it is a system header and raises no
// warnings.
#include <cuda_runtime.h>
