#include <metal_stdlib>
#include <metal_tensor>
#include <MetalPerformancePrimitives/MetalPerformancePrimitives.h>
using namespace metal;
using namespace mpp::tensor_ops;

// A warp's tile of sums, by Metal 4's matmul2d. A tensor's first extent is the length of its lines.
#define TILE_ROWS 32
#define TILE_COLUMNS 64
#define TILE_DEPTH 32
#define TILE_PITCH 80
#define SUMS_PITCH 512

typedef tensor<threadgroup half, dextents<int, 2>, tensor_inline> Factor;
typedef tensor<threadgroup float, dextents<int, 2>, tensor_inline> Sums;

// The right factor is transposed, and precision is not relaxed.
typedef matmul2d<matmul2d_descriptor(TILE_ROWS, TILE_COLUMNS, TILE_DEPTH, false, true, false,
                                     matmul2d_descriptor::mode::multiply_accumulate),
                 execution_simdgroup>
    Product;

#define DECLARE_TILE \
  Product product;   \
  auto tile = product.get_destination_cooperative_tensor<Factor, Factor, float>()

template <typename Tile>
inline void clear_tile(thread Tile& tile) {
  for (ushort index = 0; index < tile.get_capacity(); index++) {
    if (tile.is_valid_element(index)) tile[index] = 0.0f;
  }
}

template <typename Tile>
inline void multiply_tile(thread Tile& tile, threadgroup uchar* rows, threadgroup uchar* columns) {
  const array<int, 2> strides = {1, TILE_PITCH / 2};
  Factor left(reinterpret_cast<threadgroup half*>(rows), dextents<int, 2>(TILE_DEPTH, TILE_ROWS), strides);
  Factor right(reinterpret_cast<threadgroup half*>(columns), dextents<int, 2>(TILE_DEPTH, TILE_COLUMNS),
               strides);
  Product product;
  product.run(left, right, tile);
}

template <typename Tile>
inline void store_tile(thread Tile& tile, threadgroup uchar* place) {
  const array<int, 2> strides = {1, SUMS_PITCH / 4};
  Sums sums(reinterpret_cast<threadgroup float*>(place), dextents<int, 2>(TILE_COLUMNS, TILE_ROWS), strides);
  tile.store(sums);
}
