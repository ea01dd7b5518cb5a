// What backend/shader/floats.py calls, named for the op and its type. Numbers travel as their bits, except
// to functions that use the device's own floats.
#pragma once

#include "arithmetic.h"
#include "conversion.h"
#include "refinement.h"

namespace software {

#define SOFTWARE(name) __attribute__((noinline, cold)) __heddle_software_##name

#define ROUNDED_ONCE(type, Real, F)                                                                         \
  EXPORT Word<F> SOFTWARE(fma_##type)(Word<F> x, Word<F> y, Word<F> z) { return multiply_add<F>(x, y, z); } \
  EXPORT Word<F> SOFTWARE(fdiv_##type)(Word<F> x, Word<F> y) { return divide<F>(x, y); }                    \
  EXPORT Word<F> SOFTWARE(sqrt_##type)(Word<F> x) { return square_root<F>(x); }                             \
  EXPORT Word<F> SOFTWARE(refined_fdiv_##type)(Word<F> x, Word<F> y, Word<F> reciprocal) {                  \
    auto quotient = refine_quotient(from_bits<Real>(x), from_bits<Real>(y), from_bits<Real>(reciprocal));   \
    return quotient.is_confirmed ? to_bits(quotient.value) : __heddle_software_fdiv_##type(x, y);           \
  }                                                                                                         \
  EXPORT Word<F> SOFTWARE(refined_sqrt_##type)(Word<F> x, Word<F> reciprocal_root) {                        \
    auto root = refine_root(from_bits<Real>(x), from_bits<Real>(reciprocal_root));                          \
    return root.is_confirmed ? to_bits(root.value) : __heddle_software_sqrt_##type(x);                      \
  }
ROUNDED_ONCE(f32, float, Float32)
ROUNDED_ONCE(f64, double, Float64)
#undef ROUNDED_ONCE

EXPORT uint64 SOFTWARE(fadd_f64)(uint64 x, uint64 y) { return add<Float64>(x, y); }
EXPORT uint64 SOFTWARE(fmul_f64)(uint64 x, uint64 y) { return multiply<Float64>(x, y); }
EXPORT uint64 SOFTWARE(fmin_f64)(uint64 x, uint64 y) { return extreme<Float64, false>(x, y); }
EXPORT uint64 SOFTWARE(fmax_f64)(uint64 x, uint64 y) { return extreme<Float64, true>(x, y); }
EXPORT uint64 SOFTWARE(rint_f64)(uint64 x) { return round_to_whole<Float64, Towards::kNearest>(x); }
EXPORT uint64 SOFTWARE(ftrunc_f64)(uint64 x) { return round_to_whole<Float64, Towards::kZero>(x); }
EXPORT uint64 SOFTWARE(floor_f64)(uint64 x) { return round_to_whole<Float64, Towards::kBelow>(x); }
EXPORT uint64 SOFTWARE(ceil_f64)(uint64 x) { return round_to_whole<Float64, Towards::kAbove>(x); }

EXPORT uint32 SOFTWARE(f32_to_f16)(uint32 x) { return narrow_to_half(from_bits<float>(x)); }
EXPORT uint32 SOFTWARE(f32_to_bf16)(uint32 x) { return narrow_to_bfloat(x); }
EXPORT uint64 SOFTWARE(f32_to_f64)(uint32 x) { return convert<Float64, Float32>(x); }
EXPORT uint32 SOFTWARE(f64_to_f32)(uint64 x) { return convert<Float32, Float64>(x); }
EXPORT uint32 SOFTWARE(f64_to_f16)(uint64 x) { return convert<Float16, Float64>(x); }
EXPORT uint32 SOFTWARE(f64_to_bf16)(uint64 x) { return convert<BFloat16, Float64>(x); }

EXPORT uint64 SOFTWARE(f64_to_i64)(uint64 x) { return truncate<uint64, Float64>(x); }
EXPORT uint128 SOFTWARE(f64_to_i128)(uint64 x) { return truncate<uint128, Float64>(x); }
EXPORT uint64 SOFTWARE(i64_to_f64)(uint64 x) { return from_unsigned<Float64>(x); }
EXPORT uint32 SOFTWARE(i64_to_bf16)(uint64 x) { return from_unsigned<BFloat16>(x); }
EXPORT uint64 SOFTWARE(i128_to_f64)(uint128 x) { return from_unsigned<Float64>(x); }
EXPORT uint32 SOFTWARE(i128_to_f32)(uint128 x) { return from_unsigned<Float32>(x); }
EXPORT uint32 SOFTWARE(i128_to_bf16)(uint128 x) { return from_unsigned<BFloat16>(x); }

#undef SOFTWARE

}  // namespace software
