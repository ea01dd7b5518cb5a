// Shorthand for the parts of format.h. It expands to whichever format is being defined.
#pragma once

#define __HEDDLE_SCALAR __HEDDLE_TYPE()
#define __HEDDLE_PAIR __HEDDLE_TYPE(2)

// A scalar from its bits, or rounded from a float or a double.
#define __HEDDLE_FROM_BITS(bits) __HEDDLE_SCALAR(__HEDDLE_TYPE(_raw){static_cast<unsigned short>(bits)})
#define __HEDDLE_NEAREST(wide) __HEDDLE_FROM_BITS(__heddle::narrow_rn(__HEDDLE_FORMAT(), wide))

// The result of an instruction on the scalars or the pairs a, b and c.
#define __HEDDLE_OPERANDS_1(kind) " %0, %1;", kind(__heddle::bits(a))
#define __HEDDLE_OPERANDS_2(kind) " %0, %1, %2;", kind(__heddle::bits(a)), kind(__heddle::bits(b))
#define __HEDDLE_OPERANDS_3(kind) \
  " %0, %1, %2, %3;", kind(__heddle::bits(a)), kind(__heddle::bits(b)), kind(__heddle::bits(c))
#define __HEDDLE_EXPAND_PTX(...) __HEDDLE_PTX(__VA_ARGS__)
#define __HEDDLE_ON_SCALARS(arity, opcode) \
  __HEDDLE_FROM_BITS(                      \
      __HEDDLE_EXPAND_PTX(unsigned short, "h", opcode "." __HEDDLE_PTX_TYPE __HEDDLE_OPERANDS_##arity("h")))
#define __HEDDLE_ON_PAIRS(arity, opcode) \
  __heddle::bit_cast<__HEDDLE_PAIR>(     \
      __HEDDLE_EXPAND_PTX(unsigned, "r", opcode "." __HEDDLE_PTX_TYPE "x2" __HEDDLE_OPERANDS_##arity("r")))

#define __HEDDLE_PARAMETERS_1(Value) Value a
#define __HEDDLE_PARAMETERS_2(Value) Value a, Value b
#define __HEDDLE_PARAMETERS_3(Value) Value a, Value b, Value c
#define __HEDDLE_BY_ELEMENT_1(function) __HEDDLE_PAIR(function(a.x), function(a.y))
#define __HEDDLE_BY_ELEMENT_2(function) __HEDDLE_PAIR(function(a.x, b.x), function(a.y, b.y))
#define __HEDDLE_BY_ELEMENT_3(function) __HEDDLE_PAIR(function(a.x, b.x, c.x), function(a.y, b.y, c.y))
