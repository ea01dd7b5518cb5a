// The name that this header had before NVTX 3.
#pragma once

#include "nvtx3/nvToolsExtCudaRt.h"
