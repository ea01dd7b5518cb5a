// Loads loaded_kernels.cu, from the file that MODULE names, and launches its kernels.
#include <sys/mman.h>

#include <string>

#include "driver_cases.h"

static const char* const path = getenv("MODULE");

static std::string contents() {
  std::string bytes;
  FILE* file = fopen(path, "rb");
  for (int next; (next = fgetc(file)) != EOF;) bytes += char(next);
  fclose(file);
  return bytes;
}

static CUmodule load() {
  CUmodule module;
  OK(cuModuleLoad(&module, path));
  return module;
}

static CUfunction function(CUmodule module, const char* name) {
  CUfunction found;
  OK(cuModuleGetFunction(&found, module, name));
  return found;
}

static CUresult add(CUfunction kernel, int step, unsigned threads = 64, CUstream stream = 0) {
  void* arguments[] = {&step};
  return cuLaunchKernel(kernel, 2, 1, 1, threads, 1, 1, threads * 4, stream, arguments, nullptr);
}

static int total(CUmodule module) {
  CUdeviceptr address;
  size_t bytes;
  OK(cuModuleGetGlobal(&address, &bytes, module, "total"));
  EQUAL(bytes, 4);
  return read(address);
}

struct Wide {
  double a;
  char b;
};

struct MixArguments {
  char c;
  Wide wide;
  short s;
  CUdeviceptr to;
};

