// Selections and partitions: a scan of which items are kept.
#pragma once

#include "scan.cuh"

namespace cub {
namespace detail {

template <class Tested, class Predicate>
struct Satisfies {
  Tested tested;
  Predicate predicate;
  __HEDDLE_CUB_DEVICE bool operator()(Count i) { return predicate(tested[i]); }
};

template <class Input, class Output>
struct Kept {
  Input input;
  Output output;
  __HEDDLE_CUB_DEVICE void keep(Count i, Count place) { output[place] = input[i]; }
  __HEDDLE_CUB_DEVICE void reject(Count, Count) {}
};

// The rejected items fill the output backwards from its end.
template <class Input, class Output>
struct Parted {
  Input input;
  Output output;
  __HEDDLE_CUB_DEVICE void keep(Count i, Count place) { output[place] = input[i]; }
  __HEDDLE_CUB_DEVICE void reject(Count i, Count place) { keep(i, place); }
};

template <class First, class Second>
struct BothKept {
  First first;
  Second second;
  __HEDDLE_CUB_DEVICE void keep(Count i, Count place) { first.keep(i, place), second.keep(i, place); }
  __HEDDLE_CUB_DEVICE void reject(Count, Count) {}
};

template <class Test, class Mover, class CountOutput>
struct Selection {
  using Value = Count;

  __HEDDLE_CUB_DEVICE Count load(Count i) { return is_kept(i); }
  __HEDDLE_CUB_DEVICE void store(Count i, Count before, Count after) {
    if (after != (i ? before : 0)) {
      mover.keep(i, after - 1);
    } else {
      mover.reject(i, items - 1 - (i - after));
    }
    if (i == items - 1) *count = after;
  }

  Test is_kept;
  Mover mover;
  CountOutput count;
  Count items;
  Sum op;
};

template <class Test, class Mover, class CountOutput>
cudaError_t select(Scratch scratch, Test test, Mover mover, CountOutput count, Count items,
                   cudaStream_t stream) {
  return scan_and_count(scratch, Selection<Test, Mover, CountOutput>{test, mover, count, items, {}}, items,
                        count, stream);
}

template <template <class, class> class Mover>
struct Selections {
  template <class Input, class Output, class CountOutput, class Predicate>
  static IfIterator<CountOutput> If(__HEDDLE_CUB_STORAGE, Input input, Output output, CountOutput count,
                                    Count items, Predicate predicate, __HEDDLE_CUB_STREAM) {
    return apart_from(output, input, storage ? items : 0, stream, [&](Input own) {
      return select({storage, storage_bytes}, Satisfies<Input, Predicate>{own, predicate},
                    Mover<Input, Output>{own, output}, count, items, stream);
    });
  }

  template <class Input, class Flags, class Output, class CountOutput, class Predicate>
  static IfIterator<CountOutput> FlaggedIf(__HEDDLE_CUB_STORAGE, Input input, Flags flags, Output output,
                                           CountOutput count, Count items, Predicate predicate,
                                           cudaStream_t stream = 0) {
    return apart_from(output, input, storage ? items : 0, stream, [&](Input own) {
      return apart_from(output, flags, storage ? items : 0, stream, [&](Flags own_flags) {
        return select({storage, storage_bytes}, Satisfies<Flags, Predicate>{own_flags, predicate},
                      Mover<Input, Output>{own, output}, count, items, stream);
      });
    });
  }

  template <class Input, class Flags, class Output, class CountOutput>
  static IfIterator<CountOutput> Flagged(__HEDDLE_CUB_STORAGE, Input input, Flags flags, Output output,
                                         CountOutput count, Count items, __HEDDLE_CUB_STREAM) {
    return FlaggedIf(storage, storage_bytes, input, flags, output, count, items, CastOp<bool>(), stream);
  }
};

}  // namespace detail
}  // namespace cub
