// Integer arithmetic, the carry flag, logic and bit fields, against the PTX manual's descriptions.
#include "cases.cuh"

using u128 = unsigned __int128;
using s128 = __int128;

s32 saturate(s64 number) { return std::clamp<s64>(number, -0x80000000ll, 0x7fffffff); }
s64 signed24(u32 word) { return s32(word << 8) >> 8; }
s64 unsigned24(u32 word) { return word & 0xffffff; }
u32 halves(u16 low, u16 high) { return low | u32(high) << 16; }

template <class T>
Expected quotient(T a, T b, bool remainder = false) {
  if (b == 0 || (T(-1) < 0 && b == T(-1))) return when(false, 0);
  return remainder ? a % b : a / b;
}

template <class Left, class Right>
u32 dot(u32 a, u32 b, u32 sum) {
  for (unsigned i = 0; i < 4 / sizeof(Left); i++) sum += Left(a >> 8 * sizeof(Left) * i) * Right(b >> 8 * i);
  return sum;
}

template <class Bit>
u64 by_bit(int width, Bit bit) {
  u64 result = 0;
  for (int i = 0; i < width; i++) result |= u64(bit(i) & 1) << i;
  return result;
}

u64 reversed(u64 a, int width) {
  return by_bit(width, [&](int i) { return a >> (width - 1 - i); });
}

u32 lop3(u32 a, u32 b, u32 c, int table) {
  return by_bit(32, [&](int i) { return table >> (4 * (a >> i & 1) + 2 * (b >> i & 1) + (c >> i & 1)); });
}

u64 bfe(u64 a, u8 start, u8 length, int width, bool is_signed) {
  u64 sign = is_signed && length ? a >> std::min(start + length - 1, width - 1) : 0;
  return by_bit(width, [&](int i) { return i < length && start + i < width ? a >> (start + i) : sign; });
}

u64 bfi(u64 field, u64 base, u8 start, u8 length, int width) {
  return by_bit(width,
                [&](int i) { return i >= start && i < start + length ? field >> (i - start) : base >> i; });
}

u32 bfind(u64 a, int width, bool is_signed, bool as_shift = false) {
  u64 sign = is_signed ? a >> (width - 1) & 1 : 0;
  for (int i = width - 1; i >= 0; i--) {
    if ((a >> i & 1) != sign) return as_shift ? width - 1 - i : i;
  }
  return ~0u;
}

u32 fns(u32 mask, int base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  for (int i = base, left = std::abs(offset); i >= 0 && i < 32; i += offset > 0 ? 1 : -1) {
    if (mask >> i & 1 && --left == 0) return i;
  }
  return ~0u;
}

u32 bmsk(u32 start, u32 length) {
  return by_bit(32, [&](u32 i) { return i >= start && i - start < length; });
}

