// How the device headers declare their functions, and the few type traits that they need.
#pragma once

// Wrappers vanish into the caller, so that diagnostics and debuggers see only the user's line.
#ifdef __clang__
#define __HEDDLE_INLINE inline __attribute__((always_inline, nodebug))
#else
#define __HEDDLE_INLINE inline __attribute__((always_inline))
#endif
#define __HEDDLE_DEVICE __device__ __HEDDLE_INLINE
#define __HEDDLE_HOST_DEVICE __host__ __device__ __HEDDLE_INLINE

// For functions that programs often define themselves. A template loses a tie to a plain function, and does
// not clash with it. The parameter is no type, so that min<float>(a, b) still means std::min.
#define __HEDDLE_OVERRIDABLE template <int = 0>

// For a template where CUDA has plain overloads. Like those, it wins a tie with a program's own template.
#define __HEDDLE_PREFERRED __attribute__((__enable_if__(true, "")))

// A function of the device math library, which is linked in for each target.
#define __HEDDLE_LIBRARY extern "C" __device__ __attribute__((const, __nothrow__))

// Binds a declaration to an NVVM intrinsic for which clang has no builtin.
#define __HEDDLE_NVVM(name) __asm__("llvm.nvvm." name)

// The value that one PTX statement leaves in %0. Without the attribute, LLVM would treat it like a barrier.
#define __HEDDLE_PTX(Result, constraint, text, ...)                             \
  ({                                                                            \
    Result __result;                                                            \
    [[clang::noconvergent]] asm(text : "=" constraint(__result) : __VA_ARGS__); \
    __result;                                                                   \
  })

// Each picks `native` in device code for that architecture or a later one, and otherwise `portable`.
#ifdef __CUDA_ARCH__
#define __HEDDLE_FROM_SM50(native, portable) native
#else
#define __HEDDLE_FROM_SM50(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 530
#define __HEDDLE_FROM_SM53(native, portable) native
#else
#define __HEDDLE_FROM_SM53(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 600
#define __HEDDLE_FROM_SM60(native, portable) native
#else
#define __HEDDLE_FROM_SM60(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define __HEDDLE_FROM_SM70(native, portable) native
#else
#define __HEDDLE_FROM_SM70(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
#define __HEDDLE_FROM_SM75(native, portable) native
#else
#define __HEDDLE_FROM_SM75(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define __HEDDLE_FROM_SM80(native, portable) native
#else
#define __HEDDLE_FROM_SM80(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
#define __HEDDLE_FROM_SM89(native, portable) native
#else
#define __HEDDLE_FROM_SM89(native, portable) portable
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define __HEDDLE_FROM_SM90(native, portable) native
#else
#define __HEDDLE_FROM_SM90(native, portable) portable
#endif
#define __HEDDLE_NEVER(native, portable) portable

namespace __heddle {

template <bool Condition, class Result>
struct EnableIf {};
template <class Result>
struct EnableIf<true, Result> {
  using Type = Result;
};

template <bool Condition, class IfSo, class IfNot>
struct Choose : EnableIf<true, IfSo> {};
template <class IfSo, class IfNot>
struct Choose<false, IfSo, IfNot> : EnableIf<true, IfNot> {};

// Keeps a parameter out of template argument deduction.
template <class Value>
using Exactly = typename EnableIf<true, Value>::Type;

template <class To, class From>
__HEDDLE_HOST_DEVICE To bit_cast(From value) {
#ifdef __CUDACC__
  return __builtin_bit_cast(To, value);
#else
  To result;
  __builtin_memcpy(static_cast<void*>(&result), &value, sizeof result);
  return result;
#endif
}

}  // namespace __heddle
