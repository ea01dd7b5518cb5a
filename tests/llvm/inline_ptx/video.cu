// The video instructions, scalar and SIMD.
#include "cases.cuh"

s64 clamp(s64 number, s64 least, s64 greatest) { return std::clamp(number, least, greatest); }
s64 to_s32(s64 number) { return clamp(number, -0x80000000ll, 0x7fffffff); }
s64 to_u32(s64 number) { return clamp(number, 0, 0xffffffff); }

// Applies `compute` to each pair of elements, and packs the results or adds them up.
template <class Left, class Right, class Compute>
u32 simd(u32 a, u32 b, bool add, Compute compute) {
  constexpr int kBits = 8 * sizeof(Left);
  u32 result = 0;
  for (int at = 0; at < 32; at += kBits) {
    u32 value = compute(Left(a >> at), Right(b >> at));
    result += add ? value : (value & ((1 << kBits) - 1)) << at;
  }
  return result;
}

#define PACKED(Left, Right, a, b, ...) \
  (simd<Left, Right>(a, b, false, [](int p, int q) { return __VA_ARGS__; }))
#define SUMMED(Left, Right, a, b, ...) \
  (simd<Left, Right>(a, b, true, [](int p, int q) { return __VA_ARGS__; }))

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  s64 sa = s32(a), sb = s32(b), sc = s32(c), ua = a, ub = b, uc = c;

  OP(u32, "vadd.u32.u32.u32", a + b, R(a), R(b));
  OP(u32, "vadd.s32.u32.s32.sat", to_s32(ua + sb), R(a), R(b));
  OP(u32, "vsub.u32.u32.u32.sat", to_u32(ua - ub), R(a), R(b));
  OP(u32, "vabsdiff.u32.s32.s32.add", std::abs(sa - sb) + c, R(a), R(b), R(c));
  OP(u32, "vmin.s32.s32.s32.max", std::max(std::min(sa, sb), sc), R(a), R(b), R(c));
  OP(u32, "vmax.u32.u32.u32.min", std::min(std::max(ua, ub), uc), R(a), R(b), R(c));
  ASM(u32, "vsub.s32.s32.u32 %0, %1.b2, %2.h1;", s8(a >> 16) - (ub >> 16), R(a), R(b));
  OP(u32, "vshr.u32.u32.u32.clamp.add", (ua >> std::min(n, 32u)) + c, R(a), R(n), R(c));
  OP(u32, "vshl.u32.u32.u32.clamp.add", (u64(a) << std::min(n, 32u)) + c, R(a), R(n), R(c));
  OP(u32, "vshr.s32.s32.u32.wrap", sa >> n % 32, R(a), R(n));
  OP(u32, "vshl.u32.u32.u32.sat.wrap", to_u32(ua << n % 2), R(a), R(n % 2));
  OP(u32, "vset.s32.u32.lt", sa < ub, R(a), R(b));
  OP(u32, "vset.u32.u32.ge.add", (a >= b) + c, R(a), R(b), R(c));
  OP(u32, "vmad.u32.u32.u32", a * b + c, R(a), R(b), R(c));
  OP(u32, "vmad.s32.s32.s32.sat", to_s32(sa * sb + sc), R(a), R(b), R(c));
  ASM(u32, "vmad.u32.u32.u32.po.shr7 %0, %1.h0, %2.b1, %3;", (s64(u16(a)) * u8(b >> 8) + u16(c) + 1) >> 7,
      R(a), R(b), R(u16(c)));
  ASM(u32, "vmad.s32.s32.u32.shr15 %0, -%1.h1, %2.h0, %3;", (sc - (sa >> 16) * u16(b)) >> 15, R(a), R(b),
      R(c));
  ASM(u32, "vmad.s32.s32.s32 %0, %1, %2, -%3;", a * b - c, R(a), R(b), R(c));

  OP(u32, "vadd4.u32.u32.u32", PACKED(u8, u8, a, d, p + q), R(a), R(d), R(c));
  OP(u32, "vsub4.s32.s32.u32.sat", PACKED(s8, u8, a, d, clamp(p - q, -128, 127)), R(a), R(d), R(c));
  OP(u32, "vabsdiff4.u32.u32.u32.add", SUMMED(u8, u8, a, d, std::abs(p - q)) + c, R(a), R(d), R(c));
  OP(u32, "vavrg4.s32.s32.s32", PACKED(s8, s8, a, d, std::lround((p + q) / 2.0)), R(a), R(d), R(c));
  OP(u32, "vset4.s32.s32.gt", PACKED(s8, s8, a, d, p > q), R(a), R(d), R(c));
  OP(u32, "vadd2.u32.u32.u32.sat", PACKED(u16, u16, a, b, clamp(p + q, 0, 65535)), R(a), R(b), R(c));
  OP(u32, "vmin2.s32.s32.s32.add", SUMMED(s16, s16, a, b, std::min(p, q)) + c, R(a), R(b), R(c));
  OP(u32, "vset2.u32.u32.ne.add", SUMMED(u16, u16, a, b, p != q) + c, R(a), R(b), R(c));
  ASM(u32, "vmax4.u32.u32.u32 %0.b20, %1.b0123, %2.b7777, %3;",
      (PACKED(u8, u8, __builtin_bswap32(a), (d >> 24) * 0x01010101, std::max(p, q)) & 0xff00ff) |
          (c & ~0xff00ff),
      R(a), R(d), R(c));
  ASM(u32, "vsub2.u32.u32.u32 %0.h1, %1.h20, %2.h10, %3;", (b - (a >> 16)) << 16 | u16(c), R(a), R(b), R(c));
}
