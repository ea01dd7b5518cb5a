// nvcuda::wmma in each shape, type and order, through memory whose lines are padded.
#include <mma.h>

#include <cstdio>
#include <type_traits>

#include "matrix_elements.cuh"

using namespace nvcuda::wmma;
namespace packed = experimental::precision;

constexpr int BYTES = 8192;
char *a, *b, *c, *d;
int products = 0;

template <class T>
using Memory = std::conditional_t<std::is_same<T, precision::tf32>::value, float, T>;

template <int M, int N, int K, class T, class Sum, class AOrder, class BOrder>
__global__ void multiply(void* a, void* b, Sum* c, Sum* d, int stride, layout_t order) {
  fragment<matrix_a, M, N, K, T, AOrder> left;
  fragment<matrix_b, M, N, K, T, BOrder> right;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(left, static_cast<Memory<T>*>(a), stride);
  load_matrix_sync(right, static_cast<Memory<T>*>(b), stride);
  load_matrix_sync(sum, c, 40, order);
  if constexpr (std::is_same<T, packed::b1>::value) {
    bmma_sync(sum, left, right, sum);
  } else {
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(d, sum, 40, order == mem_row_major ? mem_col_major : mem_row_major);
}

template <int M, int N, int K, class T, class Sum, class AOrder = row_major, class BOrder = col_major>
void check(const char* factor_type, const char* sum_type) {
  const Format factors(factor_type), sums(sum_type);
  const int stride = factors.bits < 8 ? 2 * K : factors.bits == 64 ? 10 : 48;
  const bool by_rows = products++ % 2;
  auto at = [](bool by_rows, int stride, int row, int column) {
    return by_rows ? row * stride + column : column * stride + row;
  };
  double left[M][K], right[K][N], expected[M][N];
  for (int k = 0; k < K; k++) {
    for (int i = 0; i < M; i++)
      factors.put(a, at(std::is_same<AOrder, row_major>::value, stride, i, k), left[i][k] = factors.random());
    for (int j = 0; j < N; j++)
      factors.put(b, at(std::is_same<BOrder, row_major>::value, stride, k, j),
                  right[k][j] = factors.random());
  }
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < N; j++) {
      sums.put(c, at(by_rows, 40, i, j), expected[i][j] = sums.random());
      for (int k = 0; k < K; k++)
        expected[i][j] += factors.bits == 1 ? left[i][k] != right[k][j] : left[i][k] * right[k][j];
    }
  }
  multiply<M, N, K, T, Sum, AOrder, BOrder>
      <<<1, 32>>>(a, b, (Sum*)c, (Sum*)d, stride, by_rows ? mem_row_major : mem_col_major);
  int wrong = cudaDeviceSynchronize();
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) wrong += !sums.holds(d, at(!by_rows, 40, i, j), expected[i][j]);
  if (wrong)
    std::printf("product %d, m%dn%dk%d %s %s: %d wrong\n", products, M, N, K, factor_type, sum_type, wrong);
}

// Some programs scale rows of a sum in place, and so rely on where the card keeps each element.
__global__ void find_elements(const float* numbers, int* wrong) {
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(sum, numbers, 16, mem_row_major);
  const int lane = threadIdx.x;
  for (int i = 0; i < sum.num_elements; i++)
    if (sum.x[i] != (lane / 4 + i / 2 % 2 * 8) * 16 + lane % 4 * 2 + i % 2 + i / 4 * 8) *wrong = 1;
}

static_assert(fragment<matrix_a, 16, 16, 16, half, row_major>::num_elements == 16);
static_assert(fragment<matrix_b, 32, 8, 16, __nv_bfloat16, row_major>::num_elements == 4);
static_assert(fragment<matrix_a, 8, 8, 32, packed::u4, row_major>::num_elements == 8);
static_assert(fragment<matrix_a, 8, 8, 32, packed::u4, row_major>::num_storage_elements == 1);

int main() {
  for (char** memory : {&a, &b, &c, &d}) cudaMallocManaged(memory, BYTES);
  check<16, 16, 16, half, half>("f16", "f16");
  check<16, 16, 16, half, float, col_major, row_major>("f16", "f32");
  check<32, 8, 16, half, float>("f16", "f32");
  check<32, 8, 16, half, half, col_major, row_major>("f16", "f16");
  check<8, 32, 16, half, half, col_major, col_major>("f16", "f16");
  check<8, 32, 16, __nv_bfloat16, float, row_major, row_major>("bf16", "f32");
  check<16, 16, 16, signed char, int>("s8", "s32");
  check<32, 8, 16, unsigned char, int, col_major, row_major>("u8", "s32");
  check<8, 32, 16, signed char, int, row_major, row_major>("s8", "s32");
  check<16, 16, 8, precision::tf32, float>("tf32", "f32");
  check<16, 16, 8, precision::tf32, float, col_major, row_major>("tf32", "f32");
  check<8, 8, 4, double, double>("f64", "f64");
  check<8, 8, 4, double, double, col_major, row_major>("f64", "f64");
  check<8, 8, 32, packed::s4, int>("s4", "s32");
  check<8, 8, 128, packed::b1, int>("b1", "s32");

  for (int i = 0; i < 256; i++) ((float*)a)[i] = i;
  *(int*)d = 0;
  find_elements<<<1, 32>>>((float*)a, (int*)d);
  if (cudaDeviceSynchronize() || *(int*)d) std::puts("the elements of a sum are elsewhere");
  std::printf("%d products\n", products);
}
