// The grid's barrier on a card. The CPU's is in the runtime.
//
// For a cooperative launch, the driver puts the address of a workspace in %envreg1 and %envreg2, and
// otherwise zero. The workspace's second word is for the barrier, and its low 31 bits are clear between
// launches.
#pragma once

#include "prelude.h"

namespace grid {

constexpr uint32 kPhase = 1u << 31;

INLINE uint32* workspace() {
  uint32 high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  return reinterpret_cast<uint32*>(uint64(high) << 32 | low);
}

}  // namespace grid

EXPORT uint32 __heddle_grid_is_cooperative() { return grid::workspace() != nullptr; }

// What the blocks add comes to exactly kPhase, so the last to arrive flips that bit and leaves the rest
// clear.
EXPORT uint32 __heddle_grid_arrive() {
  if (!grid::workspace()) __builtin_trap();
  const uint32 blocks =
      __nvvm_read_ptx_sreg_nctaid_x() * __nvvm_read_ptx_sreg_nctaid_y() * __nvvm_read_ptx_sreg_nctaid_z();
  const bool is_first =
      !(__nvvm_read_ptx_sreg_ctaid_x() | __nvvm_read_ptx_sreg_ctaid_y() | __nvvm_read_ptx_sreg_ctaid_z());
  uint32 before;
  asm volatile("membar.gl; atom.add.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(grid::workspace() + 1), "r"(is_first ? grid::kPhase - (blocks - 1) : 1)
               : "memory");
  return before;
}

EXPORT void __heddle_grid_wait(uint32 before) {
  const volatile uint32* barrier = grid::workspace() + 1;
  while (!((*barrier ^ before) & grid::kPhase)) {
  }
  asm volatile("membar.gl;" ::: "memory");
}