// `source` gives, for each byte of the result, the number of a byte of b:a, plus 8 to spread its sign.
template <class Source>
u32 prmt(u32 a, u32 b, Source source) {
  u64 bytes = u64(b) << 32 | a;
  return by_bit(32,
                [&](int i) { return bytes >> (8 * (source(i / 8) & 7) + (source(i / 8) & 8 ? 7 : i % 8)); });
}

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  s16 sha = ha, shb = hb;
  s32 sa = a, sb = b, sc = c;
  s64 sla = la, slb = lb;

  OP(u16, "add.u16", ha + hb, H(ha), H(hb));
  OP(u32, "add.s32", a + b, R(a), R(b));
  OP(u64, "sub.s64", la - lb, L(la), L(lb));
  OP(u32, "add.sat.s32", saturate(s64(sa) + sb), R(a), R(b));
  OP(u32, "sub.s32.sat", saturate(s64(sa) - sb), R(a), R(b));
  OP(u32, "add.u16x2", halves(a + b, (a >> 16) + (b >> 16)), R(a), R(b));
  OP(u16, "mul.lo.s16", sha * shb, H(ha), H(hb));
  OP(u16, "mul.hi.s16", sha * shb >> 16, H(ha), H(hb));
  OP(u32, "mul.wide.u16", u32(ha) * hb, H(ha), H(hb));
  OP(u32, "mul.hi.u32", u64(a) * b >> 32, R(a), R(b));
  OP(u64, "mul.wide.s32", s64(sa) * sb, R(a), R(b));
  OP(u64, "mul.hi.u64", u128(la) * lb >> 64, L(la), L(lb));
  OP(u64, "mad.hi.s64", (s128(sla) * slb >> 64) + lc, L(la), L(lb), L(lc));
  OP(u32, "mad.lo.u32", a * b + c, R(a), R(b), R(c));
  OP(u64, "mad.wide.u32", u64(a) * b + lc, R(a), R(b), L(lc));
  OP(u32, "mad.hi.sat.s32", saturate((s64(sa) * sb >> 32) + sc), R(a), R(b), R(c));
  OP(u32, "mul24.lo.s32", signed24(a) * signed24(b), R(a), R(b));
  OP(u32, "mul24.hi.u32", unsigned24(a) * unsigned24(b) >> 16, R(a), R(b));
  OP(u32, "mad24.lo.u32", unsigned24(a) * unsigned24(b) + c, R(a), R(b), R(c));
  OP(u32, "mad24.hi.sat.s32", saturate((signed24(a) * signed24(b) >> 16) + sc), R(a), R(b), R(c));
  OP(u32, "sad.s32", std::abs(s64(sa) - sb) + c, R(a), R(b), R(c));
  OP(u64, "sad.u64", (la < lb ? lb - la : la - lb) + lc, L(la), L(lb), L(lc));
  OP(u16, "div.s16", quotient(sha, shb), H(ha), H(hb));
  OP(u32, "div.u32", quotient(a, b), R(a), R(b));
  OP(u32, "rem.s32", quotient(sa, sb, true), R(a), R(b));
  OP(u64, "rem.u64", quotient(la, lb, true), L(la), L(lb));
  OP(u32, "abs.s32", sa < 0 ? -a : a, R(a));
  OP(u64, "neg.s64", -la, L(la));
  OP(u16, "min.s16", std::min(sha, shb), H(ha), H(hb));
  OP(u64, "max.u64", std::max(la, lb), L(la), L(lb));
  OP(u32, "min.relu.s32", std::max(std::min(sa, sb), 0), R(a), R(b));
  OP(u32, "max.s16x2", halves(std::max<s16>(a, b), std::max<s16>(a >> 16, b >> 16)), R(a), R(b));
  OP(u32, "dp4a.s32.u32", (dot<s8, u8>(a, b, c)), R(a), R(b), R(c));
  OP(u32, "dp4a.u32.s32", (dot<u8, s8>(a, b, c)), R(a), R(b), R(c));
  OP(u32, "dp2a.lo.s32.s32", (dot<s16, s8>(a, b, c)), R(a), R(b), R(c));
  OP(u32, "dp2a.hi.u32.u32", (dot<u16, u8>(a, b >> 16, c)), R(a), R(b), R(c));

  ASM(u32, "add.cc.u32 %0, %1, %2; addc.cc.u32 %0, %3, %1; addc.u32 %0, 0, 0;",
      (u64(c) + a + ((u64(a) + b) >> 32)) >> 32, R(a), R(b), R(c));
  ASM(u64, "sub.cc.u64 %0, %1, %2; subc.cc.u64 %0, %3, %1; subc.u64 %0, %0, 0;",
      lc - la - (la < lb) - (lc < u128(la) + (la < lb)), L(la), L(lb), L(lc));
  ASM(u32, "sub.cc.u32 %0, %1, %2; addc.u32 %0, 0, 0;", a >= b, R(a), R(b));
  ASM(u32, "add.cc.u32 %0, %1, %2; subc.u32 %0, 5, 0;", 4 + ((u64(a) + b) >> 32), R(a), R(b));
  ASM(u32, "mad.lo.cc.u32 %0, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0;", (u64(a) * b + c) >> 32, R(a), R(b),
      R(c));
  ASM(u64, "mad.lo.cc.u64 %0, %1, %2, %3; madc.hi.cc.u64 %0, %1, %2, %3; addc.u64 %0, 0, 0;",
      (((u128(la) * lb + lc) >> 64) + lc) >> 64, L(la), L(lb), L(lc));

  OP(u16, "and.b16", ha & hb, H(ha), H(hb));
  OP(u32, "or.b32", a | b, R(a), R(b));
  OP(u64, "xor.b64", la ^ lb, L(la), L(lb));
  OP(u32, "not.b32", ~a, R(a));
  OP(u64, "cnot.b64", !la, L(la));
