// Loads, stores and atomics in each state space.
#include "cases.cuh"

struct alignas(16) Cell {
  u64 low, high;
};

__device__ Cell cells[kSamples];
__constant__ u32 squares[4] = {0, 1, 4, 9};

u32 block_sum(const Sample& sample) {
  u32 sum = 0;
  for (int i = 0; i < kBlock; i++) sum += sample.in_thread(i).a;
  return sum;
}

u32 add_halves(const Format& format, u32 x, u32 y) {
  auto half = [&](int at) { return format.encode(format.decode(x >> at) + format.decode(y >> at)); };
  return half(0) | half(16) << 16;
}

// Stores %2, applies the instruction with %3, and gives what memory then holds.
#define UPDATE(type, bits, instruction, expected, IN, first, second)                                         \
  ASM(type, "st.b" #bits " [%1], %2;" instruction " [%1], %3; ld.b" #bits " %0, [%1];", expected, "l"(cell), \
      IN(first), IN(second))

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  ON_DEVICE(__shared__ Cell shared[kBlock]; __shared__ u32 total; Cell* cell = &cells[index];
            Cell* own = &shared[threadIdx.x]; u32 offset = __cvta_generic_to_shared(own);
            u32 stack[4] = {a, b, c, d});

  ASM(u32, "ld.u32 %0, [%1+4];", b, "l"(this));
  ASM(u32, "ld.global.nc.L1::no_allocate.L2::128B.u32 %0, [%1 + -4];", c, "l"(&d));
  ASM(u32, "ld.global.ca.s8 %0, [%1+1];", s8(a >> 8), L(this));
  ASM(u64, "ld.global.cv.u16 %0, [%1+2];", a >> 16, "l"(this));
  ASM(u64, "ld.volatile.global.s32 %0, [%1];", s32(a), "l"(this));
  ASM(u32, "ld.global.acquire.gpu.b32 %0, [%1+%2];", d, "l"(this), "n"(12));
  ASM(f64, "ld.relaxed.sys.f64 %0, [%1];", dx, "l"(&dx));
  ASM(u32, "ld.global.cg.u32.v4 {_, _, %0, _}, [%1];", c, "l"(this));
  ASM(u32, ".reg .v4 .u32 v; ld.global.v4.u32 v, [%1]; sub.u32 %0, v.w, v.x;", d - a, "l"(this));
  ASM(u64, ".reg .b128 w; ld.global.b128 w, [%1]; mov.b128 {_, %0}, w;", u64(d) << 32 | c, "l"(this));
  ASM(u32, "ldu.global.u32 %0, [%1];", in_thread(0).a, "l"(this - threadIdx.x));
  ASM(u32,
      ".reg .u64 p; cvta.to.global.u64 p, %1; add.s64 p, p, %2; prefetch.global.L2 [p]; ld.global.u32 %0, "
      "[p];",
      (&a)[n % 4], "l"(this), L(n % 4 * 4));
  ASM(u32,
      ".reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
      "ld.global.L2::cache_hint.u32 %0, [%1], policy;",
      a, "l"(this));
  ASM(u32, ".reg .u64 p; cvta.to.const.u64 p, %1; ld.const.u32 %0, [p];", n % 4 * (n % 4),
      "l"(&squares[n % 4]));
  ASM(u32,
      ".reg .u64 p; cvta.to.local.u64 p, %1; st.local.u32 [p+4], 7; cvta.local.u64 p, p; ld.u32 %0, [p];", a,
      "l"(stack));
  VALUE(u32, stack[n % 2], n % 2 ? 7 : a);
  ASM(u32, ".reg .pred p; setp.ne.u64 p, %1, 0; mov.u32 %0, 5; @p ld.u32 %0, [%1];", n % 2 ? a : 5,
      "l"(n % 2 ? this : nullptr));

  ASM(u64, "st.global.wb.v2.u32 [%1], {%2, %3}; st.global.cs.u8 [%1+1], %3; membar.gl; ld.u64 %0, [%1];",
      u64(b) << 32 | (a & ~0xff00) | u8(b) << 8, "l"(cell), R(a), R(b));
  ASM(u32, "st.release.gpu.u32 [%1+8], %2; fence.acq_rel.sys; ld.u32 %0, [%1+8];", c, "l"(cell), R(c));
  ASM(u64, ".reg .b128 w; mov.b128 w, {%2, %3}; st.b128 [%1], w; ld.u64 %0, [%1+8];", lb, "l"(cell), L(la),
      L(lb));
  ASM(u32, "st.shared.v4.b32 [%1], {%2, %3, 0, 9}; bar.sync 0; ld.shared::cta.u32 %0, [%4+4]; bar.sync 0;",
      in_thread(index % kBlock ^ 33).b, R(offset), R(a), R(b),
      R(__cvta_generic_to_shared(&shared[threadIdx.x ^ 33])));
  VALUE(u64, own->high, u64(9) << 32);
  ASM(u32, ".reg .u64 p; cvta.to.shared.u64 p, %1; cvt.u32.u64 %0, p; ld.volatile.shared.u32 %0, [%0];", a,
      "l"(own));
  ASM(u32, ".reg .u64 p; cvt.u64.u32 p, %1; cvta.shared.u64 p, p; ld.u32 %0, [p+4];", b, R(offset));
  TEST("isspacep.shared", n % 2, "l"(n % 2 ? own : cell));
  TEST("isspacep.global", n % 2 == 0, "l"(n % 2 ? own : cell));
  TEST("isspacep.local", true, "l"(stack));

  UPDATE(u32, 32, "red.global.add.u32", a + b, R, a, b);
  UPDATE(u32, 32, "red.release.gpu.min.s32", std::min<s32>(a, b), R, a, b);
  UPDATE(u64, 64, "red.max.u64", std::max(la, lb), L, la, lb);
  UPDATE(u32, 32, "red.and.b32", a & b, R, a, b);
  UPDATE(u64, 64, "red.sys.or.b64", la | lb, L, la, lb);
  UPDATE(u32, 32, "atom.cta.xor.b32 %0,", a ^ b, R, a, b);
  UPDATE(u32, 32, "atom.inc.u32 %0,", a >= b ? 0 : a + 1, R, a, b);
  UPDATE(u32, 32, "atom.dec.u32 %0,", a == 0 || a > b ? b : a - 1, R, a, b);
  UPDATE(u64, 64, "atom.acq_rel.gpu.exch.b64 %0,", lb, L, la, lb);
  UPDATE(f32, 32, "red.add.f32", when(std::isnormal(x) && std::isnormal(y) && std::isnormal(x + y), x + y), F,
         x, y);
  UPDATE(f64, 64, "atom.global.add.f64 %0,", dx + dy, D, dx, dy);
  UPDATE(f16, 16, "red.add.noftz.f16", add_halves(kF16, hx, hy), H, hx, hy);
  UPDATE(bf16x2, 32, "atom.add.noftz.bf16x2 %0,", add_halves(kBf16, bx, by), R, bx, by);
  ASM(f32, "st.v2.f32 [%1], {1.0, 2.0}; red.global.add.v2.f32 [%1], {%2, %2}; ld.f32 %0, [%1+4];", 2 + x,
      "l"(cell), F(x));
  ASM(u32, "st.u32 [%1], %2; atom.add.u32 %0, [%1], 1;", a, "l"(cell), R(a));
  ASM(u32, "st.shared.u32 [%1], %2; atom.shared.cas.b32 %0, [%1], %3, 77; ld.shared.u32 %0, [%1];",
      a == b ? 77 : a, R(offset), R(a), R(b));
  ASM(u16, "st.u16 [%1], %2; atom.cas.b16 %0, [%1], %3, 77; ld.u16 %0, [%1];", ha == hb ? 77 : ha, "l"(cell),
      H(ha), H(hb));
  ASM(u32,
      "st.shared.u32 [%1], 0; bar.sync 0; red.shared.add.u32 [%1], %2; bar.sync 0; ld.shared.u32 %0, [%1]; "
      "bar.sync 0;",
      block_sum(*this), R(__cvta_generic_to_shared(&total)), R(a));
  ASM(f16x2, "st.u32 [%1], 0; bar.sync 0; red.add.noftz.f16x2 [%1], %2; bar.sync 0; ld.u32 %0, [%1];",
      kF16.encode(2 * kBlock) << 16 | kF16.encode(kBlock), "l"(&total), R(0x40003c00));
}
