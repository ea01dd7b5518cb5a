// Floating-point arithmetic and comparison in every format.
#include "cases.cuh"

// Rounded to odd, so that rounding again to a half gives what one rounding would.
double odd_fma(double x, double y, double z) {
  double down = IN_MODE(rm, std::fma(opaque(x), y, z)), up = IN_MODE(rp, std::fma(opaque(x), y, z));
  return down != up && to_bits(down) % 2 ? down : up;
}

template <class Compute>
u32 by_half(const Format& format, u32 x, u32 y, u32 z, Compute compute) {
  auto half = [&](int at) {
    return format.encode(compute(format.decode(x >> at), format.decode(y >> at), format.decode(z >> at)));
  };
  return half(0) | half(16) << 16;
}

double low(u32 halves) { return kF16.decode(halves); }
double high(u32 halves) { return kF16.decode(halves >> 16); }
double flushed(double half) { return kF16.flush(half); }

// The manual leaves open whether a result that rounds up to the least normal number is flushed.
Expected flushed_result(f32 result) { return when(std::fabs(result) != 0x1p-126f, ftz(result)); }
bool is_least_normal(u32 half) { return (half & 0x7fff) == 0x400; }

#define F16(expression) by_half(kF16, hx, hy, hz, [](double x, double y, double z) { return expression; })
#define BF16(expression) by_half(kBf16, bx, by, bz, [](double x, double y, double z) { return expression; })

