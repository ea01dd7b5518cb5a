// How the device headers declare their functions, and the few type traits that they need.
#pragma once

// Wrappers vanish into the caller, so that diagnostics and debuggers see only the user's line.
#define __HEDDLE_INLINE inline __attribute__((always_inline, nodebug))
#define __HEDDLE_DEVICE __device__ __HEDDLE_INLINE
#define __HEDDLE_HOST_DEVICE __host__ __device__ __HEDDLE_INLINE

// For functions that programs often define themselves. A template loses a tie to a plain function, and does
// not clash with it. The parameter is no type, so that min<float>(a, b) still means std::min.
#define __HEDDLE_OVERRIDABLE template <int = 0>

// A function of the device math library, which is linked in for each target.
#define __HEDDLE_LIBRARY extern "C" __device__ __attribute__((const, nothrow))

// Binds a declaration to an NVVM intrinsic for which clang has no builtin.
#define __HEDDLE_NVVM(name) __asm__("llvm.nvvm." name)

namespace __heddle {

template <bool Condition, class Result>
struct EnableIf {};
template <class Result>
struct EnableIf<true, Result> {
  using Type = Result;
};

// Keeps a parameter out of template argument deduction.
template <class Value>
using Exactly = typename EnableIf<true, Value>::Type;

template <class To, class From>
__HEDDLE_DEVICE To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

}  // namespace __heddle
