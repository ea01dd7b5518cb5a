#pragma once

#ifdef __CUDA_ARCH__
#define CUB_PTX_ARCH __CUDA_ARCH__
#else
#define CUB_PTX_ARCH 0
#endif

#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(architecture) CUB_PTX_WARP_THREADS
#define CUB_LOG_WARP_THREADS(architecture) CUB_PTX_LOG_WARP_THREADS
#define CUB_RUNTIME_FUNCTION __host__