#define LOP3(table) OP(u32, "lop3.b32", lop3(a, b, c, table), R(a), R(b), R(c), "n"(table))
  LOP3(0x00);
  LOP3(0xff);
  LOP3(0x96);
  LOP3(0xe8);
  LOP3(0xca);
  LOP3(0x1b);
  LOP3(0xfe);
  LOP3(0x47);
  ASM(u32,
      ".reg .pred p; setp.lt.u32 p, %1, %2; lop3.and.b32 _|p, %1, %2, %3, 0x80, p; selp.u32 %0, 1, 0, p;",
      (a & b & c) && a < b, R(a), R(b), R(c));
  OP(u16, "shl.b16", n < 16 ? ha << n : 0, H(ha), R(n));
  OP(u16, "shr.s16", sha >> std::min(n, 15u), H(ha), R(n));
  OP(u32, "shl.b32", n < 32 ? a << n : 0, R(a), R(n));
  OP(u32, "shr.b32", n < 32 ? a >> n : 0, R(a), R(n));
  OP(u64, "shr.u64", n < 64 ? la >> n : 0, L(la), R(n));
  OP(u64, "shr.s64", sla >> std::min(n, 63u), L(la), R(n));
  OP(u32, "shf.l.wrap.b32", (u64(b) << 32 | a) << n % 32 >> 32, R(a), R(b), R(n));
  OP(u32, "shf.l.clamp.b32", (u64(b) << 32 | a) << std::min(n, 32u) >> 32, R(a), R(b), R(n));
  OP(u32, "shf.r.wrap.b32", (u64(b) << 32 | a) >> n % 32, R(a), R(b), R(n));
  OP(u32, "shf.r.clamp.b32", (u64(b) << 32 | a) >> std::min(n, 32u), R(a), R(b), R(n));
  OP(u32, "popc.b64", __builtin_popcountll(la), L(la));
  OP(u32, "clz.b32", 31 - bfind(a, 32, false), R(a));
  OP(u32, "clz.b64", 63 - bfind(la, 64, false), L(la));
  OP(u32, "brev.b32", reversed(a, 32), R(a));
  OP(u64, "brev.b64", reversed(la, 64), L(la));
  OP(u32, "bfind.u32", bfind(a, 32, false), R(a));
  OP(u32, "bfind.s64", bfind(la, 64, true), L(la));
  OP(u32, "bfind.shiftamt.s32", bfind(a, 32, true, true), R(a));
  OP(u32, "bfind.shiftamt.u64", bfind(la, 64, false, true), L(la));
  OP(u32, "fns.b32", fns(a, n % 32, s32(m % 16) - 8), R(a), R(n % 32), R(m % 16 - 8));
  OP(u32, "bfe.u32", bfe(a, n, m, 32, false), R(a), R(n), R(m));
  OP(u32, "bfe.s32", bfe(a, n, m, 32, true), R(a), R(n), R(m));
  OP(u32, "bfi.b32", bfi(a, b, n, m, 32), R(a), R(b), R(n), R(m));
  OP(u64, "bfe.u64", bfe(la, n, m, 64, false), L(la), R(n % 256), R(m % 256));
  OP(u64, "bfe.s64", bfe(la, n, m, 64, true), L(la), R(n % 256), R(m % 256));
  OP(u64, "bfi.b64", bfi(la, lb, n, m, 64), L(la), L(lb), R(n % 256), R(m % 256));
  OP(u32, "bmsk.clamp.b32", bmsk(n, m), R(n), R(m));
  OP(u32, "bmsk.wrap.b32", bmsk(n % 32, m % 32), R(n), R(m));
  OP(u32, "szext.clamp.s32", bfe(a, 0, std::min(n, 32u), 32, true), R(a), R(n));
  OP(u32, "szext.wrap.u32", bfe(a, 0, n % 32, 32, false), R(a), R(n));
#define PRMT(mode, source) \
  OP(u32, "prmt.b32" mode, prmt(a, b, [&](u32 i) { return source; }), R(a), R(b), R(d))
  PRMT("", d >> 4 * i);
  PRMT(".f4e", d % 4 + i);
  PRMT(".b4e", (d % 4 - i) % 8);
  PRMT(".rc8", d % 4);
  PRMT(".ecl", std::max(d % 4, i));
  PRMT(".ecr", std::min(d % 4, i));
  PRMT(".rc16", d % 2 * 2 + i % 2);

  TEST("setp.eq.b16", ha == hb, H(ha), H(hb));
  TEST("setp.ne.s32", a != b, R(a), R(b));
  TEST("setp.lt.s32", sa < sb, R(a), R(b));
  TEST("setp.le.u32", a <= b, R(a), R(b));
  TEST("setp.gt.s64", sla > slb, L(la), L(lb));
  TEST("setp.ge.s16", sha >= shb, H(ha), H(hb));
  TEST("setp.lo.u64", la < lb, L(la), L(lb));
  TEST("setp.ls.u16", ha <= hb, H(ha), H(hb));
  TEST("setp.hi.u32", a > b, R(a), R(b));
  TEST("setp.hs.u32", a >= b, R(a), R(b));
  ASM(u32,
      ".reg .pred p, q; setp.lt.u32 p, %3, %1; setp.lt.and.s32 p|q, %1, %2, !p;"
      "selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;",
      c < a     ? 0
      : sa < sb ? 1
                : 2,
      R(a), R(b), R(c));
  OP(u32, "set.lt.u32.s64", -(sla < slb), L(la), L(lb));
  OP(f32, "set.ge.f32.u32", f32(a >= b), R(a), R(b));
  OP(u64, "slct.b64.s32", sc >= 0 ? la : lb, L(la), L(lb), R(c));
}
