// Copies that the threads of a group share, and that go on in the background until the group waits.
#pragma once

#include <cooperative_groups.h>

#ifdef __CUDACC__
#pragma clang system_header

#include <cuda/barrier>  // for cuda::aligned_size_t; one earlier on the include path will do as well

#include <heddle/async/copy.h>

namespace cooperative_groups {

template <class Group, class To, class From, class Size>
__HEDDLE_DEVICE void memcpy_async(const Group& group, To* to, const From* from, const Size& bytes) {
  __heddle::start_copy(__heddle::share_in(group), to, from, bytes);
  __heddle::commit_copies();
}

// Here the sizes count elements, and the lesser is copied.
template <class Group, class Element, class ToCount, class FromCount>
__HEDDLE_DEVICE void memcpy_async(const Group& group, Element* to, const ToCount& to_count,
                                  const Element* from, const FromCount& from_count) {
  const size_t room = to_count, available = from_count;
  cooperative_groups::memcpy_async(group, to, from, (room < available ? room : available) * sizeof(Element));
}

// Waits for all but the latest `Pending` copies.
template <unsigned Pending, class Group>
__HEDDLE_DEVICE void wait_prior(const Group& group) {
  __heddle::wait_for_copies<Pending>();
  group.sync();
}

template <class Group>
__HEDDLE_DEVICE auto wait(const Group& group) -> decltype(group.sync()) {
  __heddle::finish_copies();
  group.sync();
}

}  // namespace cooperative_groups
#endif
