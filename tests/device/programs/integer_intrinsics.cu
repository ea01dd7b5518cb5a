// Integer intrinsics agree with plain loops written from their documentation.
#include <algorithm>

#include "harness.h"

using Word = unsigned;
using Long = unsigned long long;
using std::clamp;

static int count_bits(Long x) { return x ? int(x & 1) + count_bits(x >> 1) : 0; }
static int bit_length(Long x) { return x ? 1 + bit_length(x >> 1) : 0; }
static Long reverse(Long x, int width) {
  return width ? (x & 1) << (width - 1) | reverse(x >> 1, width - 1) : 0;
}
static Long join(Word low, Word high) { return Long(high) << 32 | low; }

static long lane(Word word, int index, int width, bool is_signed) {
  long value = word >> index * width & ((1l << width) - 1);
  return is_signed && value >> (width - 1) ? value - (1l << width) : value;
}

static Word permute(Word x, Word y, Word selectors) {
  Word result = 0;
  for (int k = 0; k < 4; k++) result |= Word(join(x, y) >> 8 * (selectors >> 4 * k & 7) & 0xff) << 8 * k;
  return result;
}

static Word dot(Word x, Word y, Word sum, int width, int first_byte, bool is_signed) {
  for (int k = 0; k < 32 / width; k++)
    sum += lane(x, k, width, is_signed) * lane(y, first_byte + k, 8, is_signed);
  return sum;
}

static Word nth_set(Word mask, int base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : -1;
  std::vector<int> found;
  for (int k = base; k >= 0 && k < 32; k += offset > 0 ? 1 : -1) {
    if (mask >> k & 1) found.push_back(k);
  }
  return abs(offset) <= int(found.size()) ? found[abs(offset) - 1] : -1;
}

#define CHECK(Value, call, ...)                                                      \
  check_exact(#call, integer_operands<Value>(), DEVICE_FUNCTION(Value, Value(call)), \
              [](Value x, Value y, Value z) { return Value(__VA_ARGS__); })

// The reference is an expression in the lanes a, b and c, whose range is `lowest` to `highest`.
#define CHECK_LANES(call, width, is_signed, ...)                                                            \
  check_exact(#call, integer_operands<Word>(), DEVICE_FUNCTION(Word, Word(call)),                           \
              [](Word x, Word y, Word z) {                                                                  \
                [[maybe_unused]] long lowest = is_signed ? -(1l << (width - 1)) : 0,                        \
                                      highest = lowest + (1l << width) - 1;                                 \
                Word result = 0;                                                                            \
                for (int k = 0; k < 32 / width; k++) {                                                      \
                  [[maybe_unused]] long a = lane(x, k, width, is_signed), b = lane(y, k, width, is_signed), \
                                        c = lane(z, k, width, is_signed);                                   \
                  result |= lane(__VA_ARGS__, 0, width, false) << k * width;                                \
                }                                                                                           \
                return result;                                                                              \
              })

