// C++ operators. Pairs compare as true only if both elements do. A part of format.h.

#define __HEDDLE_ARITHMETIC(Value, sign, function)                                                    \
  __HEDDLE_HOST_DEVICE Value operator sign(const Value& a, const Value& b) { return function(a, b); } \
  __HEDDLE_HOST_DEVICE Value& operator sign## = (Value & a, const Value& b) { return a = function(a, b); }
#define __HEDDLE_STEP(Value, sign, function, one)                                      \
  __HEDDLE_HOST_DEVICE Value& operator sign(Value& a) { return a = function(a, one); } \
  __HEDDLE_HOST_DEVICE Value operator sign(Value& a, int) {                            \
    Value before = a;                                                                  \
    sign a;                                                                            \
    return before;                                                                     \
  }
#define __HEDDLE_RELATION(Value, sign, function) \
  __HEDDLE_HOST_DEVICE bool operator sign(const Value& a, const Value& b) { return function(a, b); }

// `two` ends the names of the functions, and `both` begins those of the comparisons.
#define __HEDDLE_OPERATORS(Value, two, both, one)                                 \
  __HEDDLE_HOST_DEVICE Value operator+(const Value& a) { return a; }              \
  __HEDDLE_HOST_DEVICE Value operator-(const Value& a) { return __hneg##two(a); } \
  __HEDDLE_ARITHMETIC(Value, +, __hadd##two)                                      \
  __HEDDLE_ARITHMETIC(Value, -, __hsub##two)                                      \
  __HEDDLE_ARITHMETIC(Value, *, __hmul##two)                                      \
  __HEDDLE_ARITHMETIC(Value, /, __h##two##div)                                    \
  __HEDDLE_STEP(Value, ++, __hadd##two, one)                                      \
  __HEDDLE_STEP(Value, --, __hsub##two, one)                                      \
  __HEDDLE_RELATION(Value, ==, both##eq##two)                                     \
  __HEDDLE_RELATION(Value, !=, both##neu##two)                                    \
  __HEDDLE_RELATION(Value, <, both##lt##two)                                      \
  __HEDDLE_RELATION(Value, <=, both##le##two)                                     \
  __HEDDLE_RELATION(Value, >, both##gt##two)                                      \
  __HEDDLE_RELATION(Value, >=, both##ge##two)

#ifdef __HEDDLE_WITH_OPERATORS
__HEDDLE_OPERATORS(__HEDDLE_SCALAR, , __h, __HEDDLE_FROM_BITS(__HEDDLE_FORMAT::one))
#endif
#ifdef __HEDDLE_WITH_PAIR_OPERATORS
__HEDDLE_OPERATORS(__HEDDLE_PAIR, 2, __hb, __heddle::bit_cast<__HEDDLE_PAIR>(__HEDDLE_FORMAT::one * 0x10001u))
#endif

#undef __HEDDLE_OPERATORS
#undef __HEDDLE_RELATION
#undef __HEDDLE_STEP
#undef __HEDDLE_ARITHMETIC
