// One pass of a radix sort in a block: where each key goes, by one digit, with equal digits kept in order.
#pragma once

#include "../block/block_scan.cuh"

namespace cub {
namespace detail {

// Some bits of a key, in the order of the sort.
struct Digit {
  int first_bit, bits;
  bool is_descending;

  template <class Key>
  __HEDDLE_CUB_DEVICE unsigned operator()(Key key) const {
    using Number = Traits<Key>;
    static_assert(Number::PRIMITIVE, "radix sorts take integers and floats as keys");
    typename Number::UnsignedBits raw;
    __builtin_memcpy(&raw, static_cast<void*>(&key), sizeof raw);
    if (Number::CATEGORY == FLOATING_POINT && raw == Number::HIGH_BIT) raw = 0;  // The zeros are equal.
    const unsigned ascending = unsigned(Number::TwiddleIn(raw) >> first_bit);
    return (is_descending ? ~ascending : ascending) & ~(~0u << bits);
  }
};

// The keys are warp-striped. Lanes find those that share their digit by votes, and count them in their warp's
// own row (Adinets and Merrill, "Onesweep", 2022). A scan over the rows then joins the warps.
template <int Bits, int X, int Y = 1, int Z = 1>
struct RadixRank {
  using Group = Block<X, Y, Z>;
  using Scan = BlockScan<int, X, BLOCK_SCAN_WARP_SCANS, Y, Z>;
  static constexpr int digits = 1 << Bits, counters = digits * Group::warps;
  static constexpr int share = (counters + Group::threads - 1) / Group::threads;

  // `ranks` comes in as the digits.
  template <int Items>
  __HEDDLE_CUB_DEVICE void rank(int (&ranks)[Items]) {
    const Lanes lanes = Group().warp();
    int* const row = counts[Group().rank() / 32];
    for (int digit = lanes.rank; digit < digits; digit += lanes.count) row[digit] = 0;
    lanes.sync();

    int within_warp[Items];
#pragma unroll
    for (int i = 0; i < Items; i++) {
      const unsigned peers = lanes_with(lanes, ranks[i]);
      within_warp[i] = row[ranks[i]] + __popc(peers & ~(~0u << lanes.rank));
      lanes.sync();
      if (peers >> lanes.rank == 1) row[ranks[i]] = within_warp[i] + 1;
      lanes.sync();
    }
    __syncthreads();
    scan_counts();
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Items; i++) ranks[i] = row[ranks[i]] + within_warp[i];
  }

  // After `rank`.
  __HEDDLE_CUB_DEVICE int keys_before(int digit) const { return counts[0][digit]; }

  static __HEDDLE_CUB_DEVICE unsigned lanes_with(Lanes lanes, int digit) {
    unsigned peers = lanes.mask();
#pragma unroll
    for (int bit = 0; bit < Bits; bit++) {
      const bool is_set = digit >> bit & 1;
      peers &= lanes.ballot(is_set) ^ (is_set ? 0 : ~0u);
    }
    return peers;
  }

  __HEDDLE_CUB_DEVICE void scan_counts() {
    const Places places = blocked<share>(Group().rank());
    int own[share];
#pragma unroll
    for (int i = 0; i < share; i++) own[i] = places[i] < counters ? in_order(places[i]) : 0;
    Scan(scan).ExclusiveSum(own, own);
#pragma unroll
    for (int i = 0; i < share; i++) {
      if (places[i] < counters) in_order(places[i]) = own[i];
    }
  }

  __HEDDLE_CUB_DEVICE int& in_order(unsigned place) {
    return counts[place % Group::warps][place / Group::warps];
  }

  int counts[Group::warps][digits];
  typename Scan::TempStorage scan;
};

}  // namespace detail
}  // namespace cub
