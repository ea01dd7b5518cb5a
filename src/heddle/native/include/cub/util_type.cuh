#pragma once

#include <cfloat>
#include <cstdint>
#include <iterator>
#include <limits>
#include <type_traits>
#include <utility>

#include "../cuda_bf16.h"
#include "../cuda_fp16.h"
#include "config.cuh"

namespace cub {

struct NullType {};

template <int Number>
struct Int2Type {
  enum { VALUE = Number };
};

// Rounded up.
template <int Number>
struct Log2 {
  enum { VALUE = Number <= 1 ? 0 : 32 - __builtin_clz(Number - 1) };
};

template <int Number>
struct PowerOfTwo {
  enum { VALUE = (Number & (Number - 1)) == 0 };
};

template <class Numerator, class Denominator>
__HEDDLE_CUB_ANYWHERE constexpr Numerator DivideAndRoundUp(Numerator n, Denominator d) {
  return Numerator(n / d + (n % d != 0));
}

// Room for a T that runs no constructor, as shared memory requires.
template <class T>
struct Uninitialized {
  __HEDDLE_CUB_ANYWHERE T& Alias() { return *reinterpret_cast<T*>(storage); }

  alignas(T) unsigned char storage[sizeof(T)];
};

template <class KeyT, class ValueT>
struct KeyValuePair {
  using Key = KeyT;
  using Value = ValueT;

  KeyValuePair() = default;
  __HEDDLE_CUB_ANYWHERE KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
  __HEDDLE_CUB_ANYWHERE bool operator!=(const KeyValuePair& other) const {
    return key != other.key || value != other.value;
  }

  Key key;
  Value value;
};

template <class T>
struct DoubleBuffer {
  __HEDDLE_CUB_ANYWHERE DoubleBuffer(T* current = nullptr, T* alternate = nullptr)
      : d_buffers{current, alternate}, selector(0) {}
  __HEDDLE_CUB_ANYWHERE T* Current() { return d_buffers[selector]; }
  __HEDDLE_CUB_ANYWHERE T* Alternate() { return d_buffers[selector ^ 1]; }

  T* d_buffers[2];
  int selector;
};

enum Category { NOT_A_NUMBER, SIGNED_INTEGER, UNSIGNED_INTEGER, FLOATING_POINT };

namespace detail {

template <bool Condition, class Yes, class No>
using Either = typename std::conditional<Condition, Yes, No>::type;

template <class Iterator>
using ValueOf = typename std::iterator_traits<Iterator>::value_type;

// An output iterator need not have a type of value.
template <class Iterator, class Otherwise>
using ValueOr = Either<std::is_void<ValueOf<Iterator>>::value, Otherwise, ValueOf<Iterator>>;

template <size_t Bytes>
using Unsigned =
    Either<Bytes == 1, unsigned char,
           Either<Bytes == 2, unsigned short,
                  Either<Bytes == 4, unsigned, Either<Bytes == 8, unsigned long long, __uint128_t>>>>;

// Twiddled bits compare, as unsigned integers, in the order of the numbers. `Greatest` is the bits of the
// largest.
template <class T, Category Kind, Unsigned<sizeof(T)> Greatest>
struct NumberTraits {
  using UnsignedBits = Unsigned<sizeof(T)>;

  static constexpr Category CATEGORY = Kind;
  static constexpr bool PRIMITIVE = true, NULL_TYPE = false;
  static constexpr UnsignedBits HIGH_BIT = UnsignedBits(1) << (8 * sizeof(T) - 1), MAX_KEY = Greatest;

  static __HEDDLE_CUB_ANYWHERE UnsignedBits TwiddleIn(UnsignedBits bits) {
    return bits ^ flips(bits & HIGH_BIT);
  }
  static __HEDDLE_CUB_ANYWHERE UnsignedBits TwiddleOut(UnsignedBits bits) {
    return bits ^ flips(~bits & HIGH_BIT);
  }
  static __HEDDLE_CUB_ANYWHERE T Max() { return from_bits(Greatest); }
  static __HEDDLE_CUB_ANYWHERE T Lowest() {
    return from_bits(Kind == FLOATING_POINT ? Greatest | HIGH_BIT : Kind == SIGNED_INTEGER ? HIGH_BIT : 0);
  }

 private:
  static __HEDDLE_CUB_ANYWHERE UnsignedBits flips(bool is_negative) {
    return Kind == UNSIGNED_INTEGER                ? 0
           : Kind == FLOATING_POINT && is_negative ? ~UnsignedBits(0)
                                                   : +HIGH_BIT;
  }
  static __HEDDLE_CUB_ANYWHERE T from_bits(UnsignedBits bits) {
    T number;
    __builtin_memcpy(static_cast<void*>(&number), &bits, sizeof number);
    return number;
  }
};

template <class T, bool = std::is_integral<T>::value>
struct IntegerTraits {
  static constexpr Category CATEGORY = NOT_A_NUMBER;
  static constexpr bool PRIMITIVE = false, NULL_TYPE = std::is_same<T, NullType>::value;
};
template <class T>
struct IntegerTraits<T, true> : NumberTraits<T, std::is_signed<T>::value ? SIGNED_INTEGER : UNSIGNED_INTEGER,
                                             std::numeric_limits<T>::max()> {};

}  // namespace detail

template <class T>
struct NumericTraits : detail::IntegerTraits<T> {};
template <>
struct NumericTraits<__half> : detail::NumberTraits<__half, FLOATING_POINT, 0x7bff> {};
template <>
struct NumericTraits<__nv_bfloat16> : detail::NumberTraits<__nv_bfloat16, FLOATING_POINT, 0x7f7f> {};
template <>
struct NumericTraits<float> : detail::NumberTraits<float, FLOATING_POINT, 0x7f7fffff> {};
template <>
struct NumericTraits<double> : detail::NumberTraits<double, FLOATING_POINT, 0x7fefffffffffffff> {};

template <class T>
struct Traits : NumericTraits<typename std::remove_cv<T>::type> {};

template <class T>
struct FpLimits : Traits<T> {};

}  // namespace cub
