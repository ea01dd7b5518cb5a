// CUB against the standard library, at awkward sizes, with an operator that does not commute.
#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>

#include "../../backend/programs/expect.cuh"

// The function x -> scale * x + shift. It has three words, and so no shuffle or atomic moves it whole.
struct Affine {
  unsigned scale, shift, count;
};
struct Compose {
  __host__ __device__ Affine operator()(Affine a, Affine b) const {
    return {a.scale * b.scale, a.shift * b.scale + b.shift, a.count + b.count};
  }
};
struct IsOdd {
  __host__ __device__ bool operator()(int x) const { return x & 1; }
};

template <class T, class Make>
std::vector<T> made(int count, Make make) {
  std::vector<T> values;
  for (unsigned i = 0, x = 1; i < unsigned(count); i++)
    values.push_back(make((x = x * 1664525 + 1013904223) >> 8));
  return values;
}

template <class T>
T* on_device(std::vector<T> values) {
  return values.emplace_back(), managed(values);
}

#define RUN(algorithm, ...)                                       \
  {                                                               \
    size_t bytes = 0;                                             \
    algorithm(nullptr, bytes, __VA_ARGS__);                       \
    void* storage;                                                \
    cudaMalloc(&storage, bytes);                                  \
    if (algorithm(storage, bytes, __VA_ARGS__)) puts(#algorithm); \
    cudaFree(storage);                                            \
  }

std::vector<Affine> functions(int count) {
  return made<Affine>(count, [](unsigned x) { return Affine{x | 1, x, 1}; });
}

void scans(int count) {
  std::vector<Affine> wanted = functions(count);
  Affine *in = on_device(wanted), *out = on_device(wanted);
  std::partial_sum(wanted.begin(), wanted.end(), wanted.begin(), Compose());
  RUN(cub::DeviceScan::InclusiveScan, in, out, Compose(), count);
  expect_equal("a scan", out, wanted);

  const auto keys = made<int>(count, [](unsigned x) { return x % 64 == 0; }),
             values = made<int>(count, [](unsigned x) { return x % 1000 - 300; });
  std::vector<int> sums(count);
  for (int i = 1; i < count; i++) sums[i] = keys[i] == keys[i - 1] ? sums[i - 1] + values[i - 1] : 0;
  int *numbers = on_device(values), *results = on_device(values), *found = managed<int>(1);
  RUN(cub::DeviceScan::ExclusiveSumByKey, on_device(keys), numbers, results, count);
  expect_equal("a scan by key", results, sums);
  RUN(cub::DeviceReduce::Sum, numbers, found, count);
  expect_equal("a sum", found, {std::accumulate(values.begin(), values.end(), 0)});

  std::vector<int> odd;
  std::copy_if(values.begin(), values.end(), std::back_inserter(odd), IsOdd());
  RUN(cub::DeviceSelect::If, numbers, results, found, count, IsOdd());
  expect_equal("a selection", results, odd), expect_equal("its size", found, {int(odd.size())});

  std::vector<int> set;
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(set), IsOdd());
  int* own_flags = on_device(keys);
  RUN(cub::DeviceSelect::Flagged, own_flags, own_flags, found, count);
  expect_equal("a selection by its own flags", own_flags, set),
      expect_equal("its size", found, {int(set.size())});

  std::vector<int> bins(7);
  for (int value : values) value >= 0 && value < 490 && bins[value / 70]++;
  int* counted = on_device(bins);
  RUN(cub::DeviceHistogram::HistogramEven, numbers, counted, 8, 0, 490, count);
  expect_equal("a histogram", counted, bins);
}

void sorts(int count) {
  const auto keys = made<float>(count, [](unsigned x) { return x % 50 ? int(x % 2001) / 8.f - 125 : -0.f; });
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  int *places = on_device(order), *sorted_places = on_device(order);
  RUN(cub::DeviceRadixSort::SortPairsDescending, on_device(keys), on_device(keys), places, sorted_places,
      count);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] > keys[b]; });
  expect_equal("a stable sort of floats", sorted_places, order);

  auto wide = made<unsigned long long>(count, [](unsigned x) { return x * 0x9e3779b97f4a7c15; });
  cub::DoubleBuffer<unsigned long long> buffers(on_device(wide), on_device(wide));
  RUN(cub::DeviceRadixSort::SortKeys, buffers, count, 30, 47);
  std::stable_sort(wide.begin(), wide.end(), [](auto a, auto b) { return a << 17 >> 47 < b << 17 >> 47; });
  expect_equal("a sort by some bits", buffers.Current(), wide);
}

