#undef CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <cuda_runtime.h>

unsigned long long legacy_files_default_stream() {
  unsigned long long id = 0;
  cudaStreamGetId(0, &id);
  return id;
}
