/* CUDA's qualifiers. In plain C and C++ those that place code or data expand to nothing. */
#pragma once

#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __device_builtin__
#define __no_return__ __attribute__((__noreturn__))

#ifdef __CUDA__

#define __annotate__(attribute) __attribute__((attribute))
#define __location__(space) __annotate__(space)
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((__launch_bounds__(__VA_ARGS__)))
#define __cluster_dims__(...) \
  __attribute__((cluster_dims(__VA_ARGS__), annotate("heddle.cluster", __VA_ARGS__)))
#define __nv_pure__ __attribute__((__pure__))

/* Tuning hints that cannot change a result. */
#define __maxnreg__(registers)
#define __inline_hint__

/* __noinline__ is a keyword of clang's CUDA mode. A macro would break the C++ library, which spells the
 * attribute the same way. */

/* frontend/cuda/managed.py finds these by their section, and explains the thread_local. */
#ifdef __CUDA_ARCH__
#define __managed__ __attribute__((device, __section__("heddle,managed")))
#else
#define __managed__ __attribute__((device, __section__("heddle,managed"))) thread_local
#endif

#else

#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __annotate__(attribute)
#define __location__(space)

#endif
