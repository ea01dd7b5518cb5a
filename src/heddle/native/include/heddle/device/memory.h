// Loads and stores with cache hints, and the tests and conversions of address spaces.
#pragma once

namespace __heddle {

// The widest unit of memory that a value of this alignment can be moved in.
template <int Alignment>
struct Unit;

#define __HEDDLE_UNIT(alignment, Bits, suffix)                                                              \
  template <>                                                                                               \
  struct Unit<alignment> {                                                                                  \
    typedef Bits Plain;                                                                                     \
    typedef Bits __attribute__((may_alias)) Type;                                                           \
    static __HEDDLE_DEVICE Plain load_read_only(const void* address) {                                      \
      return __nvvm_ldg_##suffix((const Plain*)address);                                                    \
    }                                                                                                       \
    static __HEDDLE_DEVICE Plain load_fresh(const void* address) { return *(const volatile Type*)address; } \
  };
typedef int FourWords __attribute__((ext_vector_type(4)));
__HEDDLE_UNIT(1, unsigned char, uc)
__HEDDLE_UNIT(2, short, s)
__HEDDLE_UNIT(4, int, i)
__HEDDLE_UNIT(8, long long, ll)
__HEDDLE_UNIT(16, FourWords, i4)
#undef __HEDDLE_UNIT

template <class Value, bool ReadOnly>
__HEDDLE_DEVICE Value load_units(const Value* address) {
  using Access = Unit<(alignof(Value) < 16 ? alignof(Value) : 16)>;
  using Bits = typename Access::Plain;
  Bits units[sizeof(Value) / sizeof(Bits)];
#pragma unroll
  for (unsigned i = 0; i < sizeof(Value) / sizeof(Bits); i++) {
    const Bits* unit = (const Bits*)address + i;
    units[i] = ReadOnly ? Access::load_read_only(unit) : Access::load_fresh(unit);
  }
  return __builtin_bit_cast(Value, units);
}

}  // namespace __heddle

template <class Value>
__HEDDLE_DEVICE Value __ldg(const Value* address) {
  return __heddle::load_units<Value, true>(address);
}

// __ldcg and __ldcv bypass the L1 cache, and programs rely on that to see the writes of other blocks. The
// other hints only steer eviction, so they are ordinary accesses.
#define __HEDDLE_LOAD(name, ...)                     \
  template <class Value>                             \
  __HEDDLE_DEVICE Value name(const Value* address) { \
    return __VA_ARGS__;                              \
  }
__HEDDLE_LOAD(__ldcg, __heddle::load_units<Value, false>(address))
__HEDDLE_LOAD(__ldcv, __heddle::load_units<Value, false>(address))
__HEDDLE_LOAD(__ldca, *address)
__HEDDLE_LOAD(__ldcs, *address)
__HEDDLE_LOAD(__ldlu, *address)
#undef __HEDDLE_LOAD

#define __HEDDLE_STORE(name)                                                  \
  template <class Value>                                                      \
  __HEDDLE_DEVICE void name(Value* address, __heddle::Exactly<Value> value) { \
    *address = value;                                                         \
  }
__HEDDLE_STORE(__stwb)
__HEDDLE_STORE(__stcg)
__HEDDLE_STORE(__stcs)
__HEDDLE_STORE(__stwt)
#undef __HEDDLE_STORE

#define __HEDDLE_ADDRESS_SPACE(Name, name, nvvm_name, number)                                               \
  __HEDDLE_DEVICE unsigned __is##Name(const void* pointer) { return __nvvm_isspacep_##nvvm_name(pointer); } \
  __HEDDLE_DEVICE __SIZE_TYPE__ __cvta_generic_to_##name(const void* pointer) {                             \
    return (__SIZE_TYPE__)(const __attribute__((address_space(number))) void*)pointer;                      \
  }                                                                                                         \
  __HEDDLE_DEVICE void* __cvta_##name##_to_generic(__SIZE_TYPE__ address) {                                 \
    return (void*)(__attribute__((address_space(number))) void*)address;                                    \
  }
__HEDDLE_ADDRESS_SPACE(Global, global, global, 1)
__HEDDLE_ADDRESS_SPACE(Shared, shared, shared, 3)
__HEDDLE_ADDRESS_SPACE(Constant, constant, const, 4)
__HEDDLE_ADDRESS_SPACE(Local, local, local, 5)
#undef __HEDDLE_ADDRESS_SPACE
