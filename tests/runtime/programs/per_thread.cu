// Built with --default-stream per-thread, and linked with legacy_default.cpp, which is not.
#include <nvToolsExtCudaRt.h>

#include <nvtx3/nvtx3.hpp>
#include <thread>

#include "ordering.h"

unsigned long long legacy_files_default_stream();

static unsigned long long id_of(cudaStream_t stream) {
  unsigned long long id;
  OK(cudaStreamGetId(stream, &id));
  return id;
}

CASE(each_file_has_its_own_default_stream) {
  EQUAL(id_of(0), id_of(cudaStreamPerThread));
  EQUAL(legacy_files_default_stream(), id_of(cudaStreamLegacy));
  int* number = new_number();
  cudaGraph_t graph = capture(0, [&] {
    append_digit<<<1, 1>>>(number, 1);
    OK(cudaMemsetAsync(number, 0, 1));
  });
  EQUAL(node_count(graph), 2);

  Gate gate(0);
  std::thread([&] {
    append_digit<<<1, 1>>>(number, 3);
    EQUAL(value_at(number), 3);
  }).join();
  gate.is_open = true;
  OK(cudaStreamSynchronize(0));
}

CASE(annotations_are_accepted) {
  NVTX3_FUNC_RANGE();
  nvtx3::scoped_range range{"range", nvtx3::rgb{1, 2, 3}};
  nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.message.ascii = "step";
  nvtxNameCudaStreamA(new_stream(), "stream");
  EQUAL(nvtxRangePushEx(&attributes), NVTX_NO_PUSH_POP_TRACKING);
  EQUAL(nvtxRangePop(), NVTX_NO_PUSH_POP_TRACKING);
}
