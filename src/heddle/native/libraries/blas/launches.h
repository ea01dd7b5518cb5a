// Chooses and launches kernels, for arguments that have been checked.
#pragma once

#include "context.h"

namespace heddle::blas {

int size_of(cudaDataType);  // 0 if cuBLAS has no use for it
View transposed(View);
// Reads the host's memory now, or leaves the device's to the kernel.
Scale scale_at(const void* place, cudaDataType, bool is_on_device);
// The type of alpha and beta. It fails for a mixture of types that is not supported.
cudaDataType scale_type_of(cublasComputeType_t, cudaDataType a, cudaDataType b, cudaDataType c);
bool allows_tf32(cublasComputeType_t);

class Launcher {
 public:
  Launcher(const cublasContext& context, cudaStream_t stream) : scratch_(context.scratch), stream_(stream) {}

  void combine(const Product&) const;
  void multiply(const Product&, bool allows_tf32 = false) const;
  void multiply_vector(const Product&) const;
  // Waits if the result is for the host.
  void reduce(Reducing, bool is_for_host) const;

  template <class Arguments>
  void launch(const char* kernel, cudaDataType type, int64_t blocks, const Arguments& arguments) const {
    if (blocks) module_for(type).launch(kernel, blocks, block_threads, stream_, arguments);
  }

 private:
  static Module& module_for(cudaDataType);
  void finish(const char* kernel, const Product&, int tile_rows, int tile_columns) const;
  bool multiply_by_plan(const Product&, bool allows_tf32) const;

  const ScratchPool& scratch_;
  const cudaStream_t stream_;
};

}  // namespace heddle::blas
