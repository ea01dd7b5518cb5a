// Having one thread of a group call a function.
#pragma once

#include "primitives.h"

namespace cooperative_groups {

template <class Group, class Function, class... Arguments>
__HEDDLE_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) static_cast<Function&&>(function)(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__HEDDLE_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments)
    -> __detail::Plain<decltype(function(static_cast<Arguments&&>(arguments)...))> {
  using Result = __detail::Plain<decltype(function(static_cast<Arguments&&>(arguments)...))>;
  struct Bytes {
    char byte[sizeof(Result)];
  };
  // The other threads have no result to offer, and the type may have no default constructor.
  return group.shfl(group.thread_rank() == 0 ? Result(function(static_cast<Arguments&&>(arguments)...))
                                             : __builtin_bit_cast(Result, Bytes{}),
                    0);
}

}  // namespace cooperative_groups
