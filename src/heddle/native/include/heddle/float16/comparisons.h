// Comparisons. A name that ends in `u` is also true where an operand is NaN. A part of format.h.

#define __HEDDLE_COMPARISON(name, ...)                                                                 \
  __HEDDLE_HOST_DEVICE bool __h##name(__HEDDLE_SCALAR a, __HEDDLE_SCALAR b) {                          \
    return __HEDDLE_IF_ADDS(__HEDDLE_PTX(unsigned, "r",                                                \
                                         "{ .reg .pred holds; setp." #name "." __HEDDLE_PTX_TYPE       \
                                         " holds, %1, %2; selp.u32 %0, 1, 0, holds; }",                \
                                         "h"(a.__x), "h"(b.__x)),                                      \
                            __VA_ARGS__(__heddle::widen(a), __heddle::widen(b)));                      \
  }                                                                                                    \
  __HEDDLE_HOST_DEVICE unsigned __h##name##2_mask(__HEDDLE_PAIR a, __HEDDLE_PAIR b) {                  \
    return __HEDDLE_IF_ADDS(__heddle::bits(__HEDDLE_ON_PAIRS(2, "set." #name ".u32")),                 \
                            __h##name(a.x, b.x) * 0xFFFFu | __h##name(a.y, b.y) * 0xFFFF0000u);        \
  }                                                                                                    \
  __HEDDLE_HOST_DEVICE __HEDDLE_PAIR __h##name##2(__HEDDLE_PAIR a, __HEDDLE_PAIR b) {                  \
    return __HEDDLE_IF_ADDS(                                                                           \
        __HEDDLE_ON_PAIRS(2, "set." #name "." __HEDDLE_PTX_TYPE "x2"),                                 \
        __heddle::bit_cast<__HEDDLE_PAIR>(__h##name##2_mask(a, b) & __HEDDLE_FORMAT::one * 0x10001u)); \
  }                                                                                                    \
  __HEDDLE_HOST_DEVICE bool __hb##name##2(__HEDDLE_PAIR a, __HEDDLE_PAIR b) {                          \
    return __h##name##2_mask(a, b) == ~0u;                                                             \
  }
#define __HEDDLE_EQUAL(a, b) (a == b)
#define __HEDDLE_COMPARISONS(name, opposite, holds) \
  __HEDDLE_COMPARISON(name, holds)                  \
  __HEDDLE_COMPARISON(opposite##u, !holds)
__HEDDLE_COMPARISONS(eq, ne, __HEDDLE_EQUAL)
__HEDDLE_COMPARISONS(ne, eq, __builtin_islessgreater)
__HEDDLE_COMPARISONS(lt, ge, __builtin_isless)
__HEDDLE_COMPARISONS(le, gt, __builtin_islessequal)
__HEDDLE_COMPARISONS(gt, le, __builtin_isgreater)
__HEDDLE_COMPARISONS(ge, lt, __builtin_isgreaterequal)
#undef __HEDDLE_COMPARISONS
#undef __HEDDLE_EQUAL
#undef __HEDDLE_COMPARISON

__HEDDLE_HOST_DEVICE bool __hisnan(__HEDDLE_SCALAR a) {
  return (a.__x & 0x7FFFu) > __HEDDLE_FORMAT::infinity;
}
__HEDDLE_HOST_DEVICE __HEDDLE_PAIR __hisnan2(__HEDDLE_PAIR a) { return __hneu2(a, a); }
__HEDDLE_HOST_DEVICE int __hisinf(__HEDDLE_SCALAR a) {
  return (a.__x == __HEDDLE_FORMAT::infinity) -
         (a.__x == (__HEDDLE_FORMAT::infinity | __HEDDLE_FORMAT::sign));
}
