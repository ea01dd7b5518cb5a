#include "recovery/comparison.h"

#include <math.h>
#include <string.h>

#include "recovery/guards.h"

namespace heddle {
namespace {

enum Format : uint32_t { bits, steps, f16, bf16, f32, f64 };

template <class T, class From>
T reinterpreted(From from) {
  T to;
  memcpy(&to, &from, sizeof to);
  return to;
}

double number_at(const RecoveryImage& image, const char* element) {
  uint64_t word = 0;
  memcpy(&word, element, image.element_bytes);
  switch (image.format) {
    case f16: {
      const int exponent = word >> 10 & 31, fraction = word & 1023;
      const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                          : exponent     ? (fraction + 1024) * double(1ll << exponent) / (1 << 25)
                                         : fraction / double(1 << 24);
      return word >> 15 ? -size : size;
    }
    case bf16:
      return reinterpreted<float>(uint32_t(word << 16));
    case f32:
      return reinterpreted<float>(uint32_t(word));
    case f64:
      return reinterpreted<double>(word);
    default:
      const int unused = 64 - 8 * image.element_bytes;
      return int64_t(word << unused) >> unused;
  }
}

}  // namespace

Comparison compare_outputs(const RecoveryImage& image, const int64_t* arguments, const char* exact,
                           const char* recovered) {
  const auto for_each_element = [&](auto visit) {
    for (int64_t batch = 0; batch < arguments[gemm_batches]; batch++) {
      for (int64_t row = 0; row < arguments[gemm_rows]; row++) {
        for (int64_t column = 0; column < arguments[gemm_columns]; column++) {
          const size_t at = (batch * arguments[gemm_batch_pitch] + row * arguments[gemm_pitch] + column) *
                            image.element_bytes;
          visit(Comparison{1, batch, row, column, number_at(image, exact + at),
                           number_at(image, recovered + at)},
                !memcmp(exact + at, recovered + at, image.element_bytes));
        }
      }
    }
  };
  double largest = 0;
  for_each_element([&](const Comparison& element, bool) {
    if (isfinite(element.exact) && fabs(element.exact) > largest) largest = fabs(element.exact);
  });
  const double tolerance = image.format == bits    ? -1
                           : image.format == steps ? 1
                                                   : largest / double(1ull << image.precision % 64);

  Comparison result;
  for_each_element([&](const Comparison& element, bool is_identical) {
    const bool agree = is_identical || (isnan(element.exact) && isnan(element.recovered)) ||
                       fabs(element.exact - element.recovered) <= tolerance;
    if (!agree && !result.differences++) result = element;
  });
  return result;
}

}  // namespace heddle
