// The language around the instructions (operands, scopes, guards, labels), and what threads do together.
#include "cases.cuh"

template <class Property>
u32 lanes_where(const Sample& sample, Property property) {
  u32 mask = 0;
  for (int i = 0; i < 32; i++) mask |= u32(bool(property(sample.in_lane(i)))) << i;
  return mask;
}

template <class T, class Combine>
T over_warp(const Sample& sample, Combine combine) {
  T result = sample.in_lane(0).d;
  for (int i = 1; i < 32; i++) result = combine(result, T(sample.in_lane(i).d));
  return result;
}

#define LANES(condition) lanes_where(*this, [&](const Sample& s) { return condition; })
#define OVER_WARP(T, ...) over_warp<T>(*this, [](T p, T q) { return __VA_ARGS__; })

int odd_in_block(const Sample& sample) {
  int count = 0;
  for (int i = 0; i < kBlock; i++) count += sample.in_thread(i).a % 2;
  return count;
}

__device__ __forceinline__ u64 add_in_two_statements(u64 a, u64 b) {
  u32 low, high;
  asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(low) : R(a), R(b));
  asm volatile("addc.u32 %0, %1, %2;" : "=r"(high) : R(a >> 32), R(b >> 32));
  return u64(high) << 32 | low;
}

__device__ u32 count_carries(u32 a, u32 rounds) {
  u32 sum = 0, carries = 0;
  for (u32 i = 0; i < rounds; i++) {
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(sum) : "r"(a));
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(carries));
  }
  return carries;
}

__device__ __forceinline__ u32 minimum_in_an_open_scope(u32 a, u32 b) {
  asm volatile("{ .reg .pred less;");
  asm volatile("setp.lt.u32 less, %0, %1;" ::"r"(b), "r"(a));
  asm volatile("@less mov.u32 %0, %1;" : "+r"(a) : "r"(b));
  asm volatile("}");
  return a;
}

__device__ u32 through_tied_and_empty(u32 a, u32 b) {
  u32 result = a;
  asm("sub.u32 %0, %0, %1;" : "+r"(result) : "r"(b));
  asm volatile("" : "+r"(result));
  asm volatile("" ::: "memory");
  return result;
}

__device__ u32 active_when_odd(u32 lane) {
  u32 mask = 0;
  if (lane % 2) asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask & 0x55555555;
}

#define IF_ODD ".reg .pred p; and.b32 %0, %1, 1; setp.ne.u32 p, %0, 0;"

