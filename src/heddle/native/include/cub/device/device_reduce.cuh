#pragma once

#include "../detail/reduce.cuh"
#include "../detail/scan.cuh"
#include "../iterator/arg_index_input_iterator.cuh"
#include "../iterator/transform_input_iterator.cuh"

namespace cub {
namespace detail {

template <class Keys, class UniqueKeys, class Input, class Output, class Runs, class Op>
struct ReduceByKey {
  using Value = KeyValuePair<Count, Accumulator<Op, ValueOf<Input>, ValueOf<Input>>>;

  __HEDDLE_CUB_DEVICE Value load(Count i) { return Value(is_head(i), input[i]); }
  __HEDDLE_CUB_DEVICE void store(Count i, Value before, Value after) {
    if (i == 0 || after.key != before.key) {
      unique_keys[after.key - 1] = is_head.keys[i];
      if (i) output[before.key - 1] = before.value;
    }
    if (i == items - 1) output[after.key - 1] = after.value, *runs = after.key;
  }

  Heads<Keys, Equality> is_head;
  UniqueKeys unique_keys;
  Input input;
  Output output;
  Runs runs;
  ReduceBySegmentOp<Op> op;
  Count items;
};

template <class Transform, class Input>
using Transformed =
    typename std::decay<decltype(std::declval<Transform&>()(std::declval<ValueOf<Input>&>()))>::type;

// Lets `Located` store into two outputs.
template <class Extremes, class Indices>
struct SplitPair {
  Extremes extremes;
  Indices indices;

  __HEDDLE_CUB_DEVICE SplitPair& operator[](int) { return *this; }
  template <class Value>
  __HEDDLE_CUB_DEVICE void operator=(KeyValuePair<Count, Value> pair) {
    *extremes = pair.value, *indices = pair.key;
  }
};

template <class Pair, class Input, class Output, class Op>
cudaError_t locate(Scratch scratch, Input input, Output output, Count items, Op op,
                   typename Pair::Value of_nothing, cudaStream_t stream) {
  using Indexed = ArgIndexInputIterator<Input, Count, typename Pair::Value>;
  return reduce<ValueOf<Indexed>>(scratch, Indexed(input), items, op,
                                  Located<Output, Pair>{output, of_nothing}, stream);
}

}  // namespace detail

struct DeviceReduce {
  using Count = detail::Count;

  template <class Input, class Output, class Op, class Seed>
  static cudaError_t Reduce(__HEDDLE_CUB_STORAGE, Input input, Output output, Count items, Op op,
                            Seed initial, __HEDDLE_CUB_STREAM) {
    using Total = detail::Accumulator<Op, Seed, detail::ValueOf<Input>>;
    return detail::reduce<Total>({storage, storage_bytes}, input, items, op,
                                 detail::Seeded<Output, Seed>{output, initial}, stream);
  }

  template <class Input, class Output, class Op, class Transform, class Seed>
  static cudaError_t TransformReduce(__HEDDLE_CUB_STORAGE, Input input, Output output, Count items, Op op,
                                     Transform transform, Seed initial, cudaStream_t stream = 0) {
    const TransformInputIterator<detail::Transformed<Transform, Input>, Transform, Input> transformed(
        input, transform);
    return Reduce(storage, storage_bytes, transformed, output, items, op, initial, stream);
  }

  template <class Input, class Output>
  static cudaError_t Sum(__HEDDLE_CUB_STORAGE, Input input, Output output, Count items, __HEDDLE_CUB_STREAM) {
    return Reduce(storage, storage_bytes, input, output, items, cub::Sum(),
                  detail::ValueOr<Output, detail::ValueOf<Input>>(), stream);
  }

#define __HEDDLE_CUB_EXTREME(name, limit)                                                          \
  template <class Input, class Output>                                                             \
  static cudaError_t name(__HEDDLE_CUB_STORAGE, Input input, Output output, Count items,           \
                          __HEDDLE_CUB_STREAM) {                                                   \
    return Reduce(storage, storage_bytes, input, output, items, cub::name(),                       \
                  Traits<detail::ValueOf<Input>>::limit(), stream);                                \
  }                                                                                                \
  template <class Input, class Output>                                                             \
  static cudaError_t Arg##name(__HEDDLE_CUB_STORAGE, Input input, Output output, Count items,      \
                               __HEDDLE_CUB_STREAM) {                                              \
    using Pair = detail::ValueOr<Output, KeyValuePair<int, detail::ValueOf<Input>>>;               \
    return detail::locate<Pair>({storage, storage_bytes}, input, output, items, cub::Arg##name(),  \
                                Traits<detail::ValueOf<Input>>::limit(), stream);                  \
  }                                                                                                \
  template <class Input, class Extreme, class Index>                                               \
  static detail::IfIterator<Index> Arg##name(__HEDDLE_CUB_STORAGE, Input input, Extreme extreme,   \
                                             Index index, Count items, cudaStream_t stream = 0) {  \
    using Value = detail::ValueOf<Input>;                                                          \
    return detail::locate<KeyValuePair<Count, Value>>(                                             \
        {storage, storage_bytes}, input, detail::SplitPair<Extreme, Index>{extreme, index}, items, \
        cub::Arg##name(), Traits<Value>::limit(), stream);                                         \
  }
  __HEDDLE_CUB_EXTREME(Min, Max)
  __HEDDLE_CUB_EXTREME(Max, Lowest)
#undef __HEDDLE_CUB_EXTREME

  template <class Keys, class UniqueKeys, class Input, class Output, class Runs, class Op>
  static cudaError_t ReduceByKey(__HEDDLE_CUB_STORAGE, Keys keys, UniqueKeys unique_keys, Input input,
                                 Output output, Runs runs, Op op, Count items, __HEDDLE_CUB_STREAM) {
    const detail::ReduceByKey<Keys, UniqueKeys, Input, Output, Runs, Op> job = {
        {keys, {}}, unique_keys, input, output, runs, op, items};
    return detail::scan_and_count({storage, storage_bytes}, job, items, runs, stream);
  }
};

}  // namespace cub
