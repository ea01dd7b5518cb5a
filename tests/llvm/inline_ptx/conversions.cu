// cvt between every kind of number, and mov's packing.
#include <limits>

#include "cases.cuh"

template <class To>
To saturate(long double number) {
  return To(std::clamp<long double>(number, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
}

double whole(double number, Mode mode) { return IN_MODE(mode, std::nearbyint(opaque(number))); }

template <class To>
To to_integer(double number, Mode mode, bool from_double = false) {
  if (std::isnan(number)) return from_double || sizeof(To) == 8 ? To(u64(1) << (8 * sizeof(To) - 1)) : 0;
  return saturate<To>(whole(number, mode));
}

double within(double number, double greatest) {
  return std::fabs(number) > greatest ? std::copysign(greatest, number) : number;
}

constexpr Format kTf32{19, 10}, kE4m3{8, 3}, kE5m2{8, 2};

// A tie goes away from zero, as anything a little bigger would.
u32 tf32_away(f32 x) { return std::isnan(x) ? to_bits(x) & ~0x1fff : kTf32.encode(x * (1 + 0x1p-40)) << 13; }

// E4M3 has no infinity, and uses all but one of those codes for numbers.
u32 to_e4m3(double number) { return kE4m3.encode(within(number, 448), rn, false); }
u32 to_e5m2(double number) { return kE5m2.encode(within(number, 57344)); }
double from_e4m3(u8 code) {
  return (code & 0x7f) == 0x7f   ? NAN
         : (code & 0x78) == 0x78 ? 2 * kE4m3.decode(code - 8)
                                 : kE4m3.decode(code);
}

#define IN_EACH_MODE(X) \
  X(rn);                \
  X(rz);                \
  X(rm);                \
  X(rp)

#define TO_INTEGERS(mode)                                                    \
  OP(u32, "cvt." #mode "i.s32.f32", to_integer<s32>(x, mode), F(x));         \
  OP(u64, "cvt." #mode "i.u64.f64", to_integer<u64>(dx, mode, true), D(dx)); \
  OP(f32, "cvt." #mode "i.f32.f32", f32(whole(x, mode)), F(x))

#define TO_FLOATS(mode)                                                \
  OP(f32, "cvt." #mode ".f32.s32", kF32.encode(s32(a), mode), R(a));   \
  OP(f32, "cvt." #mode ".f32.u64", kF32.encode(la, mode), L(la));      \
  OP(f64, "cvt." #mode ".f64.s64", kF64.encode(s64(la), mode), L(la)); \
  OP(f16, "cvt." #mode ".f16.s32", kF16.encode(s32(a), mode), R(a));   \
  OP(f32, "cvt." #mode ".f32.f64", kF32.encode(dx, mode), D(dx));      \
  OP(f16, "cvt." #mode ".f16.f32", kF16.encode(x, mode), F(x));        \
  OP(f16, "cvt." #mode ".f16.f64", kF16.encode(dx, mode), D(dx));      \
  OP(bf16, "cvt." #mode ".bf16.f32", kBf16.encode(x, mode), F(x))

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  OP(u64, "cvt.u64.u32", a, R(a));
  OP(u64, "cvt.u64.s32", s32(a), R(a));
  OP(u32, "cvt.u32.u64", la, L(la));
  OP(u32, "cvt.s32.s8", s8(a), R(a));
  OP(u32, "cvt.s8.u32", s8(a), R(a));
  OP(u32, "cvt.u16.s8", u16(s8(ha)), H(ha));
  OP(u32, "cvt.sat.u8.s32", saturate<u8>(s32(a)), R(a));
  OP(u16, "cvt.sat.s16.u64", saturate<s16>(la), L(la));
  OP(u32, "cvt.sat.s32.s64", saturate<s32>(s64(la)), L(la));
  OP(u32, "cvt.sat.s32.u32", saturate<s32>(a), R(a));
  OP(u64, "cvt.sat.u64.s16", saturate<u64>(s16(ha)), H(ha));
  OP(u32, "cvt.pack.sat.s16.s32", u32(saturate<s16>(s32(a))) << 16 | u16(saturate<s16>(s32(b))), R(a), R(b));
  OP(u32, "cvt.pack.sat.u8.s32.b32", c << 16 | saturate<u8>(s32(a)) << 8 | saturate<u8>(s32(b)), R(a), R(b),
     R(c));
  OP(u32, "cvt.pack.sat.s4.s32.b32",
     c << 8 | (std::clamp(s32(a), -8, 7) & 15) << 4 | (std::clamp(s32(b), -8, 7) & 15), R(a), R(b), R(c));

  IN_EACH_MODE(TO_INTEGERS);
  OP(u32, "cvt.rzi.u32.f32", to_integer<u32>(x, rz), F(x));
  OP(u64, "cvt.rni.s64.f32", to_integer<s64>(x, rn), F(x));
  OP(u32, "cvt.rmi.u32.f64", to_integer<u32>(dx, rm, true), D(dx));
  OP(u32, "cvt.rpi.ftz.s32.f32", to_integer<s32>(ftz(x), rp), F(x));
  OP(u32, "cvt.rni.sat.s8.f32", to_integer<s8>(x, rn), F(x));
  OP(u16, "cvt.rzi.u16.f32", to_integer<u16>(x, rz), F(x));
  OP(u16, "cvt.rzi.u16.f64", to_integer<u16>(dx, rz, true), D(dx));
  OP(u32, "cvt.rni.s8.f64", to_integer<s8>(dx, rn, true), D(dx));
  OP(u16, "cvt.rni.s16.f16", to_integer<s16>(kF16.decode(hx), rn), H(hx));
  OP(u64, "cvt.rpi.u64.f16", to_integer<u64>(kF16.decode(hx), rp), H(hx));
  OP(u32, "cvt.rmi.s32.bf16", to_integer<s32>(kBf16.decode(bx), rm), H(bx));
  OP(f64, "cvt.rni.f64.f64", whole(dx, rn), D(dx));
  OP(f16, "cvt.rpi.f16.f16", kF16.encode(whole(kF16.decode(hx), rp)), H(hx));

  IN_EACH_MODE(TO_FLOATS);
  OP(f32, "cvt.rn.f32.u8", f32(u8(a)), R(a));
  OP(f64, "cvt.rz.f64.u32", f64(a), R(a));
  OP(f32, "cvt.rn.sat.f32.s16", sat(f32(s16(ha))), H(ha));
  OP(f16, "cvt.rp.f16.u16", kF16.encode(ha, rp), H(ha));
  OP(bf16, "cvt.rn.bf16.s64", kBf16.encode(s64(la)), L(la));
  OP(bf16, "cvt.rn.bf16.f64", kBf16.encode(dx), D(dx));
  OP(bf16, "cvt.rn.bf16.f16", kBf16.encode(kF16.decode(hx)), H(hx));
  OP(f16, "cvt.rz.f16.bf16", kF16.encode(kBf16.decode(bx), rz), H(bx));
  OP(f32, "cvt.f32.f16", f32(kF16.decode(hx)), H(hx));
  OP(f32, "cvt.f32.bf16", f32(kBf16.decode(bx)), H(bx));
  OP(f64, "cvt.f64.f16", kF16.decode(hx), H(hx));
  OP(f64, "cvt.ftz.f64.f32", f64(ftz(x)), F(x));
  OP(f32, "cvt.rz.ftz.f32.f64", f32(kF32.flush(kF32.decode(kF32.encode(dx, rz)))), D(dx));
  OP(f32, "cvt.sat.f32.f32", sat(x), F(x));
  OP(f16, "cvt.rn.sat.f16.f32", kF16.encode(sat(x)), F(x));

  OP(f16x2, "cvt.rn.f16x2.f32", kF16.encode(x) << 16 | kF16.encode(y), F(x), F(y));
  OP(bf16x2, "cvt.rz.relu.bf16x2.f32", kBf16.encode(relu(x), rz) << 16 | kBf16.encode(relu(y), rz), F(x),
     F(y));
  OP(f16, "cvt.rn.satfinite.f16.f32", kF16.encode(within(x, kF16.greatest())), F(x));
  OP(bf16, "cvt.rn.satfinite.bf16.f32", kBf16.encode(within(x, kBf16.greatest())), F(x));
  OP(u32, "cvt.rna.tf32.f32", tf32_away(x), F(x));
  OP(u32, "cvt.rna.satfinite.tf32.f32",
     std::isnan(x) ? tf32_away(x) - 0x2000 : tf32_away(within(x, kTf32.greatest())), F(x));
  OP(u32, "cvt.rn.tf32.f32", kTf32.encode(x) << 13, F(x));
  OP(u32, "cvt.rz.relu.tf32.f32", kTf32.encode(relu(x), rz) << 13, F(x));
  OP(u16, "cvt.rn.satfinite.e4m3x2.f32", to_e4m3(x) << 8 | to_e4m3(y), F(x), F(y));
  OP(u16, "cvt.rn.satfinite.relu.e5m2x2.f32", to_e5m2(relu(x)) << 8 | to_e5m2(relu(y)), F(x), F(y));
  OP(u16, "cvt.rn.satfinite.e5m2x2.f16x2", to_e5m2(kF16.decode(hx >> 16)) << 8 | to_e5m2(kF16.decode(hx)),
     R(hx));
  OP(f16x2, "cvt.rn.f16x2.e4m3x2", kF16.encode(from_e4m3(d >> 8)) << 16 | kF16.encode(from_e4m3(d)), H(d));
  OP(f16x2, "cvt.rn.f16x2.e5m2x2", (d & 0xff00) << 16 | (d & 0xff) << 8, H(d));

  OP(u32, "mov.b32", to_bits(x), F(x));
  ASM(u32, "mov.b32 %0, {%1, %2};", u32(hb) << 16 | ha, H(ha), H(hb));
  ASM(f64, "mov.b64 %0, {%1, %2};", u64(b) << 32 | a, R(a), R(b));
  ASM(u32, "mov.b64 {_, %0}, %1;", to_bits(dx) >> 32, D(dx));
  ASM(u64, ".reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, %1; mov.b64 %0, {h1, h2, h3, h0};", la >> 16 | la << 48,
      L(la));
  ASM(u32, ".reg .b8 q<4>; mov.b32 {q0, q1, q2, q3}, %1; mov.b32 %0, {q3, q2, q1, q0};", __builtin_bswap32(a),
      R(a));
  ASM(u64, ".reg .b128 w; mov.b128 w, {%1, %2}; mov.b128 {_, %0}, w;", lb, L(la), L(lb));
}
