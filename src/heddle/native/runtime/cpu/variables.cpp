#include "cpu/variables.h"

#include <string.h>

#include "support/arithmetic.h"
#include "support/images.h"

namespace heddle::cpu {

Variables::Instance::Instance(Variables& all, const HeddleModule& module) : all_(all), module_(module) {
  Lock lock(all.mutex_);
  const auto [entry, is_new] = all.modules_.try_emplace(&module);
  Known& known = entry->second;
  for (const Instance* other : known.instances) {
    if (!other->displacement_) reserve_copy();
  }

  for (uint32_t i = 0; i < module.variable_count; i++) {
    const HeddleCpuVariable& variable = module.variables[i];
    char* const begin = locate(variable).begin;
    const bool is_constant = variable.flags & HEDDLE_READ_ONLY;
    if (is_new) {  // The loader has set the values. Keep them, for other devices and for after a reset.
      known.initial.emplace_back(begin,
                                 is_constant || starts_as_zeros(begin) ? begin : begin + variable.bytes);
    } else if (!is_constant && ((variable.flags & HEDDLE_PER_DEVICE) || known.instances.empty())) {
      if (!known.initial[i].empty()) {
        memcpy(begin, known.initial[i].data(), variable.bytes);
      } else if (!displacement_) {
        memset(begin, 0, variable.bytes);
      }
    }
  }
  for (uint32_t i = 0; i < module.pointer_count; i++) {
    char* const place = module.pointers[i].variable + module.pointers[i].offset + displacement_;
    int64_t pointer;
    memcpy(&pointer, place, sizeof pointer);
    pointer += displacement_;
    if (displacement_) memcpy(place, &pointer, sizeof pointer);
  }
  known.instances.push_back(this);
}

Variables::Instance::~Instance() {
  Lock lock(all_.mutex_);
  const auto known = all_.modules_.find(&module_);
  if (known == all_.modules_.end()) return;
  auto& instances = known->second.instances;
  auto own = instances.begin();
  while (*own != this) ++own;
  instances.erase(own);
}

// The host's data may lie between the variables, but its pages in the copy are never touched.
void Variables::Instance::reserve_copy() {
  constexpr uint64_t alignment = 64 * KiB;
  uint64_t begin = UINT64_MAX, end = 0;
  for (uint32_t i = 0; i < module_.variable_count; i++) {
    const HeddleCpuVariable& variable = module_.variables[i];
    if (!(variable.flags & HEDDLE_PER_DEVICE)) continue;
    begin = lesser(begin, uintptr_t(variable.address));
    end = greater(end, uintptr_t(variable.address) + variable.bytes);
  }
  if (!end) return;
  require(copy_.reserve(end - begin + alignment + 2 * HEDDLE_BUFFER_SLACK), cudaErrorMemoryAllocation);
  displacement_ = (uintptr_t(copy_.begin()) + HEDDLE_BUFFER_SLACK - begin + alignment - 1) & ~(alignment - 1);
}

Allocation Variables::Instance::locate(const HeddleCpuVariable& variable) const {
  char* const begin =
      static_cast<char*>(variable.address) + (variable.flags & HEDDLE_PER_DEVICE ? displacement_ : 0);
  return {begin, variable.bytes, MemoryKind::device, 0, (variable.flags & HEDDLE_READ_ONLY) != 0};
}

void Variables::forget(const HeddleModule& module) {
  Lock lock(mutex_);
  modules_.erase(&module);
}

Allocation Variables::find(const void* address) {
  Lock lock(mutex_);
  for (const auto& [module, known] : modules_) {
    for (const Instance* instance : known.instances) {
      for (uint32_t i = 0; i < module->variable_count; i++) {
        const Allocation variable = instance->locate(module->variables[i]);
        if (uintptr_t(address) - uintptr_t(variable.begin) < variable.bytes) return variable;
      }
    }
  }
  return {};
}

}  // namespace heddle::cpu
