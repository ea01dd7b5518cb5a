// cuda::barrier is the class to use; this header has only the primitives.
#pragma once

#include "cuda_awbarrier_primitives.h"
