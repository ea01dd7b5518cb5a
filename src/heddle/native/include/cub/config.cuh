#pragma once

#include "util_arch.cuh"
#include "util_macro.cuh"
#include "version.cuh"

#define CUB_NS_QUALIFIER ::cub
#define __HEDDLE_CUB_DEVICE __device__ __forceinline__
#define __HEDDLE_CUB_ANYWHERE __host__ __device__ __forceinline__
