// Hopper's `wgmma`. The last thread of the warpgroup to come works out the whole product.
//
// Floats are summed as the card sums them. Products are exact, and a product's exponent is the sum of its
// factors'. They and the old sum are cut off a fixed number of bits below the greatest exponent, and added
// exactly.
#include <algorithm>

#include "cpu/elements.h"
#include "cpu/worker.h"
#include "entry_points.h"

namespace heddle::cpu {
namespace {

constexpr unsigned rows = 64, depth_bytes = 32;
constexpr unsigned strip = 8;  // columns at a time

// A factor in shared memory, by its descriptor (PTX ISA, "Shared Memory Matrix Layout").
class SharedMatrix {
 public:
  SharedMatrix(const Block& block, uint64_t descriptor, bool is_transposed)
      : block_(block),
        start_(field(descriptor)),
        leading_(field(descriptor >> 16)),
        stride_(field(descriptor >> 32)),
        first_line_(descriptor >> 49 & 7),
        span_(descriptor >> 62 ? 256 >> (descriptor >> 62) : chunk_bytes),
        is_transposed_(is_transposed) {}

  // Copies out eight rows of A, or eight columns of B, each with `k` running along it.
  void read(unsigned first, unsigned char (*lines)[depth_bytes]) const {
    const bool is_swizzled = span_ > chunk_bytes;
    if (!is_transposed_) {
      for (unsigned line = 0; line < 8; line++) {
        const unsigned at = first / 8 * stride_ + line * span_;
        memcpy(lines[line], chunk(at), chunk_bytes);
        memcpy(lines[line] + chunk_bytes, chunk(at + (is_swizzled ? chunk_bytes : leading_)), chunk_bytes);
      }
      return;
    }
    // Only elements of two bytes can be transposed.
    const unsigned across = is_swizzled ? leading_ : stride_, down = is_swizzled ? stride_ : leading_;
    for (unsigned k = 0; k < depth_bytes / 2; k++) {
      const char* const from =
          chunk(2 * first / span_ * across + 2 * first % span_ + k / 8 * down + k % 8 * span_);
      for (unsigned line = 0; line < 8; line++) memcpy(lines[line] + 2 * k, from + 2 * line, 2);
    }
  }

 private:
  static unsigned field(uint64_t bits) { return (bits & 0x3fff) * chunk_bytes; }

  const char* chunk(unsigned offset) const {
    const uintptr_t address = swizzled(start_ + offset, span_, first_line_);
    if (address + chunk_bytes > block_.shared_bytes)
      block_.owner.abandon(cudaErrorIllegalAddress, "ran wgmma on a matrix that overruns its shared memory");
    return block_.shared + address;
  }

  const Block& block_;
  const unsigned start_, leading_, stride_, first_line_, span_;
  const bool is_transposed_;
};

// Eight rows of A, or eight columns of B, as [k][line].
struct Strip {
  // Zeros never set the scale of a sum, and what is not finite always does.
  static constexpr int of_zero = -1000, not_finite = 4000;

  void unpack(const unsigned char (*lines)[depth_bytes], HeddleElement type, bool negated) {
    const Format format = format_of(type);
    for (unsigned k = 0; k < depth_bytes / format.bytes; k++) {
      for (unsigned line = 0; line < strip; line++) {
        uint32_t bits = 0;
        for (unsigned i = 0; i < format.bytes; i++)
          bits |= uint32_t(lines[line][k * format.bytes + i]) << 8 * i;
        const Decoded number = !format.exponent_bits
                                   ? Decoded{format.is_signed ? double(int8_t(bits)) : bits, 0}
                                   : decode(type == HEDDLE_TF32 ? bits >> 13 << 13 : bits, type);
        values[k][line] = negated ? -number.value : number.value;
        exponents[k][line] = weight(number);
      }
    }
  }

  static int16_t weight(Decoded number) {
    return number.value == 0 ? of_zero : isfinite(number.value) ? number.exponent : not_finite;
  }

  double values[depth_bytes][strip];
  int16_t exponents[depth_bytes][strip];
};

class Product {
 public:
  Product(HeddleElement sum_type, HeddleElement factor_type, uint32_t flags)
      : sum_type_(sum_type), depth_(depth_bytes / format_of(factor_type).bytes), flags_(flags) {}

  // Adds one row of `a` times `b` to eight sums.
  void accumulate(uint32_t* registers, const Strip& a, unsigned row, const Strip& b) const {
    uint32_t sums[strip] = {};
    for (unsigned n = 0; n < strip && flags_ & HEDDLE_ACCUMULATE; n++)
      sums[n] = sum_type_ == HEDDLE_F16 ? registers[n & ~1] >> n % 2 * 16 & 0xffff : registers[n];
    if (sum_type_ == HEDDLE_S32) add_integers(sums, a, row, b);
    if (sum_type_ == HEDDLE_F32) add_floats<HEDDLE_F32>(sums, a, row, b);
    if (sum_type_ == HEDDLE_F16) {
      add_floats<HEDDLE_F16>(sums, a, row, b);
      for (unsigned n = 0; n < strip; n += 2) sums[n] |= sums[n + 1] << 16;
    }
    memcpy(registers, sums, sizeof sums);
  }

