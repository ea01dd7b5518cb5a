// Compiles only if all claims about the two sets of declarations hold.
#include <vulkan/vulkan_core.h>

#include <type_traits>

#include "vulkan/api.h"

template <class T>
constexpr int passing() {
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else {
    return std::is_pointer_v<T> ? -1 : sizeof(T);
  }
}

template <class Result, class... Parameters, class OtherResult, class... Others>
constexpr bool are_called_alike(Result (*)(Parameters...), OtherResult (*)(Others...)) {
  return passing<Result>() == passing<OtherResult>() && ((passing<Parameters>() == passing<Others>()) && ...);
}

namespace heddle::vk {
#include "claims.h"
}
