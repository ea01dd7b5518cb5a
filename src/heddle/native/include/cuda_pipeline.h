// cuda::pipeline is the class to use; this header has only the primitives.
#pragma once

#include "cuda_pipeline_primitives.h"
