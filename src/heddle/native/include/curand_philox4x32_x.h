// Programs name parts of the device API by themselves.
#include "curand_kernel.h"
