// Sobol's direction vectors, from the data of Joe and Kuo (see NOTICE).
#pragma once

#include <stddef.h>

#include <vector>

namespace heddle::random {

constexpr unsigned most_dimensions = 20000;

// For each dimension, as many as a word has bits.
template <class Word>
std::vector<Word> direction_vectors(unsigned dimensions);

}  // namespace heddle::random