#define ROUNDED(mode, type, IN, x, y, z)                                         \
  OP(type, "add." #mode "." #type, IN_MODE(mode, opaque(x) + y), IN(x), IN(y));  \
  OP(type, "sub." #mode "." #type, IN_MODE(mode, opaque(x) - y), IN(x), IN(y));  \
  OP(type, "mul." #mode "." #type, IN_MODE(mode, opaque(x) * y), IN(x), IN(y));  \
  OP(type, "div." #mode "." #type, IN_MODE(mode, opaque(x) / y), IN(x), IN(y));  \
  OP(type, "rcp." #mode "." #type, IN_MODE(mode, 1 / opaque(x)), IN(x));         \
  OP(type, "sqrt." #mode "." #type, IN_MODE(mode, std::sqrt(opaque(x))), IN(x)); \
  OP(type, "fma." #mode "." #type, IN_MODE(mode, std::fma(opaque(x), y, z)), IN(x), IN(y), IN(z))

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  ROUNDED(rn, f32, F, x, y, z);
  ROUNDED(rm, f32, F, x, y, z);
  ROUNDED(rn, f64, D, dx, dy, dz);
  OP(f32, "add.rp.f32", IN_MODE(rp, opaque(x) + y), F(x), F(y));
  OP(f32, "mad.rz.f32", IN_MODE(rz, std::fma(opaque(x), y, z)), F(x), F(y), F(z));
  OP(f64, "sub.rz.f64", IN_MODE(rz, opaque(dx) - dy), D(dx), D(dy));
  OP(f64, "mul.rp.f64", IN_MODE(rp, opaque(dx) * dy), D(dx), D(dy));
  OP(f32, "add.ftz.f32", ftz(ftz(x) + ftz(y)), F(x), F(y));
  OP(f32, "mul.f32.ftz", flushed_result(ftz(x) * ftz(y)), F(x), F(y));
  OP(f32, "sub.sat.f32", sat(x - y), F(x), F(y));
  OP(f32, "fma.rn.ftz.sat.f32", flushed_result(sat(std::fma(ftz(x), ftz(y), ftz(z)))), F(x), F(y), F(z));
  OP(f32, "div.rn.ftz.f32", flushed_result(ftz(x) / ftz(y)), F(x), F(y));
  ASM(f32, "mul.f32 %0, %1, %2; add.f32 %0, %0, %3;", std::fma(y, z, x), F(y), F(z), F(x));
  ASM(f32, "mul.rn.f32 %0, %1, %2; add.rn.f32 %0, %0, %3;", opaque(x * y) + z, F(x), F(y), F(z));
  OP(f32, "abs.ftz.f32", std::fabs(ftz(x)), F(x));
  OP(f64, "neg.f64", -dx, D(dx));
  OP(f32, "copysign.f32", std::copysign(y, x), F(x), F(y));
  OP(f32, "min.f32", least(x, y), F(x), F(y));
  OP(f64, "max.f64", most(dx, dy), D(dx), D(dy));
  OP(f32, "max.ftz.NaN.f32", std::isunordered(x, y) ? NAN : most(ftz(x), ftz(y)), F(x), F(y));
  OP(f32, "min.xorsign.abs.f32",
     least(std::fabs(x), std::fabs(y)) * (std::signbit(x) != std::signbit(y) ? -1 : 1), F(x), F(y));

  OP(f32, "sin.approx.f32", when(std::fabs(x) < 3.14, near(std::sin(f64(x)), 0, 0x1p-20)), F(x));
  OP(f32, "cos.approx.ftz.f32", when(std::fabs(x) < 3.14, near(std::cos(f64(x)), 0, 0x1p-20)), F(x));
  OP(f32, "lg2.approx.ftz.f32", near(std::log2(f64(ftz(x))), 0x1p-21, 0x1p-21), F(x));
  OP(f32, "ex2.approx.f32", near(std::exp2(f64(x)), 0x1p-21, 0x1p-148), F(x));
  OP(f32, "tanh.approx.f32", near(std::tanh(f64(x)), 0x1p-10), F(x));
  OP(f32, "rsqrt.approx.f32", near(1 / std::sqrt(f64(x)), 0x1p-21), F(x));
  OP(f32, "sqrt.approx.ftz.f32", near(std::sqrt(ftz(x)), 0x1p-21), F(x));
  OP(f32, "rcp.approx.ftz.f32", near(ftz(1 / ftz(x)), 0x1p-22), F(x));
  OP(f32, "div.full.f32", near(x / y, 0x1p-21, 0x1p-148), F(x), F(y));
  OP(f32, "div.approx.f32", when(std::isnormal(y) && std::fabs(y) < 0x1p126, near(x / y, 0x1p-21, 0x1p-148)),
     F(x), F(y));
  OP(f64, "rsqrt.approx.f64", near(1 / std::sqrt(dx), 0x1p-40), D(dx));
  OP(f64, "rcp.approx.ftz.f64", near(kF64.flush(1 / kF64.flush(dx)), 0x1p-18, 0x1p-1022), D(dx));

  OP(f16, "add.f16", F16(x + y), H(hx), H(hy));
  OP(f16x2, "sub.rn.f16x2", F16(x - y), R(hx), R(hy));
  OP(f16x2, "mul.f16x2", F16(x * y), R(hx), R(hy));
  OP(f16x2, "add.ftz.sat.f16x2", F16(sat(flushed(flushed(x) + flushed(y)))), R(hx), R(hy));
  OP(f16, "mul.ftz.f16", when(!is_least_normal(F16(x * y)), F16(flushed(flushed(x) * flushed(y)))), H(hx),
     H(hy));
  OP(f16x2, "fma.rn.f16x2", F16(odd_fma(x, y, z)), R(hx), R(hy), R(hz));
  OP(f16, "fma.rn.relu.f16", F16(relu(odd_fma(x, y, z))), H(hx), H(hy), H(hz));
  OP(f16x2, "neg.f16x2", F16(-x), R(hx));
  OP(f16x2, "max.f16x2", F16(most(x, y)), R(hx), R(hy));
  OP(f16, "ex2.approx.f16", near(std::exp2(low(hx)), 0x1p-9, 0x1p-24), H(hx));
  OP(f16, "tanh.approx.f16", near(std::tanh(low(hx)), 0, 0x1p-10), H(hx));
  OP(bf16, "add.bf16", BF16(odd_fma(x, 1, y)), H(bx), H(by));
  OP(bf16x2, "mul.rn.bf16x2", BF16(x * y), R(bx), R(by));
  OP(bf16x2, "fma.rn.bf16x2", BF16(odd_fma(x, y, z)), R(bx), R(by), R(bz));
  OP(bf16, "abs.bf16", BF16(std::fabs(x)), H(bx));
  OP(bf16x2, "min.NaN.bf16x2", BF16(std::isunordered(x, y) ? NAN : least(x, y)), R(bx), R(by));

#define ORDERED_OR_NOT(name, relation)             \
  TEST("setp." name ".f32", relation, F(x), F(y)); \
  TEST("setp." name "u.f32", std::isunordered(x, y) || relation, F(x), F(y))
  ORDERED_OR_NOT("eq", x == y);
  ORDERED_OR_NOT("ne", std::islessgreater(x, y));
  ORDERED_OR_NOT("lt", x < y);
  ORDERED_OR_NOT("le", x <= y);
  ORDERED_OR_NOT("gt", x > y);
  ORDERED_OR_NOT("ge", x >= y);
  TEST("setp.num.f64", !std::isunordered(dx, dy), D(dx), D(dy));
  TEST("setp.nan.f16", std::isunordered(low(hx), low(hy)), H(hx), H(hy));
  TEST("setp.eq.ftz.f32", ftz(x) == ftz(y), F(x), F(y));
  TEST("setp.lt.bf16", kBf16.decode(bx) < kBf16.decode(by), H(bx), H(by));
  ASM(u32, ".reg .pred p, q; setp.gt.f16x2 p|q, %1, %2; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;",
      (low(hx) > low(hy)) + 2 * (high(hx) > high(hy)), R(hx), R(hy));
  OP(u32, "set.ltu.s32.f64", -!(dx >= dy), D(dx), D(dy));
  OP(f16x2, "set.le.f16x2.f16x2", F16(x <= y), R(hx), R(hy));
  OP(bf16x2, "set.equ.bf16x2.bf16x2", BF16(!std::islessgreater(x, y)), R(bx), R(by));
  OP(u32, "set.lt.u32.f16x2", 0xffffu * (low(hx) < low(hy)) + 0xffff0000u * (high(hx) < high(hy)), R(hx),
     R(hy));
  OP(u32, "slct.ftz.u32.f32", ftz(x) >= 0 ? a : b, R(a), R(b), F(x));
  TEST("testp.finite.f32", std::isfinite(x), F(x));
  TEST("testp.infinite.f64", bool(std::isinf(dx)), D(dx));
  TEST("testp.number.f32", !std::isnan(x), F(x));
  TEST("testp.notanumber.f64", std::isnan(dx), D(dx));
  TEST("testp.normal.f32", std::isnormal(x) || x == 0, F(x));
  TEST("testp.subnormal.f64", std::fpclassify(dx) == FP_SUBNORMAL, D(dx));
}
