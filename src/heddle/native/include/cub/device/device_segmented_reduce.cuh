#pragma once

#include "../detail/reduce.cuh"
#include "../iterator/arg_index_input_iterator.cuh"

namespace cub {

struct DeviceSegmentedReduce {
#define __HEDDLE_CUB_SEGMENTS Input input, Output output, int segments, Begins begins, Ends ends

  template <class Input, class Output, class Begins, class Ends, class Op, class Seed>
  static cudaError_t Reduce(__HEDDLE_CUB_STORAGE, __HEDDLE_CUB_SEGMENTS, Op op, Seed initial,
                            __HEDDLE_CUB_STREAM) {
    using Total = detail::Accumulator<Op, Seed, detail::ValueOf<Input>>;
    return run<Total>({storage, storage_bytes}, input, detail::Seeded<Output, Seed>{output, initial},
                      segments, begins, ends, op, stream);
  }

  template <class Input, class Output, class Begins, class Ends>
  static cudaError_t Sum(__HEDDLE_CUB_STORAGE, __HEDDLE_CUB_SEGMENTS, __HEDDLE_CUB_STREAM) {
    return Reduce(storage, storage_bytes, input, output, segments, begins, ends, cub::Sum(),
                  detail::ValueOr<Output, detail::ValueOf<Input>>(), stream);
  }

#define __HEDDLE_CUB_EXTREME(name, limit)                                                                    \
  template <class Input, class Output, class Begins, class Ends>                                             \
  static cudaError_t name(__HEDDLE_CUB_STORAGE, __HEDDLE_CUB_SEGMENTS, __HEDDLE_CUB_STREAM) {                \
    return Reduce(storage, storage_bytes, input, output, segments, begins, ends, cub::name(),                \
                  Traits<detail::ValueOf<Input>>::limit(), stream);                                          \
  }                                                                                                          \
  template <class Input, class Output, class Begins, class Ends>                                             \
  static cudaError_t Arg##name(__HEDDLE_CUB_STORAGE, __HEDDLE_CUB_SEGMENTS, __HEDDLE_CUB_STREAM) {           \
    using Pair = detail::ValueOr<Output, KeyValuePair<int, detail::ValueOf<Input>>>;                         \
    using Indexed = ArgIndexInputIterator<Input, detail::Count, typename Pair::Value>;                       \
    const detail::Located<Output, Pair> ending = {output, Traits<detail::ValueOf<Input>>::limit()};          \
    return run<detail::ValueOf<Indexed>>({storage, storage_bytes}, Indexed(input), ending, segments, begins, \
                                         ends, cub::Arg##name(), stream);                                    \
  }
  __HEDDLE_CUB_EXTREME(Min, Max)
  __HEDDLE_CUB_EXTREME(Max, Lowest)
#undef __HEDDLE_CUB_EXTREME

 private:
  template <class Total, class Input, class Output, class Begins, class Ends, class Op>
  static cudaError_t run(detail::Scratch scratch, __HEDDLE_CUB_SEGMENTS, Op op, cudaStream_t stream) {
    if (scratch.stops(segments) || !segments) return scratch.status;
    detail::reduce_segments<Total>
        <<<segments, detail::tile_threads, 0, stream>>>(input, begins, ends, op, output);
    return cudaPeekAtLastError();
  }

#undef __HEDDLE_CUB_SEGMENTS
};

}  // namespace cub