__host__ __device__ void Sample::cases(Ledger& ledger) const {
  ASM(u32, "add.s32 %0, %1, -0x10; /* ; } */ add.u32 %0, %0, 017; // ;\n add.u32 %0, %0, 0b101U;", a + 4,
      R(a));
  ASM(u32, "add.u32 %0, %1, (1 << 4 | 3) * 2 - ~0 + WARP_SZ / %2;", a + 31, R(a), "n"(-4));
  ASM(u32, "lop3.b32 %0, %1, %2, %3, (0xf0 & 0xcc) ^ 0xaa;", (a & b) ^ c, R(a), R(b), R(c));
  ASM(u64, "xor.b64 %0, %1, 0xfedcba9876543210;", la ^ 0xfedcba9876543210, L(la));
  ASM(f32, "fma.rn.f32 %0, %1, 0f40490FDB, -1.5e-1;", std::fma(x, 3.14159274f, -0.15f), F(x));
  ASM(f64, "fma.rn.f64 %0, %1, 0dC000000000000000, 0.1;", std::fma(dx, -2, 0.1), D(dx));
  ASM(u32, ".reg .u32 t; mov.u32 t, %1; { .reg .u32 t; mov.u32 t, 1; mov.u32 %0, t; } add.u32 %0, %0, t;",
      a + 1, R(a));
  ASM(u32, ".reg .b32 %%r<2>, $x; mov.b32 %%r1, %1; not.b32 $x, %%r1; mov.b32 %0, $x;", ~a, R(a));
  ASM(u32, IF_ODD "@p mov.u32 %0, 7; @!p mov.u32 %0, 9;", a % 2 ? 7 : 9, R(a));
  ASM(u32,
      IF_ODD
      ".reg .pred q; not.pred q, p; or.pred p, p, q; mov.pred q, 1; xor.pred p, p, q; selp.u32 %0, 1, 2, p;",
      2, R(a));
  ASM(u32, IF_ODD "add.cc.u32 %0, %1, 0; @p add.cc.u32 %0, %1, -1; addc.u32 %0, 0, 0;", a % 2, R(a));
  ASM(u32, IF_ODD "@p bra ODD; mov.u32 %0, 4; bra.uni DONE; ODD: mov.u32 %0, 6; DONE:", a % 2 ? 6 : 4, R(a));
  ASM(u32,
      ".reg .pred p; .reg .u32 i; mov.u32 i, %1; mov.u32 %0, 0;"
      "L%=: setp.eq.u32 p, i, 0; @p bra END; { L%=: add.u32 %0, %0, i; } sub.u32 i, i, 1; bra L%=; END:",
      n % 64 * (n % 64 + 1) / 2, R(n % 64));
  VALUE(u64, add_in_two_statements(la, lb), la + lb);
  VALUE(u32, count_carries(a, n % 8), u64(a) * (n % 8) >> 32);
  VALUE(u32, minimum_in_an_open_scope(a, b), std::min(a, b));
  VALUE(u32, through_tied_and_empty(a, b), a - b);

#define SPECIAL(name, expected) ASM(u32, "mov.u32 %0, %%" name ";", expected, )
  SPECIAL("laneid", lane);
  SPECIAL("tid.x", index % kBlock);
  SPECIAL("ctaid.x", index / kBlock);
  SPECIAL("ntid.y", 1);
  SPECIAL("lanemask_lt", (1u << lane) - 1);
  SPECIAL("lanemask_ge", ~0u << lane);
  ASM(u32,
      ".reg .u64 t<2>; mov.u64 t0, %%clock64; nanosleep.u32 1; mov.u64 t1, %%clock64; set.ge.u32.u64 %0, t1, "
      "t0;",
      ~0u, );

  ASM(u32, "shfl.sync.idx.b32 %0, %1, %2, 31, -1;", in_lane(n % 32).d, R(d), R(n));
  ASM(f32, "shfl.sync.bfly.b32 %0, %1, 5, 0x1f, 0xffffffff;", in_lane(lane ^ 5).x, F(x));
  ASM(u32, ".reg .pred p; shfl.sync.up.b32 %0|p, %1, 3, 0x1800, -1; @!p mov.u32 %0, 0;",
      lane % 8 < 3 ? 0 : in_lane(lane - 3).d, R(d));
  ASM(u32, "shfl.sync.down.b32 %0, %1, 2, 0x101f, -1;", lane % 16 < 14 ? in_lane(lane + 2).d : d, R(d));
  ASM(u32, IF_ODD "vote.sync.ballot.b32 %0, !p, -1;", LANES(s.a % 2 == 0), R(a));
#define VOTE(kind, expected)                                                                                 \
  ASM(u32, ".reg .pred p; setp.lt.u32 p, %1, 1000; vote.sync." kind ".pred p, p, -1; selp.u32 %0, 1, 0, p;", \
      expected, R(index))
  VOTE("all", index < 992);
  VOTE("any", index < 1024);
  VOTE("uni", index / 32 != 31);
  ASM(u32, IF_ODD "@p vote.sync.ballot.b32 %0, p, 0xaaaaaaaa;", lane % 2 ? 0xaaaaaaaa : 0, R(lane));
  ASM(u32, "match.any.sync.b64 %0, %1, -1;", LANES(s.la == la), L(la));
  ASM(u32, ".reg .pred p; match.all.sync.b32 %0|p, %1, -1; @!p add.u32 %0, %0, 3;",
      index / 32 % 3 == 1 ? 3 : ~0u, R(index / 48));
  ASM(u32, "redux.sync.add.s32 %0, %1, -1;", OVER_WARP(u32, p + q), R(d));
  ASM(u32, "redux.sync.min.s32 %0, %1, -1;", OVER_WARP(s32, std::min(p, q)), R(d));
  ASM(u32, "redux.sync.max.u32 %0, %1, -1;", OVER_WARP(u32, std::max(p, q)), R(d));
  ASM(u32, "redux.sync.xor.b32 %0, %1, -1;", OVER_WARP(u32, p ^ q), R(d));
  VALUE(u32, active_when_odd(lane), 0);
  ASM(u32, ".reg .pred p; bar.warp.sync -1; elect.sync %0|p, -1; @p add.u32 %0, %0, 100;", lane ? 0 : 100, );

  ASM(u32, IF_ODD "bar.red.popc.u32 %0, 0, p;", odd_in_block(*this), R(a));
  ASM(u32,
      ".reg .pred p; setp.lt.u32 p, %1, 1000; barrier.cta.red.and.aligned.pred p, 1, p; selp.u32 %0, 1, 0, "
      "p;",
      index < 960, R(index));
  ASM(u32, ".reg .pred p; setp.lt.u32 p, %1, 1000; bar.red.or.pred p, 0, !p; selp.u32 %0, 1, 0, p;",
      index >= 960, R(index));

  // The second value is written only by the threads that stay.
  ON_DEVICE(Ledger{ledger}.record(1);
            asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p exit; }" ::R(a % 2) : "memory"));
  VALUE(u32, 2, a % 2 ? 1 : 2);
}
