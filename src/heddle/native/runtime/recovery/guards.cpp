#include "recovery/guards.h"

#include <string.h>

#include <algorithm>

namespace heddle {
namespace {

constexpr size_t launch_settings = 8, most_fields = 100, most_covers = 256;
constexpr int64_t most_tiles = 1 << 22;  // MOST_ROUNDS in recovery/symbols.py is no less

}  // namespace

Guards::Guards(RecoveryImage read, const KernelInfo& info)
    : image(std::move(read)),
      common_(launch_settings + image.fields.size()),
      for_launch_(image.plans[0], common_, 4),
      for_block_(image.plans[1], common_ + 4, 5),
      for_arguments_(image.plans[2], common_ + 6, Calculation::any_number) {
  bool is_whole = image.fields.size() <= most_fields && image.tile_rows && image.tile_columns &&
                  image.element_bytes - 1 < 8 && for_arguments_.results() >= gemm_least_arguments;
  for (const auto& [parameter, offset, size] : image.fields) {
    is_whole &= parameter < info.parameters.size() && size <= 8 &&
                uint64_t(offset) + size <= info.parameters[parameter].size;
  }
  if (!is_whole)
    fail(cudaErrorInvalidKernelImage, "the guards of %s are damaged; rebuild it",
         Demangled(info.name).c_str());
  for (size_t i = 0; i < common_; i++) {
    if (i < 3 || for_block_.reads(i)) shaping_.push_back(i);
  }
}

const char* Guards::check(const Launch& launch, Device& device, bool is_forced,
                          std::vector<int64_t>& gemm_arguments) {
  int64_t arguments[launch_settings + most_fields + 6] = {launch.grid.x,
                                                          launch.grid.y,
                                                          launch.grid.z,
                                                          launch.block.x,
                                                          launch.block.y,
                                                          launch.block.z,
                                                          int64_t(launch.dynamic_shared_bytes),
                                                          is_forced};
  int64_t* next = arguments + launch_settings;
  for (const auto& [parameter, offset, size] : image.fields)
    memcpy(next++, static_cast<const char*>(launch.arguments[parameter]) + offset, size);

  int64_t regular[4];
  if (const char* unmet = for_launch_.run(device, arguments, regular)) return unmet;
  const Cover cover = regular[0] ? Cover{nullptr, {0, 0, 0, regular[1], regular[2], regular[3]}}
                                 : remembered_cover(device, arguments);
  if (cover.unmet) return cover.unmet;
  std::copy(cover.box.begin(), cover.box.end(), next);
  gemm_arguments.resize(for_arguments_.results());
  return for_arguments_.run(device, arguments, gemm_arguments.data());
}

Guards::Cover Guards::remembered_cover(Device& device, int64_t* arguments) {
  std::vector<int64_t> key;
  key.reserve(shaping_.size());
  for (size_t i : shaping_) key.push_back(arguments[i]);
  Lock lock(mutex_);
  if (const auto found = covers_.find(key); found != covers_.end()) return found->second;
  if (covers_.size() == most_covers) covers_.clear();
  return covers_[key] = walk_blocks(device, arguments);
}

// A grid in any order will do, as long as its tiles make up a box, each once.
Guards::Cover Guards::walk_blocks(Device& device, int64_t* arguments) const {
  constexpr Cover too_many = {"there are at most 2^22 blocks and tiles", {}},
                  no_box = {"the blocks' tiles cover a matrix, each element once", {}};
  if (arguments[0] * arguments[1] > most_tiles / arguments[2]) return too_many;
  std::vector<std::array<int64_t, 3>> origins;
  int64_t &x = arguments[common_], &y = (&x)[1], &z = (&x)[2], &round = (&x)[3];
  for (z = 0; z < arguments[2]; z++) {
    for (y = 0; y < arguments[1]; y++) {
      for (x = 0; x < arguments[0]; x++) {
        for (round = 0;; round++) {
          int64_t results[5];
          if (const char* unmet = for_block_.run(device, arguments, results)) return {unmet, {}};
          const auto [has_left, row, column, batch, continues] = results;
          if (has_left) break;
          if (origins.size() == most_tiles) return too_many;
          origins.push_back({row, column, batch});
          if (!continues) break;
        }
      }
    }
  }
  if (origins.empty()) return no_box;

  std::sort(origins.begin(), origins.end());
  const std::array<int64_t, 3> first = origins.front(), tile = {image.tile_rows, image.tile_columns, 1};
  std::array<int64_t, 3> counts;
  for (int axis = 0; axis < 3; axis++) {
    const uint64_t steps = (uint64_t(origins.back()[axis]) - first[axis]) / tile[axis];
    if (steps >= origins.size()) return no_box;
    counts[axis] = steps + 1;
  }
  if (counts[0] * counts[1] > most_tiles || counts[0] * counts[1] * counts[2] != int64_t(origins.size()))
    return no_box;
  for (size_t i = 0; i < origins.size(); i++) {
    const int64_t steps[] = {int64_t(i) / (counts[1] * counts[2]), int64_t(i) / counts[2] % counts[1],
                             int64_t(i) % counts[2]};
    for (int axis = 0; axis < 3; axis++) {
      if (uint64_t(origins[i][axis]) - first[axis] != uint64_t(steps[axis] * tile[axis])) return no_box;
    }
  }
  return {nullptr, {first[0], first[1], first[2], counts[0] * tile[0], counts[1] * tile[1], counts[2]}};
}

}  // namespace heddle