 private:
  double plain_sum(double total, const Strip& a, unsigned row, const Strip& b, unsigned n) const {
    for (unsigned k = 0; k < depth_; k++) total += a.values[k][row] * b.values[k][n];
    return total;
  }

  void add_integers(uint32_t* sums, const Strip& a, unsigned row, const Strip& b) const {
    for (unsigned n = 0; n < strip; n++) {
      const int64_t total = plain_sum(int32_t(sums[n]), a, row, b, n);
      sums[n] = flags_ & HEDDLE_SATURATE ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
    }
  }

  template <HeddleElement type>
  void add_floats(uint32_t* sums, const Strip& a, unsigned row, const Strip& b) const {
    using Exponents = int16_t __attribute__((vector_size(2 * strip)));
    using Doubles = double __attribute__((vector_size(8 * strip)));
    using Integers = int32_t __attribute__((vector_size(4 * strip)));
    constexpr int least_exponent = -300, greatest_exponent = 300;
    const bool is_narrow = depth_ == depth_bytes;  // of 8-bit floats
    const int kept_bits = is_narrow ? 13 : 25;

    Doubles old, scale;
    Exponents top, exponents;
    for (unsigned n = 0; n < strip; n++) {
      const Decoded number = decode(sums[n], type);
      old[n] = number.value;
      top[n] = Strip::weight(number);
    }
    for (unsigned k = 0; k < depth_; k++) {
      memcpy(&exponents, b.exponents[k], sizeof exponents);
      exponents += a.exponents[k][row];
      top = exponents > top ? exponents : top;
    }
    for (unsigned n = 0; n < strip; n++)
      scale[n] = power_of_two(kept_bits - std::clamp<int>(top[n], least_exponent, greatest_exponent));

    Doubles total = __builtin_convertvector(__builtin_convertvector(old * scale, Integers), Doubles), factors;
    for (unsigned k = 0; k < depth_; k++) {
      memcpy(&factors, b.values[k], sizeof factors);
      total += __builtin_convertvector(__builtin_convertvector(factors * a.values[k][row] * scale, Integers),
                                       Doubles);
    }
    total /= scale;
    for (unsigned n = 0; n < strip; n++) {
      const double sum = top[n] > greatest_exponent ? plain_sum(old[n], a, row, b, n) : total[n];
      sums[n] = encode(sum, type, type == HEDDLE_F16);
      if (type == HEDDLE_F32 && is_narrow && !isnan(sum)) sums[n] &= ~0u << (23 - kept_bits);
      if (sums[n] == format_of(type).sign()) sums[n] = 0;  // What underflows loses its sign.
    }
  }

  const HeddleElement sum_type_;
  const unsigned depth_;
  const uint32_t flags_;
};

}  // namespace
}  // namespace heddle::cpu

namespace heddle {

void api::__heddle_fiber_warpgroup_mma(const HeddleThread* thread, HeddleWarpgroupTile* tile, uint64_t a,
                                       uint64_t b, uint32_t columns, HeddleElement sum_type,
                                       HeddleElement a_type, HeddleElement b_type, uint32_t flags) {
  using namespace cpu;
  Block& block = Block::of(thread);
  const auto multiply = [&]() __attribute__((noinline)) {  // so that the other threads' frames stay small
    const SharedMatrix shared_a(block, a, flags & HEDDLE_TRANSPOSE_A),
        shared_b(block, b, flags & HEDDLE_TRANSPOSE_B);
    const Product product(sum_type, a_type, flags);
    Strip of_a[rows / strip], of_b;
    for (unsigned row = 0; row < rows; row += strip) {
      if (!(flags & HEDDLE_A_IN_REGISTERS)) shared_a.read(row, tile->a + row);
      of_a[row / strip].unpack(tile->a + row, a_type, flags & HEDDLE_NEGATE);
    }
    for (unsigned column = 0; column < columns; column += strip) {
      unsigned char lines[strip][depth_bytes];
      shared_b.read(column, lines);
      of_b.unpack(lines, b_type, false);
      for (unsigned row = 0; row < rows; row++)
        product.accumulate(&tile->sums[row][column], of_a[row / strip], row % strip, of_b);
    }
  };
  if (block.fibers().completes_warpgroup()) multiply();
  block.fibers().wait_for_warpgroup();
}

}  // namespace heddle
