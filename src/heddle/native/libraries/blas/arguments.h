// What cuBLAS's kernels are given. Matrices have their rows and columns as cuBLAS counts them.
#pragma once

#include <stdint.h>

#include "library_types.h"

namespace heddle::blas {

constexpr int block_threads = 256, product_tile = 64, vector_tile = 32, most_partial_results = 1024;
constexpr int elements_per_thread = 4;

enum class Half : uint8_t { neither, lower, upper };

// A matrix, or a vector as one column. With no data, it is absent.
struct View {
  void* data = nullptr;
  int64_t row_step = 0, column_step = 0, batch_step = 0;
  cudaDataType type = CUDA_R_32F;
  bool lists_batches = false;  // `data` is an array of pointers
  bool is_conjugate = false;
  Half stored = Half::neither;  // The other half mirrors this one.
  int64_t origin = 0;           // where a vector that runs backwards starts
};

struct Scale {
  double real = 1, imaginary = 0;
  const void* pointer = nullptr;  // If there is one, the value is in device memory, with this type.
  cudaDataType type = CUDA_R_32F;
};

enum class Activation : uint8_t { none, relu, gelu };

// Makes `out` equal activation(alpha * value + beta * addend + bias).
struct Ending {
  int64_t rows, columns, batches;
  Scale alpha, beta;
  View addend, out;
  Half written = Half::neither;  // alone, if it is one
  View bias = {}, before_activation = {};
  Activation activation = Activation::none;
  bool always_multiplies = false;  // even by an alpha of 0
};

// For `combine`, the value is a * b element by element, or a. For the others, it is their product.
struct Product {
  View a, b;
  int64_t depth;
  Ending ending;
};

struct Rotation {
  int64_t count;
  View x, y;
  Scale cosine, sine;
  bool only_swaps;
};

// `extent` is the largest real or imaginary part, by which `norm` keeps its squares in range.
enum class Reduction : uint8_t { dot, magnitudes, extent, norm, largest, smallest };
constexpr int partial_result_bytes = 32;

struct Reducing {
  Reduction reduction;
  int64_t count;
  View x, y, result;
  void* partial_results;  // one for each block, and then the extent
  int blocks;
};

// Solves a * x = alpha * b, in the place of b.
struct Solving {
  View a, b;
  int64_t rows, columns;
  Scale alpha;
  bool is_lower, has_unit_diagonal;
};

// Swaps the rows of b as a factorisation did, or undoes that.
struct Pivoting {
  View a, b;
  int size, columns;
  const int* pivots;
  bool undoes;
  int* singular;  // If there is one, b starts as the identity, and this is told of a zero on the diagonal of
                  // a.
};

struct Factoring {
  View a;
  int size;
  int *pivots, *singular;
};

}  // namespace heddle::blas
