// Integer intrinsics on whole words.
#pragma once

__HEDDLE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__HEDDLE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__HEDDLE_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__HEDDLE_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__HEDDLE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__HEDDLE_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__HEDDLE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__HEDDLE_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__HEDDLE_HOST_DEVICE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__HEDDLE_HOST_DEVICE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__HEDDLE_HOST_DEVICE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
__HEDDLE_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  return __nvvm_fns(mask, base, offset);
}

// The top bit of each selector, which makes prmt spread a sign, is not part of this function.
__HEDDLE_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  return __nvvm_prmt(x, y, selector & 0x7777);
}

__HEDDLE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshl(high, low, shift);
}
__HEDDLE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshr(high, low, shift);
}
__HEDDLE_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
__HEDDLE_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

__HEDDLE_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__HEDDLE_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__HEDDLE_DEVICE long long __mul64hi(long long x, long long y) { return __nvvm_mulhi_ll(x, y); }
__HEDDLE_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __nvvm_mulhi_ull(x, y);
}
__HEDDLE_DEVICE int __mul24(int x, int y) {
  return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8);
}
__HEDDLE_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

__HEDDLE_DEVICE unsigned __sad(int x, int y, unsigned sum) { return __nvvm_sad_i(x, y, sum); }
__HEDDLE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return __nvvm_sad_ui(x, y, sum); }

// Averages that cannot overflow, rounded down and up.
__HEDDLE_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__HEDDLE_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__HEDDLE_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__HEDDLE_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 610
#define __HEDDLE_DOT_PRODUCTS(Word, Bytes, Shorts, signs)                                            \
  __HEDDLE_LIBRARY Word __heddle_dp4a_##Bytes(Word, Word, Word) __HEDDLE_NVVM("idp4a." signs);       \
  __HEDDLE_LIBRARY Word __heddle_dp2a_##Bytes(Word, Word, bool, Word) __HEDDLE_NVVM("idp2a." signs); \
  __HEDDLE_DEVICE Word __dp4a(Word x, Word y, Word sum) { return __heddle_dp4a_##Bytes(x, y, sum); } \
  __HEDDLE_DEVICE Word __dp2a_lo(Word x, Word y, Word sum) {                                         \
    return __heddle_dp2a_##Bytes(x, y, false, sum);                                                  \
  }                                                                                                  \
  __HEDDLE_DEVICE Word __dp2a_hi(Word x, Word y, Word sum) {                                         \
    return __heddle_dp2a_##Bytes(x, y, true, sum);                                                   \
  }                                                                                                  \
  __HEDDLE_DOT_PRODUCT_OF_VECTORS(__dp4a, Word, Bytes, Bytes)                                        \
  __HEDDLE_DOT_PRODUCT_OF_VECTORS(__dp2a_lo, Word, Shorts, Bytes)                                    \
  __HEDDLE_DOT_PRODUCT_OF_VECTORS(__dp2a_hi, Word, Shorts, Bytes)
#define __HEDDLE_DOT_PRODUCT_OF_VECTORS(name, Word, Left, Right)                \
  __HEDDLE_DEVICE Word name(Left x, Right y, Word sum) {                        \
    return name(__heddle::bit_cast<Word>(x), __heddle::bit_cast<Word>(y), sum); \
  }
__HEDDLE_DOT_PRODUCTS(int, char4, short2, "s.s")
__HEDDLE_DOT_PRODUCTS(unsigned, uchar4, ushort2, "u.u")
#undef __HEDDLE_DOT_PRODUCT_OF_VECTORS
#undef __HEDDLE_DOT_PRODUCTS
#endif