struct Large {
  int words[64];
  __host__ __device__ Large operator+(Large other) const { return other.words[63] += words[63], other; }
};

void large_values() {
  std::vector<Large> wanted = made<Large>(100, [](unsigned x) {
    Large value = {};
    return value.words[63] = x % 9, value;
  });
  Large* data = on_device(wanted);
  std::partial_sum(wanted.begin(), wanted.end(), wanted.begin());
  RUN(cub::DeviceScan::InclusiveSum, data, data, 100);
  expect_equal("a scan of large values", data, wanted);
}

constexpr int x = 7, y = 5, z = 2, items = 3, tile = x * y * z * items;

__global__ void in_a_ragged_block(const Affine* in, Affine* scanned, Affine* total, int* keys) {
  using Load = cub::BlockLoad<Affine, x, items, cub::BLOCK_LOAD_TRANSPOSE, y, z>;
  using Scan = cub::BlockScan<Affine, x, cub::BLOCK_SCAN_RAKING, y, z>;
  using Reduce = cub::BlockReduce<Affine, x, cub::BLOCK_REDUCE_RAKING, y, z>;
  using Sort = cub::BlockRadixSort<int, x, items, cub::NullType, 4, true, cub::BLOCK_SCAN_WARP_SCANS,
                                   cudaSharedMemBankSizeFourByte, y, z>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Reduce::TempStorage reduce;
    Sort::TempStorage sort;
  } storage;
  const int rank = (threadIdx.z * y + threadIdx.y) * x + threadIdx.x;
  Affine own[items], sums[items];
  int own_keys[items];
  Load(storage.load).Load(in, own), __syncthreads();
  Scan(storage.scan).InclusiveScan(own, sums, Compose()), __syncthreads();
  const Affine whole = Reduce(storage.reduce).Reduce(own, Compose());
  __syncthreads();
  if (!rank) *total = whole;
  cub::StoreDirectBlocked(rank, scanned, sums), cub::LoadDirectBlocked(rank, keys, own_keys);
  Sort(storage.sort).Sort(own_keys);
  cub::StoreDirectBlocked(rank, keys, own_keys);
}

void blocks() {
  std::vector<Affine> wanted = functions(tile);
  auto keys = made<int>(tile, [](unsigned x) { return x - 8000000; });
  Affine *scanned = on_device(wanted), *total = managed<Affine>(1);
  int* sorted = on_device(keys);
  in_a_ragged_block<<<1, dim3(x, y, z)>>>(on_device(wanted), scanned, total, sorted);
  std::partial_sum(wanted.begin(), wanted.end(), wanted.begin(), Compose()),
      std::sort(keys.begin(), keys.end());
  expect_equal("a block's scan", scanned, wanted), expect_equal("a block's total", total, {wanted.back()});
  expect_equal("a block's sort", sorted, keys);
}

#ifdef WITH_LOOK_BACK
// A card's one-pass scan, which the CPU can run too, since its blocks start in order.
void look_back(int count) {
  using Job = cub::detail::PlainScan<false, int*, int*, cub::Sum, int>;
  std::vector<int> wanted = made<int>(count, [](unsigned x) { return x % 100; });
  int* data = on_device(wanted);
  std::exclusive_scan(wanted.begin(), wanted.end(), wanted.begin(), 5);
  size_t bytes = 1 << 20;
  cub::detail::Scratch scratch(managed<char>(bytes), bytes);
  cub::detail::DeviceWideScan<Job>(scratch, count).chained(Job{data, data, {}, 5}, count, 0);
  expect_equal("a scan that looks back", data, wanted);
}
#endif

int main() {
  for (int count : {0, 1, 255, 5889, 300007}) scans(count), sorts(count);
  blocks(), large_values();
#ifdef WITH_LOOK_BACK
  look_back(300007);
#endif
  return finish();
}
