#pragma once

#include "../detail/dispatch.cuh"

namespace cub {
namespace detail {

// Each kind of bins gives a sample's, or -1. A bin includes its lower level, and not its upper.
template <class Level, bool = std::is_integral<Level>::value>
struct EvenBins {
  using Real = Either<sizeof(Level) == 8, double, float>;

  __HEDDLE_CUB_DEVICE int of(Level sample) const {
    if (!(Real(sample) >= Real(lower) && Real(sample) < Real(upper))) return -1;
    const int bin = int((Real(sample) - Real(lower)) * (Real(count) / (Real(upper) - Real(lower))));
    return CUB_MIN(bin, count - 1);
  }

  int count;
  Level lower, upper;
};

template <class Level>
struct EvenBins<Level, true> {
  using Distance = Unsigned<sizeof(Level)>;

  __HEDDLE_CUB_DEVICE int of(Level sample) const {
    if (sample < lower || sample >= upper) return -1;
    const unsigned long long above = Distance(Distance(sample) - Distance(lower)),
                             span = Distance(Distance(upper) - Distance(lower));
    return int(span == unsigned(count) ? above : above * count / span);
  }

  int count;
  Level lower, upper;
};

template <class Level>
bool overflows(EvenBins<Level, true> bins) {
  return static_cast<unsigned long long>(bins.upper) - static_cast<unsigned long long>(bins.lower) >
         ~0ull / bins.count;
}
template <class Bins>
bool overflows(Bins) {
  return false;
}

template <class Level>
struct ListedBins {
  template <class Sample>
  __HEDDLE_CUB_DEVICE int of(Sample sample) const {
    if (!(sample >= levels[0] && sample < levels[count])) return -1;
    int bin = 0;
    for (int end = count; end - bin > 1;) {
      const int middle = bin + (end - bin) / 2;
      sample < levels[middle] ? end = middle : bin = middle;
    }
    return bin;
  }

  int count;
  const Level* levels;
};

// One channel of an image. The strides count samples.
template <class Samples>
struct Channel {
  Samples samples;
  Count first, pixels_a_row, pixel_stride, row_stride;

  __HEDDLE_CUB_DEVICE ValueOf<Samples> operator[](Count pixel) const {
    const Count gap = row_stride - pixels_a_row * pixel_stride;
    return samples[first + pixel * pixel_stride + (gap ? pixel / pixels_a_row * gap : 0)];
  }
};

constexpr int most_shared_bins = 4096;

template <class Samples, class Bins, class Counter>
__global__ void __launch_bounds__(tile_threads)
    count_samples(Channel<Samples> channel, Ranges ranges, Bins bins, Counter* counters) {
  __shared__ unsigned own[most_shared_bins];
  const int shared_bins = bins.count <= most_shared_bins ? bins.count : 0;
  for (int bin = threadIdx.x; bin < shared_bins; bin += tile_threads) own[bin] = 0;
  __syncthreads();
  for (Count pixel = ranges.begin() + threadIdx.x; pixel < ranges.end(); pixel += tile_threads) {
    const int bin = bins.of(channel[pixel]);
    if (bin < 0) continue;
    shared_bins ? void(atomicAdd(&own[bin], 1)) : void(atomicAdd(&counters[bin], Counter(1)));
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += tile_threads) {
    if (own[bin]) atomicAdd(&counters[bin], Counter(own[bin]));
  }
}

template <int Channels, int Active, class Samples, class Counter, class BinsOf>
cudaError_t histograms(Scratch scratch, Samples samples, Counter* const* counters, BinsOf bins_of,
                       Count pixels_a_row, Count rows, size_t row_bytes, cudaStream_t stream) {
  if (scratch.stops(CUB_MIN(pixels_a_row, rows))) return scratch.status;
  Ranges ranges;
  __HEDDLE_CUB_TRY(ranges.divide(pixels_a_row * rows, 16 * tile_threads, 4));
  for (int c = 0; c < Active; c++) {
    const auto bins = bins_of(c);
    if (bins.count < 1 || overflows(bins)) return cudaErrorInvalidValue;
    const Channel<Samples> channel = {samples, c, pixels_a_row, Channels,
                                      Count(row_bytes / sizeof(ValueOf<Samples>))};
    __HEDDLE_CUB_TRY(cudaMemsetAsync(counters[c], 0, bins.count * sizeof(Counter), stream));
    count_samples<<<ranges.blocks, tile_threads, 0, stream>>>(channel, ranges, bins, counters[c]);
  }
  return cudaPeekAtLastError();
}

}  // namespace detail

struct DeviceHistogram {
  using Count = detail::Count;

#define __HEDDLE_CUB_IMAGE Count pixels_a_row, Count rows, size_t row_bytes

