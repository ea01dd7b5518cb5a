// Clusters of blocks: where a block is in its cluster, the barrier, and one another's shared memory.
#pragma once

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

#define __HEDDLE_TRIPLE(name)                                                \
  dim3(__nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(), \
       __nvvm_read_ptx_sreg_##name##_z())
__HEDDLE_DEVICE dim3 __clusterDim() { return __HEDDLE_TRIPLE(cluster_nctaid); }
__HEDDLE_DEVICE dim3 __clusterRelativeBlockIdx() { return __HEDDLE_TRIPLE(cluster_ctaid); }
__HEDDLE_DEVICE dim3 __clusterGridDimInClusters() { return __HEDDLE_TRIPLE(nclusterid); }
__HEDDLE_DEVICE dim3 __clusterIdx() { return __HEDDLE_TRIPLE(clusterid); }
#undef __HEDDLE_TRIPLE
__HEDDLE_DEVICE unsigned __clusterDimIsSpecified() { return __nvvm_is_explicit_cluster(); }
__HEDDLE_DEVICE unsigned __clusterRelativeBlockRank() { return __nvvm_read_ptx_sreg_cluster_ctarank(); }
__HEDDLE_DEVICE unsigned __clusterSizeInBlocks() { return __nvvm_read_ptx_sreg_cluster_nctarank(); }

__HEDDLE_DEVICE void __cluster_barrier_arrive() { __nvvm_barrier_cluster_arrive(); }
__HEDDLE_DEVICE void __cluster_barrier_arrive_relaxed() { __nvvm_barrier_cluster_arrive_relaxed(); }
__HEDDLE_DEVICE void __cluster_barrier_wait() { __nvvm_barrier_cluster_wait(); }
__HEDDLE_DEVICE void __threadfence_cluster() { asm volatile("fence.sc.cluster;" ::: "memory"); }

__HEDDLE_DEVICE unsigned __isCtaShared(const void* pointer) { return __isShared(pointer); }
__HEDDLE_DEVICE unsigned __isClusterShared(const void* pointer) {
  return __nvvm_isspacep_shared_cluster(pointer);
}

__HEDDLE_DEVICE unsigned __cluster_query_shared_rank(const void* pointer) {
  return __HEDDLE_PTX(unsigned, "r", "getctarank.u64 %0, %1;", "l"(pointer));
}
__HEDDLE_DEVICE void* __cluster_map_shared_rank(const void* pointer, unsigned rank) {
  return __HEDDLE_PTX(void*, "l", "mapa.u64 %0, %1, %2;", "l"(pointer), "r"(rank));
}

#endif
