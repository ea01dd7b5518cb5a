// Hopper's bulk and tensor copies, and the transaction counts that they complete. Part of cuda/barrier.
#pragma once

struct CUtensorMap_st;

namespace cuda {
namespace device {

using __BlockBarrier = barrier<thread_scope_block>;

__HEDDLE_DEVICE void barrier_expect_tx(__BlockBarrier& bar, ptrdiff_t bytes) {
  asm volatile("mbarrier.expect_tx.shared.b64 [%0], %1;" ::"r"(__heddle::shared_address(&bar)),
               "r"(unsigned(bytes))
               : "memory");
}

__HEDDLE_DEVICE __BlockBarrier::arrival_token barrier_arrive_tx(__BlockBarrier& bar, ptrdiff_t count,
                                                                ptrdiff_t bytes) {
  barrier_expect_tx(bar, bytes);
  return bar.arrive(count);
}

namespace experimental {

#define __HEDDLE_SHARED(pointer) "r"(__heddle::shared_address(pointer))
#define __HEDDLE_INWARD ".shared::cluster.global.mbarrier::complete_tx::bytes "
#define __HEDDLE_OUTWARD ".global.shared::cta.bulk_group "
#define __HEDDLE_ALL(...) __VA_ARGS__

__HEDDLE_DEVICE void cp_async_bulk_global_to_shared(void* to, const void* from, uint32_t bytes,
                                                    __BlockBarrier& bar) {
  asm volatile("cp.async.bulk" __HEDDLE_INWARD "[%0], [%1], %2, [%3];" ::__HEDDLE_SHARED(to), "l"(from),
               "r"(bytes), __HEDDLE_SHARED(&bar)
               : "memory");
}

__HEDDLE_DEVICE void cp_async_bulk_shared_to_global(void* to, const void* from, uint32_t bytes) {
  asm volatile("cp.async.bulk" __HEDDLE_OUTWARD "[%0], [%1], %2;" ::"l"(to), __HEDDLE_SHARED(from), "r"(bytes)
               : "memory");
}

#define __HEDDLE_TENSOR_COPIES(rank, corner, parameters, operands)                         \
  __HEDDLE_DEVICE void cp_async_bulk_tensor_##rank##_global_to_shared(                     \
      void* to, const CUtensorMap_st* map, __HEDDLE_ALL parameters, __BlockBarrier& bar) { \
    asm volatile("cp.async.bulk.tensor." #rank __HEDDLE_INWARD "[%0], [%1, {" corner       \
                 "}], [%2];" ::__HEDDLE_SHARED(to),                                        \
                 "l"(map), __HEDDLE_SHARED(&bar), __HEDDLE_ALL operands                    \
                 : "memory");                                                              \
  }                                                                                        \
  __HEDDLE_DEVICE void cp_async_bulk_tensor_##rank##_shared_to_global(                     \
      const CUtensorMap_st* map, __HEDDLE_ALL parameters, const void* from) {              \
    asm volatile("cp.async.bulk.tensor." #rank __HEDDLE_OUTWARD "[%1, {" corner            \
                 "}], [%0];" ::__HEDDLE_SHARED(from),                                      \
                 "l"(map), "n"(0), __HEDDLE_ALL operands                                   \
                 : "memory");                                                              \
  }
// clang-format off
__HEDDLE_TENSOR_COPIES(1d, "%3", (int x), ("r"(x)))
__HEDDLE_TENSOR_COPIES(2d, "%3, %4", (int x, int y), ("r"(x), "r"(y)))
__HEDDLE_TENSOR_COPIES(3d, "%3, %4, %5", (int x, int y, int z), ("r"(x), "r"(y), "r"(z)))
__HEDDLE_TENSOR_COPIES(4d, "%3, %4, %5, %6", (int x, int y, int z, int w), ("r"(x), "r"(y), "r"(z), "r"(w)))
__HEDDLE_TENSOR_COPIES(5d, "%3, %4, %5, %6, %7", (int x, int y, int z, int w, int v),
                       ("r"(x), "r"(y), "r"(z), "r"(w), "r"(v)))
// clang-format on
#undef __HEDDLE_TENSOR_COPIES
#undef __HEDDLE_ALL
#undef __HEDDLE_OUTWARD
#undef __HEDDLE_INWARD
#undef __HEDDLE_SHARED

__HEDDLE_DEVICE void fence_proxy_async_shared_cta() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
__HEDDLE_DEVICE void cp_async_bulk_commit_group() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

template <int Pending>
__HEDDLE_DEVICE void cp_async_bulk_wait_group_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

}  // namespace experimental

template <class Value, size_t Alignment>
__HEDDLE_DEVICE void memcpy_async_tx(Value* to, const Value* from, aligned_size_t<Alignment> bytes,
                                     __BlockBarrier& bar) {
  static_assert(Alignment >= 16, "a bulk copy needs addresses and a size that are multiples of 16");
  experimental::cp_async_bulk_global_to_shared(to, from, bytes, bar);
}

}  // namespace device
}  // namespace cuda
