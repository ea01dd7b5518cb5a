// Arithmetic and conversions with a chosen rounding mode agree with the host processor set to that mode.
#include <cfenv>

#include "harness.h"

// Volatile pins the operation between the two changes of mode.
template <class Value, class Operation>
auto in_mode(int mode, Operation operation) {
  return [=](Value x, Value y, Value z) {
    volatile Operands<Value> operands = {x, y, z};
    fesetround(mode);
    volatile auto result = operation(operands.x, operands.y, operands.z);
    fesetround(FE_TONEAREST);
    return result;
  };
}

// PTX's cvt saturates, and turns NaN into zero only from float to 32 bits.
template <class Integer, class Real>
Integer convert(Real x) {
  using Limits = std::numeric_limits<Integer>;
  if (x != x)
    return sizeof(Real) == 4 && sizeof(Integer) == 4 ? 0 : Integer(1ull << (8 * sizeof(Integer) - 1));
  long double whole = std::nearbyint(x);
  return whole <= Limits::min()                ? Limits::min()
         : whole >= (long double)Limits::max() ? Limits::max()
                                               : Integer(whole);
}

template <class Value>
std::vector<Operands<Value>> operands() {
  if constexpr (std::is_integral_v<Value>) {
    return integer_operands<Value>();
  } else {
    // Addends that nearly cancel the product, where the error of a fused operation is hardest to find.
    auto all = real_operands<Value>(-9, 9);
    for (size_t i = 0; i < all.size(); i += 5) all[i].z = -all[i].x * all[i].y;
    return all;
  }
}

#define CHECK_MODE(Value, name, arguments, mode, reference)                     \
  check_exact(#name, operands<Value>(), DEVICE_FUNCTION(Value, name arguments), \
              in_mode<Value>(mode, [](Value x, Value y, Value z) { return reference; }))
#define CHECK(Value, name, arguments, reference)                     \
  CHECK_MODE(Value, name##_rn, arguments, FE_TONEAREST, reference);  \
  CHECK_MODE(Value, name##_rz, arguments, FE_TOWARDZERO, reference); \
  CHECK_MODE(Value, name##_ru, arguments, FE_UPWARD, reference);     \
  CHECK_MODE(Value, name##_rd, arguments, FE_DOWNWARD, reference)

#define CHECK_ARITHMETIC(Real, prefix, fused)   \
  CHECK(Real, prefix##add, (x, y), x + y);      \
  CHECK(Real, prefix##sub, (x, y), x - y);      \
  CHECK(Real, prefix##mul, (x, y), x* y);       \
  CHECK(Real, prefix##div, (x, y), x / y);      \
  CHECK(Real, prefix##rcp, (x), 1 / x);         \
  CHECK(Real, prefix##sqrt, (x), std::sqrt(x)); \
  CHECK(Real, fused, (x, y, z), std::fma(x, y, z))

#define CHECK_CONVERSIONS(name, Integer)                    \
  CHECK(float, __float2##name, (x), convert<Integer>(x));   \
  CHECK(double, __double2##name, (x), convert<Integer>(x)); \
  CHECK(Integer, __##name##2float, (x), float(x))

int main() {
  CHECK_ARITHMETIC(float, __f, __fmaf);
  CHECK_ARITHMETIC(double, __d, __fma);
  CHECK_CONVERSIONS(int, int);
  CHECK_CONVERSIONS(uint, unsigned);
  CHECK_CONVERSIONS(ll, long long);
  CHECK_CONVERSIONS(ull, unsigned long long);
  CHECK(long long, __ll2double, (x), double(x));
  CHECK(unsigned long long, __ull2double, (x), x ? double(x) : 0);
  CHECK(double, __double2float, (x), float(x));
  CHECK_MODE(float, __frsqrt_rn, (x), FE_TONEAREST, float(1 / sqrtl(x)));
  CHECK_MODE(float, __saturatef, (x), FE_TONEAREST, x > 0 ? fminf(x, 1) : 0);

  // Were the product contracted into the sum, its rounding error would show.
  check_exact("no contraction", operands<float>(), DEVICE_FUNCTION(float, __fadd_rn(__fmul_rn(x, y), z)),
              [](float x, float y, float z) {
                volatile float product = x * y;
                return product + z;
              });
}
