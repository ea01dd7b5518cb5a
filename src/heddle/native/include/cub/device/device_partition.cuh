#pragma once

#include "../detail/select.cuh"

namespace cub {

struct DevicePartition : detail::Selections<detail::Parted> {};

}  // namespace cub