  template <int Channels, int Active, class Samples, class Counter, class Level>
  static cudaError_t MultiHistogramEven(__HEDDLE_CUB_STORAGE, Samples samples, Counter* const* counters,
                                        const int* level_counts, const Level* lower, const Level* upper,
                                        __HEDDLE_CUB_IMAGE, __HEDDLE_CUB_STREAM) {
    using Common = typename std::common_type<Level, detail::ValueOf<Samples>>::type;
    const auto bins_of = [&](int c) {
      return detail::EvenBins<Common>{level_counts[c] - 1, Common(lower[c]), Common(upper[c])};
    };
    return detail::histograms<Channels, Active>({storage, storage_bytes}, samples, counters, bins_of,
                                                pixels_a_row, rows, row_bytes, stream);
  }
  template <int Channels, int Active, class Samples, class Counter, class Level>
  static cudaError_t MultiHistogramEven(__HEDDLE_CUB_STORAGE, Samples samples, Counter* const* counters,
                                        const int* level_counts, const Level* lower, const Level* upper,
                                        Count pixels, __HEDDLE_CUB_STREAM) {
    return MultiHistogramEven<Channels, Active>(storage, storage_bytes, samples, counters, level_counts,
                                                lower, upper, pixels, 1,
                                                pixels * Channels * sizeof(detail::ValueOf<Samples>), stream);
  }
  template <class Samples, class Counter, class Level>
  static cudaError_t HistogramEven(__HEDDLE_CUB_STORAGE, Samples samples, Counter* counters, int level_count,
                                   Level lower, Level upper, __HEDDLE_CUB_IMAGE, __HEDDLE_CUB_STREAM) {
    return MultiHistogramEven<1, 1>(storage, storage_bytes, samples, &counters, &level_count, &lower, &upper,
                                    pixels_a_row, rows, row_bytes, stream);
  }
  template <class Samples, class Counter, class Level>
  static cudaError_t HistogramEven(__HEDDLE_CUB_STORAGE, Samples samples, Counter* counters, int level_count,
                                   Level lower, Level upper, Count items, __HEDDLE_CUB_STREAM) {
    return MultiHistogramEven<1, 1>(storage, storage_bytes, samples, &counters, &level_count, &lower, &upper,
                                    items, stream);
  }

  template <int Channels, int Active, class Samples, class Counter, class Level>
  static cudaError_t MultiHistogramRange(__HEDDLE_CUB_STORAGE, Samples samples, Counter* const* counters,
                                         const int* level_counts, Level* const* levels, __HEDDLE_CUB_IMAGE,
                                         __HEDDLE_CUB_STREAM) {
    const auto bins_of = [&](int c) { return detail::ListedBins<Level>{level_counts[c] - 1, levels[c]}; };
    return detail::histograms<Channels, Active>({storage, storage_bytes}, samples, counters, bins_of,
                                                pixels_a_row, rows, row_bytes, stream);
  }
  template <int Channels, int Active, class Samples, class Counter, class Level>
  static cudaError_t MultiHistogramRange(__HEDDLE_CUB_STORAGE, Samples samples, Counter* const* counters,
                                         const int* level_counts, Level* const* levels, Count pixels,
                                         __HEDDLE_CUB_STREAM) {
    return MultiHistogramRange<Channels, Active>(
        storage, storage_bytes, samples, counters, level_counts, levels, pixels, 1,
        pixels * Channels * sizeof(detail::ValueOf<Samples>), stream);
  }
  template <class Samples, class Counter, class Level>
  static cudaError_t HistogramRange(__HEDDLE_CUB_STORAGE, Samples samples, Counter* counters, int level_count,
                                    Level* levels, __HEDDLE_CUB_IMAGE, __HEDDLE_CUB_STREAM) {
    return MultiHistogramRange<1, 1>(storage, storage_bytes, samples, &counters, &level_count, &levels,
                                     pixels_a_row, rows, row_bytes, stream);
  }
  template <class Samples, class Counter, class Level>
  static cudaError_t HistogramRange(__HEDDLE_CUB_STORAGE, Samples samples, Counter* counters, int level_count,
                                    Level* levels, Count items, __HEDDLE_CUB_STREAM) {
    return MultiHistogramRange<1, 1>(storage, storage_bytes, samples, &counters, &level_count, &levels, items,
                                     stream);
  }

#undef __HEDDLE_CUB_IMAGE
};

}  // namespace cub
