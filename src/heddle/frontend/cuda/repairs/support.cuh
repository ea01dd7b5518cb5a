// What repaired code calls. Only a pass that needed a repair includes this, perhaps ahead of the prelude.
#pragma once
#pragma clang system_header

// A union constructs none of its members. The reference is a constant, so a lambda does not copy through it.
#define __HEDDLE_TYPE_OF(name) __heddle_type_of_##name
#define __HEDDLE_UNCONSTRUCTED(name)                          \
  union __heddle_room_for_##name {                            \
    __HEDDLE_TYPE_OF(name) object;                            \
    __host__ __device__ __heddle_room_for_##name() {}         \
    __host__ __device__ ~__heddle_room_for_##name() {}        \
  };                                                          \
  static __shared__ __heddle_room_for_##name __heddle_##name; \
  static constexpr auto& name = __heddle_##name.object

// clang takes this form as a constant expression if it can fold it in any way.
#define __HEDDLE_FOLDED(...) (__builtin_constant_p(__VA_ARGS__) ? (__VA_ARGS__) : (__VA_ARGS__))

#define __HEDDLE_BOTH_SIDES __attribute__((host, device, always_inline, nodebug)) inline

namespace __heddle {

template <class Result>
__attribute__((__noreturn__)) __HEDDLE_BOTH_SIDES Result wrong_side() {
#ifdef __CUDA_ARCH__
  __builtin_printf("heddle: device code called a __host__ function\n");
#else
  __builtin_printf("heddle: host code called a __device__ function\n");
#endif
  __builtin_trap();
}

// Gives an array of variable length its initial values.
template <class Element>
decltype(nullptr) fill(Element* array, __SIZE_TYPE__ bytes) {
  for (__SIZE_TYPE__ i = 0; i < bytes / sizeof(Element); i++) array[i] = Element();
  return nullptr;
}
template <class Element, __SIZE_TYPE__ Count>
decltype(nullptr) fill(Element* array, __SIZE_TYPE__ bytes, const __remove_cv(Element) (&values)[Count]) {
  for (__SIZE_TYPE__ i = 0; i < bytes / sizeof(Element); i++) array[i] = i < Count ? values[i] : Element();
  return nullptr;
}

// A pointer to void that counts in bytes. `Held` is a reference if the operand can be assigned to.
template <class Held>
struct InBytes {
  using Pointer = __remove_cvref(Held);
  using Distance = __PTRDIFF_TYPE__;
  Held pointer;

  __HEDDLE_BOTH_SIDES Pointer operator+(Distance bytes) const { return (char*)pointer + bytes; }
  __HEDDLE_BOTH_SIDES Pointer operator-(Distance bytes) const { return (char*)pointer - bytes; }
  __HEDDLE_BOTH_SIDES friend Pointer operator+(Distance bytes, InBytes base) { return base + bytes; }
  __HEDDLE_BOTH_SIDES Held operator+=(Distance bytes) { return pointer = *this + bytes; }
  __HEDDLE_BOTH_SIDES Held operator-=(Distance bytes) { return pointer = *this - bytes; }
};

// In a template the operand may be any other type as well, which passes through.
template <class Operand, bool = __is_void(__remove_pointer(__remove_cvref(Operand)))>
struct Counted {
  using Type = Operand;
};
template <class Operand>
struct Counted<Operand, true> {
  using Type = InBytes<Operand>;
};

}  // namespace __heddle

template <class Operand>
__HEDDLE_BOTH_SIDES typename __heddle::Counted<Operand>::Type __heddle_in_bytes(Operand&& operand) {
  return {operand};
}

// threadIdx and its kin as nvcc types them. A variable of the user's that has such a name passes through.
template <class Variable, class Value = typename Variable::__Value>
__attribute__((device, always_inline, nodebug)) inline Value __heddle_coordinates(const Variable& variable) {
  return variable.operator Value();
}
template <class Other, class... Loses>
__HEDDLE_BOTH_SIDES Other&& __heddle_coordinates(Other&& other, Loses...) {
  return static_cast<Other&&>(other);
}

#undef __HEDDLE_BOTH_SIDES
