#pragma once

#include "../detail/scan.cuh"

namespace cub {
namespace detail {

template <class T, class Op>
__HEDDLE_CUB_DEVICE T seeded(NullType, T value, Op&) {
  return value;
}
template <class Seed, class T, class Op>
__HEDDLE_CUB_DEVICE T seeded(Seed seed, T value, Op& op) {
  return op(seed, value);
}

// What a scan writes. An inclusive one may have no seed, which NullType stands for.
template <class Seed, class T>
__HEDDLE_CUB_DEVICE T scanned(std::true_type /*is_inclusive*/, bool, Seed, T, T after) {
  return after;
}
template <class Seed, class T>
__HEDDLE_CUB_DEVICE T scanned(std::false_type, bool is_first, Seed seed, T before, T) {
  return is_first ? T(seed) : before;
}

template <class Op, class Seed, class Input>
using ScanValue =
    Accumulator<Op, Either<std::is_same<Seed, NullType>::value, ValueOf<Input>, Seed>, ValueOf<Input>>;

template <bool IsInclusive, class Input, class Output, class Op, class Seed>
struct PlainScan {
  using Value = ScanValue<Op, Seed, Input>;

  __HEDDLE_CUB_DEVICE Value load(Count i) {
    const Value value = Value(input[i]);
    return i ? value : seeded(seed, value, op);
  }
  __HEDDLE_CUB_DEVICE void store(Count i, Value before, Value after) {
    output[i] = scanned(std::integral_constant<bool, IsInclusive>(), i == 0, seed, before, after);
  }

  Input input;
  Output output;
  Op op;
  Seed seed;
};

template <bool IsInclusive, class Keys, class Equal, class Input, class Output, class Op, class Seed>
struct ScanByKey {
  using Item = ScanValue<Op, Seed, Input>;
  using Value = KeyValuePair<unsigned, Item>;

  // A key says whether a run starts within the span that was summed.
  struct Join {
    Op op;
    __HEDDLE_CUB_DEVICE Value operator()(Value a, Value b) {
      return b.key ? b : Value(a.key, op(a.value, b.value));
    }
  };

  __HEDDLE_CUB_DEVICE Value load(Count i) {
    const Item item = Item(input[i]);
    return is_head(i) ? Value(1, seeded(seed, item, op.op)) : Value(0, item);
  }
  __HEDDLE_CUB_DEVICE void store(Count i, Value before, Value after) {
    output[i] = scanned(std::integral_constant<bool, IsInclusive>(), !IsInclusive && is_head(i), seed,
                        before.value, after.value);
  }

  Heads<Keys, Equal> is_head;
  Input input;
  Output output;
  Join op;
  Seed seed;
};

template <bool IsInclusive, class Keys, class Equal, class Input, class Output, class Op, class Seed>
cudaError_t scan_by_key(__HEDDLE_CUB_STORAGE, Keys keys, Equal equal, Input input, Output output, Op op,
                        Seed seed, Count items, cudaStream_t stream) {
  using Job = ScanByKey<IsInclusive, Keys, Equal, Input, Output, Op, Seed>;
  return apart_from(output, keys, storage ? items : 0, stream, [&](Keys own) {
    return scan({storage, storage_bytes}, Job{{own, equal}, input, output, {op}, seed}, items, stream);
  });
}

}  // namespace detail

struct DeviceScan {
  using Count = detail::Count;

  template <class Input, class Output, class Op, class Seed>
  static detail::IfIterator<Output> InclusiveScanInit(__HEDDLE_CUB_STORAGE, Input input, Output output, Op op,
                                                      Seed initial, Count items, __HEDDLE_CUB_STREAM) {
    using Job = detail::PlainScan<true, Input, Output, Op, Seed>;
    return detail::scan({storage, storage_bytes}, Job{input, output, op, initial}, items, stream);
  }
  template <class Input, class Output, class Op>
  static detail::IfIterator<Op> InclusiveScan(__HEDDLE_CUB_STORAGE, Input input, Output output, Op op,
                                              Count items, __HEDDLE_CUB_STREAM) {
    return InclusiveScanInit(storage, storage_bytes, input, output, op, NullType(), items, stream);
  }
  template <class Input, class Output>
  static detail::IfIterator<Output> InclusiveSum(__HEDDLE_CUB_STORAGE, Input input, Output output,
                                                 Count items, __HEDDLE_CUB_STREAM) {
    return InclusiveScan(storage, storage_bytes, input, output, Sum(), items, stream);
  }

