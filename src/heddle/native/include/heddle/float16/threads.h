// Shuffles and atomics. The loads and stores with cache hints take any type already. A part of format.h.

#define __HEDDLE_SHUFFLE(name, Value, Bits, Lane)                                                    \
  __HEDDLE_DEVICE Value name##_sync(unsigned mask, Value value, Lane lane, int segment = warpSize) { \
    return __heddle::bit_cast<Value>(                                                                \
        static_cast<Bits>(name##_sync(mask, unsigned(__heddle::bits(value)), lane, segment)));       \
  }                                                                                                  \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value value, Lane lane, int segment = warpSize) {  \
    return name##_sync(__activemask(), value, lane, segment);                                        \
  }

#define __HEDDLE_ATOMIC_ADD(Value, Bits, two, type, constraint, if_native)                  \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value atomicAdd(Value* address, Value value) {       \
    Bits seen;                                                                              \
    if_native(({                                                                            \
                asm volatile("atom.add.noftz." type " %0, [%1], %2;"                        \
                             : "=" constraint(seen)                                         \
                             : "l"(address), constraint(__heddle::bits(value))              \
                             : "memory");                                                   \
              }),                                                                           \
              ({                                                                            \
                Bits expected;                                                              \
                seen = *(Bits*)address;                                                     \
                do {                                                                        \
                  expected = seen;                                                          \
                  Value sum = __hadd##two##_rn(__heddle::bit_cast<Value>(expected), value); \
                  seen = atomicCAS((Bits*)address, expected, __heddle::bits(sum));          \
                } while (seen != expected);                                                 \
              }));                                                                          \
    return __heddle::bit_cast<Value>(seen);                                                 \
  }

#define __HEDDLE_BETWEEN_THREADS(Value, Bits, ...)     \
  __HEDDLE_SHUFFLE(__shfl, Value, Bits, int)           \
  __HEDDLE_SHUFFLE(__shfl_up, Value, Bits, unsigned)   \
  __HEDDLE_SHUFFLE(__shfl_down, Value, Bits, unsigned) \
  __HEDDLE_SHUFFLE(__shfl_xor, Value, Bits, int)       \
  __HEDDLE_ATOMIC_ADD(Value, Bits, __VA_ARGS__)
__HEDDLE_BETWEEN_THREADS(__HEDDLE_SCALAR, unsigned short, , __HEDDLE_PTX_TYPE, "h", __HEDDLE_IF_ATOMIC)
__HEDDLE_BETWEEN_THREADS(__HEDDLE_PAIR, unsigned, 2, __HEDDLE_PTX_TYPE "x2", "r", __HEDDLE_IF_ATOMIC_PAIR)

#undef __HEDDLE_BETWEEN_THREADS
#undef __HEDDLE_ATOMIC_ADD
#undef __HEDDLE_SHUFFLE
