// Defines one 16-bit format. cuda_fp16.h and cuda_bf16.h each include this once, after defining:
//
//   __HEDDLE_FORMAT                its layout, from rounding.h
//   __HEDDLE_TYPE(suffix)          the names of its types
//   __HEDDLE_NAME(prefix, suffix)  the names of its conversions
//   __HEDDLE_OTHER                 the other format's type
//   __HEDDLE_PTX_TYPE              its name in PTX
//   __HEDDLE_IF_*                  the first architecture that has each kind of instruction for it
//   __HEDDLE_WITH_*                the parts that the program has not switched off
//
// An instruction is inline PTX, which a card runs as it is and the CPU back end vectorises. Where there is
// none, as on the host, portable code gives the same bits.

#include "rounding.h"
#include "spelling.h"

#include "types.h"
#include "conversions.h"
#include "comparisons.h"
#include "arithmetic.h"
#include "operators.h"
#ifdef __CUDACC__
#include "math.h"
#include "threads.h"
#endif

#undef __HEDDLE_FORMAT
#undef __HEDDLE_TYPE
#undef __HEDDLE_NAME
#undef __HEDDLE_OTHER
#undef __HEDDLE_PTX_TYPE
#undef __HEDDLE_IF_WIDENS
#undef __HEDDLE_IF_ROUNDS
#undef __HEDDLE_IF_DIRECTS
#undef __HEDDLE_IF_FUSES
#undef __HEDDLE_IF_ADDS
#undef __HEDDLE_IF_SATURATES
#undef __HEDDLE_IF_ESTIMATES
#undef __HEDDLE_IF_ATOMIC
#undef __HEDDLE_IF_ATOMIC_PAIR
#undef __HEDDLE_WITH_CONVERSIONS
#undef __HEDDLE_WITH_OPERATORS
#undef __HEDDLE_WITH_PAIR_OPERATORS
