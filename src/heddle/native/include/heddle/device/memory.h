// Loads and stores with cache hints, and the tests and conversions of address spaces.
#pragma once

namespace __heddle {

typedef int FourWords __attribute__((__ext_vector_type__(4)));

// The widest unit of memory that a value can be moved in.
template <class Value, int Bytes = (alignof(Value) < 16 ? alignof(Value) : 16)>
using Unit = typename Choose<
    (Bytes < 4), typename Choose<Bytes == 1, unsigned char, short>::Type,
    typename Choose<Bytes == 4, int, typename Choose<Bytes == 8, long long, FourWords>::Type>::Type>::Type;

template <class Value>
struct Units {
  Unit<Value> items[sizeof(Value) / sizeof(Unit<Value>)];
};

template <class Hint, class Value>
__HEDDLE_DEVICE Value load_with(const Value* address) {
  Units<Value> units;
#pragma unroll
  for (unsigned i = 0; i < sizeof(Value) / sizeof(Unit<Value>); i++)
    units.items[i] = Hint::load((const Unit<Value>*)address + i);
  return __builtin_bit_cast(Value, units);
}

template <class Hint, class Value>
__HEDDLE_DEVICE void store_with(Value* address, Value value) {
  auto units = __builtin_bit_cast(Units<Value>, value);
#pragma unroll
  for (unsigned i = 0; i < sizeof(Value) / sizeof(Unit<Value>); i++)
    Hint::store((Unit<Value>*)address + i, units.items[i]);
}

struct ReadOnly {
  static __HEDDLE_DEVICE unsigned char load(const unsigned char* unit) { return __nvvm_ldg_uc(unit); }
  static __HEDDLE_DEVICE short load(const short* unit) { return __nvvm_ldg_s(unit); }
  static __HEDDLE_DEVICE int load(const int* unit) { return __nvvm_ldg_i(unit); }
  static __HEDDLE_DEVICE long long load(const long long* unit) { return __nvvm_ldg_ll(unit); }
  static __HEDDLE_DEVICE FourWords load(const FourWords* unit) { return __nvvm_ldg_i4(unit); }
};

}  // namespace __heddle

template <class Value>
__HEDDLE_DEVICE Value __ldg(const Value* address) __HEDDLE_PREFERRED {
  return __heddle::load_with<__heddle::ReadOnly>(address);
}

// X(hint, unit, register, constraint, PTX type). PTX has no register of one byte.
#define __HEDDLE_SCALAR_UNITS(X, hint)     \
  X(hint, unsigned char, short, "h", "u8") \
  X(hint, short, short, "h", "b16")        \
  X(hint, int, int, "r", "b32")            \
  X(hint, long long, long long, "l", "b64")

#define __HEDDLE_LOAD_UNIT(hint, Bits, Register, constraint, type)                                    \
  static __HEDDLE_DEVICE Bits load(const Bits* unit) {                                                \
    Register bits;                                                                                    \
    [[clang::noconvergent]] asm volatile("ld.global." #hint "." type                                  \
                                         " %0, [%1];" : "=" constraint(bits) : "l"(unit) : "memory"); \
    return bits;                                                                                      \
  }
#define __HEDDLE_LOAD(hint)                                                                                \
  namespace __heddle {                                                                                     \
  struct Load_##hint {                                                                                     \
    __HEDDLE_SCALAR_UNITS(__HEDDLE_LOAD_UNIT, hint)                                                        \
    static __HEDDLE_DEVICE FourWords load(const FourWords* unit) {                                         \
      int x, y, z, w;                                                                                      \
      [[clang::noconvergent]] asm volatile("ld.global." #hint ".v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(x), \
                                           "=r"(y), "=r"(z), "=r"(w) : "l"(unit) : "memory");              \
      return FourWords{x, y, z, w};                                                                        \
    }                                                                                                      \
  };                                                                                                       \
  }                                                                                                        \
  template <class Value>                                                                                   \
  __HEDDLE_DEVICE Value __ld##hint(const Value* address) __HEDDLE_PREFERRED {                              \
    return __heddle::load_with<__heddle::Load_##hint>(address);                                            \
  }
__HEDDLE_LOAD(ca)
__HEDDLE_LOAD(cg)
__HEDDLE_LOAD(cs)
__HEDDLE_LOAD(cv)
__HEDDLE_LOAD(lu)
#undef __HEDDLE_LOAD
#undef __HEDDLE_LOAD_UNIT

#define __HEDDLE_STORE_UNIT(hint, Bits, Register, constraint, type)                              \
  static __HEDDLE_DEVICE void store(Bits* unit, Register bits) {                                 \
    [[clang::noconvergent]] asm volatile("st.global." #hint "." type " [%0], %1;" : : "l"(unit), \
                                         constraint(bits) : "memory");                           \
  }
#define __HEDDLE_STORE(hint)                                                                               \
  namespace __heddle {                                                                                     \
  struct Store_##hint {                                                                                    \
    __HEDDLE_SCALAR_UNITS(__HEDDLE_STORE_UNIT, hint)                                                       \
    static __HEDDLE_DEVICE void store(FourWords* unit, FourWords bits) {                                   \
      [[clang::noconvergent]] asm volatile("st.global." #hint                                              \
                                           ".v4.b32 [%0], {%1, %2, %3, %4};" : : "l"(unit),                \
                                           "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w) : "memory"); \
    }                                                                                                      \
  };                                                                                                       \
  }                                                                                                        \
  template <class Value>                                                                                   \
  __HEDDLE_DEVICE void __st##hint(Value* address, __heddle::Exactly<Value> value) __HEDDLE_PREFERRED {     \
    __heddle::store_with<__heddle::Store_##hint>(address, value);                                          \
  }
__HEDDLE_STORE(wb)
__HEDDLE_STORE(cg)
__HEDDLE_STORE(cs)
__HEDDLE_STORE(wt)
#undef __HEDDLE_STORE
#undef __HEDDLE_STORE_UNIT
#undef __HEDDLE_SCALAR_UNITS

#define __HEDDLE_ADDRESS_SPACE(Name, name, nvvm_name, number)                                               \
  __HEDDLE_DEVICE unsigned __is##Name(const void* pointer) { return __nvvm_isspacep_##nvvm_name(pointer); } \
  __HEDDLE_DEVICE __SIZE_TYPE__ __cvta_generic_to_##name(const void* pointer) {                             \
    return (__SIZE_TYPE__)(const __attribute__((__address_space__(number))) void*)pointer;                  \
  }                                                                                                         \
  __HEDDLE_DEVICE void* __cvta_##name##_to_generic(__SIZE_TYPE__ address) {                                 \
    return (void*)(__attribute__((__address_space__(number))) void*)address;                                \
  }
__HEDDLE_ADDRESS_SPACE(Global, global, global, 1)
__HEDDLE_ADDRESS_SPACE(Shared, shared, shared, 3)
__HEDDLE_ADDRESS_SPACE(Constant, constant, const, 4)
__HEDDLE_ADDRESS_SPACE(Local, local, local, 5)
#undef __HEDDLE_ADDRESS_SPACE