  template <class Input, class Output, class Op, class Seed, class = detail::ValueOf<Output>>
  static cudaError_t ExclusiveScan(__HEDDLE_CUB_STORAGE, Input input, Output output, Op op, Seed initial,
                                   Count items, __HEDDLE_CUB_STREAM) {
    using Job = detail::PlainScan<false, Input, Output, Op, Seed>;
    return detail::scan({storage, storage_bytes}, Job{input, output, op, initial}, items, stream);
  }
  template <class Input, class Output>
  static detail::IfIterator<Output> ExclusiveSum(__HEDDLE_CUB_STORAGE, Input input, Output output,
                                                 Count items, __HEDDLE_CUB_STREAM) {
    return ExclusiveScan(storage, storage_bytes, input, output, Sum(), detail::ValueOf<Input>(), items,
                         stream);
  }

  // In place

  template <class Data, class Op>
  static cudaError_t InclusiveScan(__HEDDLE_CUB_STORAGE, Data data, Op op, Count items,
                                   cudaStream_t stream = 0) {
    return InclusiveScan(storage, storage_bytes, data, data, op, items, stream);
  }
  template <class Data>
  static cudaError_t InclusiveSum(__HEDDLE_CUB_STORAGE, Data data, Count items, cudaStream_t stream = 0) {
    return InclusiveSum(storage, storage_bytes, data, data, items, stream);
  }
  template <class Data, class Op, class Seed>
  static cudaError_t ExclusiveScan(__HEDDLE_CUB_STORAGE, Data data, Op op, Seed initial, Count items,
                                   cudaStream_t stream = 0) {
    return ExclusiveScan(storage, storage_bytes, data, data, op, initial, items, stream);
  }
  template <class Data>
  static cudaError_t ExclusiveSum(__HEDDLE_CUB_STORAGE, Data data, Count items, cudaStream_t stream = 0) {
    return ExclusiveSum(storage, storage_bytes, data, data, items, stream);
  }

  // By key

  template <class Keys, class Input, class Output, class Op, class Equal = Equality>
  static cudaError_t InclusiveScanByKey(__HEDDLE_CUB_STORAGE, Keys keys, Input input, Output output, Op op,
                                        Count items, Equal equal = Equal(), __HEDDLE_CUB_STREAM) {
    return detail::scan_by_key<true>(storage, storage_bytes, keys, equal, input, output, op, NullType(),
                                     items, stream);
  }
  template <class Keys, class Input, class Output, class Equal = Equality>
  static cudaError_t InclusiveSumByKey(__HEDDLE_CUB_STORAGE, Keys keys, Input input, Output output,
                                       Count items, Equal equal = Equal(), __HEDDLE_CUB_STREAM) {
    return InclusiveScanByKey(storage, storage_bytes, keys, input, output, Sum(), items, equal, stream);
  }
  template <class Keys, class Input, class Output, class Op, class Seed, class Equal = Equality>
  static cudaError_t ExclusiveScanByKey(__HEDDLE_CUB_STORAGE, Keys keys, Input input, Output output, Op op,
                                        Seed initial, Count items, Equal equal = Equal(),
                                        __HEDDLE_CUB_STREAM) {
    return detail::scan_by_key<false>(storage, storage_bytes, keys, equal, input, output, op, initial, items,
                                      stream);
  }
  template <class Keys, class Input, class Output, class Equal = Equality>
  static cudaError_t ExclusiveSumByKey(__HEDDLE_CUB_STORAGE, Keys keys, Input input, Output output,
                                       Count items, Equal equal = Equal(), __HEDDLE_CUB_STREAM) {
    return ExclusiveScanByKey(storage, storage_bytes, keys, input, output, Sum(), detail::ValueOf<Input>(),
                              items, equal, stream);
  }
};

}  // namespace cub