CASE(greets) {
  create_context();
  CUmodule module;
  // The bytes need not outlive the call.
  const CUresult result = cuModuleLoadData(&module, contents().c_str());
  if (result != CUDA_SUCCESS) return void(printf("error %d\n", result));
  float x = 1.5f;
  void* arguments[] = {&x};
  OK(cuLaunchKernel(function(module, "greet"), 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
  OK(cuCtxSynchronize());
}

CASE(arguments_come_separately_or_in_a_buffer) {
  create_context();
  const CUfunction mix = function(load(), "mix");
  MixArguments packed = {1, {20, 30}, 400, zeros(8)};
  void* separate[] = {&packed.c, &packed.wide, &packed.s, &packed.to};
  OK(cuLaunchKernel(mix, 1, 1, 1, 2, 1, 1, 0, 0, separate, nullptr));
  EQUAL(read(packed.to + 4), 452);

  size_t bytes = sizeof packed, offset;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  packed.s = 500;
  const CUlaunchConfig config = {1, 1, 1, 2, 1, 1};
  OK(cuLaunchKernelEx(&config, mix, nullptr, extra));
  EQUAL(read(packed.to), 551);
  EQUAL(cuLaunchKernelEx(&config, mix, separate, extra), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuLaunchKernelEx(&config, mix, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
  bytes += 8;
  EQUAL(cuLaunchKernelEx(&config, mix, nullptr, extra), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  bytes = 8;
  EXPECT(cuLaunchKernelEx(&config, mix, nullptr, extra) != CUDA_SUCCESS);

  packed.s = 600;
  OK(cuFuncSetBlockShape(mix, 2, 1, 1));
  OK(cuParamSetv(mix, 0, &packed, sizeof packed));
  OK(cuParamSetSize(mix, sizeof packed));
  OK(cuLaunchGrid(mix, 1, 1));
  EQUAL(read(packed.to), 651);
  OK(cuFuncGetParamInfo(mix, 2, &offset, &bytes));
  EXPECT(offset == offsetof(MixArguments, s) && bytes == 2);
}

CASE(each_load_has_its_own_variables) {
  create_context();
  const CUmodule first = load(), second = load();
  const CUfunction stale = function(first, "add");
  EQUAL(function(first, "add"), stale);
  OK(add(stale, 1));
  OK(add(function(second, "add"), 2));
  EQUAL(total(first), 228);
  EQUAL(total(second), 356);
  OK(add(stale, 1));
  OK(cuModuleUnload(first));
  EQUAL(total(load()), 100);
  EQUAL(add(stale, 1), CUDA_ERROR_INVALID_HANDLE);
  EQUAL(cuModuleUnload(first), CUDA_ERROR_INVALID_HANDLE);

  CUfunction absent;
  CUdeviceptr address;
  CUmodule module;
  EQUAL(cuModuleGetFunction(&absent, second, "total"), CUDA_ERROR_NOT_FOUND);
  EQUAL(cuModuleGetGlobal(&address, nullptr, second, "nothing"), CUDA_ERROR_NOT_FOUND);
  EQUAL(cuModuleLoad(&module, "no such file"), CUDA_ERROR_FILE_NOT_FOUND);
  OK(cuCtxDestroy(current()));
  create_context();
  EQUAL(cuModuleGetFunction(&absent, second, "add"), CUDA_ERROR_INVALID_HANDLE);
}

CASE(launches_keep_to_the_attributes) {
  create_context();
  const CUfunction kernel = function(load(), "add");
  int value, blocks, threads, step = 0;
  void* arguments[] = {&step};
  OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
  EQUAL(value, 128);
  EQUAL(add(kernel, 1, 256), CUDA_ERROR_INVALID_VALUE);
  EQUAL(add(kernel, 1, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 60000, 0, arguments, nullptr), CUDA_ERROR_INVALID_VALUE);
  OK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 60000, 0, arguments, nullptr));
  OK(cuOccupancyMaxPotentialBlockSize(
      &blocks, &threads, kernel, [](int size) { return size_t(4) * size; }, 0, 0));
  EQUAL(threads, 128);
  OK(cuLaunchCooperativeKernel(kernel, 1, 1, 1, 128, 1, 1, 512, 0, arguments));
  EQUAL(cuLaunchCooperativeKernel(kernel, blocks + 1, 1, 1, 128, 1, 1, 512, 0, arguments),
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  OK(cuCtxSynchronize());
}

__global__ void linked(int* to) { *to = 8; }

CASE(either_api_launches_the_kernels_of_the_other) {
  cudaFunction_t from_runtime;
  OK(cudaGetFuncBySymbol(&from_runtime, (void*)linked));
  CUdeviceptr memory = zeros(4);
  void* arguments[] = {&memory};
  OK(cuLaunchKernel(from_runtime, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
  EQUAL(read(memory), 8);

  const CUmodule module = load();
  int step = 3;
  arguments[0] = &step;
  OK(cudaLaunchKernel(function(module, "add"), 1, 1, arguments, 4, 0));
  EQUAL(total(module), 103);
}

CASE(loaded_kernels_run_in_graphs) {
  create_context();
  const CUmodule module = load();
  CUstream stream;
  CUgraph graph;
  CUgraphNode captured, added, cleared;
  CUgraphExec executable;
  CUstreamCaptureStatus status;
  CUdeviceptr variable;
  OK(cuModuleGetGlobal(&variable, nullptr, module, "total"));
  OK(cuStreamCreate(&stream, 0));
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(add(function(module, "add"), 1, 64, stream));
  OK(cuStreamIsCapturing(stream, &status));
  EQUAL(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  OK(cuStreamEndCapture(stream, &graph));
  size_t count = 1;
  OK(cuGraphGetNodes(graph, &captured, &count));

  const CUDA_MEMSET_NODE_PARAMS fill = {variable, 4, 1000, 4, 1, 1};
  OK(cuGraphAddMemsetNode(&cleared, graph, nullptr, 0, &fill, current()));
  OK(cuGraphAddDependencies(graph, &cleared, &captured, 1));
  int step = 10;
  void* arguments[] = {&step};
  const CUDA_KERNEL_NODE_PARAMS launch = {function(module, "add"), 1, 1, 1, 2, 1, 1, 8, arguments};
  OK(cuGraphAddKernelNode(&added, graph, &captured, 1, &launch));
  OK(cuGraphInstantiate(&executable, graph, 0));
  EQUAL(total(module), 100);
  OK(cuGraphLaunch(executable, stream));
  EQUAL(total(module), 1148);
  step = 20;
  OK(cuGraphExecKernelNodeSetParams(executable, added, &launch));
  OK(cuGraphLaunch(executable, stream));
  EQUAL(total(module), 1168);
  OK(cuGraphExecDestroy(executable));
  OK(cuGraphDestroy(graph));
}

CASE(a_library_outlives_its_contexts) {
  OK(cuInit(0));
  CUlibrary library;
  CUkernel kernel;
  CUmodule module;
  const char* name;
  OK(cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "add"));
  OK(cuKernelGetName(&name, kernel));
  EXPECT(!strcmp(name, "add"));
  for (int round = 0; round < 2; round++) {
    OK(cudaSetDevice(0));
    OK(add(CUfunction(kernel), 1));
    OK(cuLibraryGetModule(&module, library));
    EQUAL(total(module), 228);
    CUdeviceptr managed;
    OK(cuLibraryGetManaged(&managed, nullptr, library, "last_step"));
    EQUAL(*(int*)managed, 1);
    EQUAL(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
    OK(cudaDeviceReset());
  }
  OK(cuLibraryUnload(library));
  EQUAL(cuLibraryGetKernel(&kernel, library, "add"), CUDA_ERROR_INVALID_HANDLE);
}

CASE(the_linker_takes_one_input) {
  create_context();
  char log[200] = "stale";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, (void*)sizeof log};
  CUlinkState link;
  std::string input = contents();
  OK(cuLinkCreate(2, options, values, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, &input[0], input.size() + 1, "", 0, nullptr, nullptr));
  EQUAL(log[0], 0);
  EQUAL(cuLinkAddFile(link, CU_JIT_INPUT_PTX, path, 0, nullptr, nullptr), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT(strstr(log, "-rdc") && size_t(values[1]) == strlen(log));
  void* image;
  CUmodule module;
  OK(cuLinkComplete(link, &image, nullptr));
  OK(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(link));
  EQUAL(total(module), 100);
}

// Each prefix ends where memory does.
CASE(no_damage_crashes) {
  create_context();
  const std::string whole = contents();
  const size_t room = (whole.size() / 65536 + 1) * 65536;
  char* end =
      (char*)mmap(nullptr, room + 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0) + room;
  OK(mprotect(end, 65536, PROT_NONE));
  CUmodule module;
  for (size_t size = 8; size < whole.size(); size += 1 + size / 8) {
    EQUAL(cuModuleLoadFatBinary(&module, memcpy(end - size, whole.data(), size)), CUDA_ERROR_INVALID_IMAGE);
  }
  for (size_t at = 0; at < whole.size(); at += 1 + at / 64) {
    char* image = (char*)memcpy(end - whole.size(), whole.data(), whole.size());
    image[at] ^= 0x40;
    // Padding, or the tag of a section that this device does not need, may change.
    if (cuModuleLoadFatBinary(&module, image) == CUDA_SUCCESS) EQUAL(total(module), 100);
  }
}

CASE(foreign_ptx) {
  create_context();
  const char ptx[] =
      ".version 7.0\n.target sm_50\n.address_size 64\n"
      ".visible .entry put(.param .u32 v, .param .u64 p) {\n"
      "  .reg .b32 %r; .reg .b64 %a;\n"
      "  ld.param.u32 %r, [v]; ld.param.u64 %a, [p]; st.u32 [%a], %r; ret;\n"
      "}\n";
  char log[200];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_MAX_REGISTERS};
  void* values[] = {(void*)sizeof log, log, (void*)32};
  CUmodule module;
  if (const CUresult result = cuModuleLoadDataEx(&module, ptx, 3, options, values))
    return void(printf("error %d: %s\n", result, log));
  struct {
    int value;
    CUdeviceptr to;
  } packed = {12, zeros(4)};
  size_t bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(function(module, "put"), 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
  EQUAL(read(packed.to), 12);
  CUfunction absent;
  EQUAL(cuModuleGetFunction(&absent, module, "get"), CUDA_ERROR_NOT_FOUND);
}