#define CHECK_PACKED(sign, count, width, is_signed)                                           \
  CHECK_LANES(__vadd##sign##s##count(x, y), width, is_signed, clamp(a + b, lowest, highest)); \
  CHECK_LANES(__vsub##sign##s##count(x, y), width, is_signed, clamp(a - b, lowest, highest)); \
  CHECK_LANES(__vabsdiff##sign##count(x, y), width, is_signed, labs(a - b));                  \
  CHECK_LANES(__vavg##sign##count(x, y), width, is_signed, lround((a + b) / 2.0));            \
  CHECK_LANES(__vmax##sign##count(x, y), width, is_signed, std::max(a, b));                   \
  CHECK_LANES(__vmin##sign##count(x, y), width, is_signed, std::min(a, b));                   \
  CHECK_LANES(__vcmplt##sign##count(x, y), width, is_signed, -(a < b));                       \
  CHECK_LANES(__vcmpgt##sign##count(x, y), width, is_signed, -(a > b));                       \
  CHECK_LANES(__vsetle##sign##count(x, y), width, is_signed, a <= b);                         \
  CHECK_LANES(__vsetge##sign##count(x, y), width, is_signed, a >= b)

#define CHECK_COUNT(count, width)                                           \
  CHECK_PACKED(s, count, width, true);                                      \
  CHECK_PACKED(u, count, width, false);                                     \
  CHECK_LANES(__vadd##count(x, y), width, false, a + b);                    \
  CHECK_LANES(__vsub##count(x, y), width, false, a - b);                    \
  CHECK_LANES(__vsetne##count(x, y), width, false, a != b);                 \
  CHECK_LANES(__vneg##count(x), width, true, -a);                           \
  CHECK_LANES(__vhaddu##count(x, y), width, false, (a + b) / 2);            \
  CHECK_LANES(__vcmpeq##count(x, y), width, false, -(a == b));              \
  CHECK_LANES(__vabs##count(x), width, true, labs(a));                      \
  CHECK_LANES(__vabsss##count(x), width, true, std::min(labs(a), highest)); \
  CHECK_LANES(__vnegss##count(x), width, true, std::min(-a, highest))

__device__ Word who_won(Word x, Word y) {
  bool high, low;
  __vibmax_s16x2(x, y, &high, &low);
  return high << 16 | low;
}

int main() {
  CHECK(Word, __popc(x), count_bits(x));
  CHECK(Long, __popcll(x), count_bits(x));
  CHECK(Word, __clz(x), 32 - bit_length(x));
  CHECK(Long, __clzll(x), 64 - bit_length(x));
  CHECK(Word, __ffs(x), bit_length(x & -x));
  CHECK(Long, __ffsll(x), bit_length(x & -x));
  CHECK(Word, __brev(x), reverse(x, 32));
  CHECK(Long, __brevll(x), reverse(x, 64));
  CHECK(Word, __fns(x, y % 32, int(z % 15) - 7), nth_set(x, y % 32, int(z % 15) - 7));
  CHECK(Word, __byte_perm(x, y, z), permute(x, y, z));
  CHECK(Word, __funnelshift_l(x, y, z), join(x, y) << z % 32 >> 32);
  CHECK(Word, __funnelshift_r(x, y, z), join(x, y) >> z % 32);
  CHECK(Word, __funnelshift_lc(x, y, z), join(x, y) << std::min(z, 32u) >> 32);
  CHECK(Word, __funnelshift_rc(x, y, z), join(x, y) >> std::min(z, 32u));
  CHECK(int, __mulhi(x, y), long(x) * y >> 32);
  CHECK(Word, __umulhi(x, y), Long(x) * y >> 32);
  CHECK(long, __mul64hi(x, y), __int128(x) * y >> 64);
  CHECK(Long, __umul64hi(x, y), (unsigned __int128)x * y >> 64);
  CHECK(int, __mul24(x, y), lane(x, 0, 24, true) * lane(y, 0, 24, true));
  CHECK(Word, __umul24(x, y), lane(x, 0, 24, false) * lane(y, 0, 24, false));
  CHECK(int, __sad(x, y, z), labs(long(x) - y) + z);
  CHECK(Word, __usad(x, y, z), labs(long(x) - y) + z);
  CHECK(int, __hadd(x, y), (long(x) + y) >> 1);
  CHECK(int, __rhadd(x, y), (long(x) + y + 1) >> 1);
  CHECK(Word, __uhadd(x, y), (long(x) + y) >> 1);
  CHECK(Word, __urhadd(x, y), (long(x) + y + 1) >> 1);
  CHECK(int, __dp4a(x, y, z), dot(x, y, z, 8, 0, true));
  CHECK(Word, __dp4a(x, y, z), dot(x, y, z, 8, 0, false));
  CHECK(int, __dp2a_hi(x, y, z), dot(x, y, z, 16, 2, true));
  CHECK(Word, __dp2a_lo(x, y, z), dot(x, y, z, 16, 0, false));
  CHECK(int, min(x, Word(y)), std::min<Word>(x, y));
  CHECK(int, abs(x), labs(x));

  CHECK_COUNT(2, 16);
  CHECK_COUNT(4, 8);
  CHECK(
      Word, __vsads2(x, y),
      labs(lane(x, 0, 16, true) - lane(y, 0, 16, true)) + labs(lane(x, 1, 16, true) - lane(y, 1, 16, true)));
  CHECK(Word, __vsadu4(x, 0), dot(x, 0x01010101, 0, 8, 0, false));
  CHECK_LANES(__vimax3_s32_relu(x, y, z), 32, true, std::max({a, b, c, 0l}));
  CHECK_LANES(__vimin3_u16x2(x, y, z), 16, false, std::min({a, b, c}));
  CHECK_LANES(__viaddmax_u32(x, y, z), 32, false, std::max(lane(a + b, 0, 32, false), c));
  CHECK_LANES(__viaddmin_s16x2_relu(x, y, z), 16, true, std::max(std::min(lane(a + b, 0, 16, true), c), 0l));
  CHECK_LANES(who_won(x, y), 16, true, a >= b);
}
