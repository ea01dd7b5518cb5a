#include "directions.h"

namespace heddle::random {
namespace {

// For each dimension after the first, from the low bits up: its polynomial in 19 bits, and then one starting
// number for each of that polynomial's degrees. Number i is odd and below 2^(i + 1), so i bits hold it.
#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr unsigned char packed_directions[] = {
#embed "directions.bin"
};

}  // namespace

template <class Word>
std::vector<Word> direction_vectors(unsigned dimensions) {
  constexpr int width = 8 * sizeof(Word);
  size_t position = 0;
  const auto read = [&](int bits) {
    unsigned value = 0;
    for (int bit = 0; bit < bits; bit++, position++)
      value |= (packed_directions[position / 8] >> position % 8 & 1) << bit;
    return value;
  };
  std::vector<Word> all(dimensions * width);
  for (int i = 0; i < width; i++) all[i] = Word(1) << (width - 1 - i);
  for (unsigned dimension = 1; dimension < dimensions; dimension++) {
    Word* const own = &all[dimension * width];
    const unsigned polynomial = read(19);
    const int degree = 31 - __builtin_clz(polynomial);
    for (int i = 0; i < degree; i++) own[i] = Word(2 * read(i) + 1) << (width - 1 - i);
    for (int i = degree; i < width; i++) {
      own[i] = own[i - degree] >> degree;
      for (int back = 1; back <= degree; back++)
        own[i] ^= polynomial >> (degree - back) & 1 ? own[i - back] : 0;
    }
  }
  return all;
}

template std::vector<unsigned> direction_vectors(unsigned);
template std::vector<unsigned long long> direction_vectors(unsigned);

}  // namespace heddle::random
