// cuda::std stands for the host's C++ library, whose constexpr functions device code may call.
#pragma once

#include <cstddef>

namespace cuda {
namespace std {
using namespace ::std;
}
}  // namespace cuda
