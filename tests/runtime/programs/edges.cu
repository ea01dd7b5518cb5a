// What calls return at the edges of their arguments. It builds with nvcc too, which is how edges.out is made.
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

#include <initializer_list>

static sigjmp_buf next_call;

// Prints the result, and the last error too if that is another.
template <class Call>
static void show(const char* text, Call call) {
  if (sigsetjmp(next_call, 1)) return void(printf("%s: crashes\n", text));
  const cudaError_t result = call(), last = cudaGetLastError();
  printf("%s: %s", text, cudaGetErrorName(result) + 4);
  printf(result == last ? "\n" : ", leaving %s\n", cudaGetErrorName(last) + 4);
}
#define SHOW(...) show(#__VA_ARGS__, [&] { return __VA_ARGS__; })

__device__ int variable[4];
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
static void not_a_kernel() {}
static void idle(void*) {}

static cudaError_t launch(dim3 grid, dim3 block, size_t shared = 0, void (*kernel)() = nothing) {
  return cudaLaunchKernel((const void*)kernel, grid, block, nullptr, shared, 0);
}

constexpr auto up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost, across = cudaMemcpyDeviceToDevice;
alignas(4096) static char host[1 << 16];
static char *device, *pinned, *managed;
static void* made;
static int number;
static unsigned flags;
static size_t size;

static void devices() {
  cudaDeviceProp properties;
  SHOW(cudaSetDevice(-1));
  SHOW(cudaSetDevice(99));
  SHOW(cudaInitDevice(99, 0, 0));
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(0), 0));
  SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(250), 0));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaSetDeviceFlags(1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 0));
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 99));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceEnablePeerAccess(99, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, 0));
  SHOW(cudaDeviceGetByPCIBusId(&number, "nonsense"));
  SHOW(cudaDeviceGetPCIBusId(host, 0, 0));
  SHOW(cudaDeviceGetPCIBusId(host, 64, 99));
}

static void allocations() {
  cudaPointerAttributes attributes;
  SHOW(cudaMalloc(&made, 0));
  SHOW(cudaMalloc(&made, size_t(1) << 50));
  SHOW(cudaMalloc(&made, SIZE_MAX));
  SHOW(cudaMallocPitch(&made, &size, 0, 4));
  SHOW(cudaMallocPitch(&made, &size, 4, 0));
  SHOW(cudaMallocManaged(&made, 0));
  SHOW(cudaMallocManaged(&made, 4, 0));
  SHOW(cudaMallocManaged(&made, 4, cudaMemAttachSingle));
  SHOW(cudaMallocHost(&made, 0));
  SHOW(cudaHostAlloc(&made, 4, 64));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(device + 256));
  SHOW(cudaFree(host));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeHost(host));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(pinned + 256));
  SHOW(cudaHostRegister(nullptr, 4096, 0));
  SHOW(cudaHostRegister(host, 0, 0));
  SHOW(cudaHostRegister(host, 4096, 64));
  SHOW(cudaHostRegister(pinned, 4096, 0));
  SHOW(cudaHostRegister(device, 4096, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(nullptr));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostRegister(host, 8192, 0));
  SHOW(cudaHostRegister(host + 4096, 8192, 0));
  SHOW(cudaHostUnregister(host + 4096));
  SHOW(cudaFreeHost(host + 0));
  SHOW(cudaHostUnregister(host + 0));
  SHOW(cudaHostGetDevicePointer(&made, host, 0));
  SHOW(cudaHostGetDevicePointer(&made, pinned + 4, 0));
  SHOW(cudaHostGetDevicePointer(&made, pinned, 1));
  SHOW(cudaHostGetDevicePointer(&made, device, 0));
  SHOW(cudaHostGetFlags(&flags, host));
  SHOW(cudaHostGetFlags(&flags, device));
  SHOW(cudaPointerGetAttributes(&attributes, nullptr));
  SHOW(cudaPointerGetAttributes(&attributes, host));
  SHOW(cudaMallocAsync(&made, 0, 0));
  SHOW(cudaFreeAsync(nullptr, 0));
  SHOW(cudaFreeAsync(host, 0));
  SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(0, managed, 0, 3));
  SHOW(cudaStreamAttachMemAsync(0, device, 0, cudaMemAttachGlobal));
}

static void copies() {
  SHOW(cudaMemcpy(nullptr, nullptr, 0, up));
  SHOW(cudaMemcpy(nullptr, host, 4, up));
  SHOW(cudaMemcpy(device, nullptr, 4, up));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(device, host, 0, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(device, host, 4097, up));
  SHOW(cudaMemcpy(host, device + 4095, 2, down));
  SHOW(cudaMemcpy(host, device, 4, up));
  SHOW(cudaMemcpy(device, host, 4, down));
  SHOW(cudaMemcpy(device, host, 4, across));
  SHOW(cudaMemcpy(device, device + 8, 4, up));
  SHOW(cudaMemcpy(device, pinned, 4, across));
  SHOW(cudaMemcpy(pinned, device, 4, up));
  SHOW(cudaMemcpy(managed, host, 4, down));
  SHOW(cudaMemcpy(host, host + 8, 4, up));
  SHOW(cudaMemcpy(host, host + 8, 4, down));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, up));
  SHOW(cudaMemcpy2D(device, 8, host, 4, 8, 2, up));
  SHOW(cudaMemcpy2D(device, 4, host, 4, 8, 1, up));
  SHOW(cudaMemcpy2D(device, 0, host, 0, 0, 2, up));
  SHOW(cudaMemcpy2D(device, 4, host, 4, 8, 0, up));
  SHOW(cudaMemcpy2D(device, 4096, host, 8, 8, 2, up));
  SHOW(cudaMemcpyPeer(device, 0, device + 8, 0, 4));
  SHOW(cudaMemcpyPeer(device, 99, device + 8, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(device, 0, 4097));
  SHOW(cudaMemset2D(device, 4, 0, 8, 2));
  SHOW(cudaMemset2D(device, 4, 0, 8, 1));
  SHOW(cudaMemset2D(device, 0, 0, 0, 2));
  SHOW(cudaMemcpyToSymbol(variable, host, 17));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 13));
  SHOW(cudaMemcpyToSymbol(variable, host, 0, 99));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 0, down));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 0, cudaMemcpyHostToHost));
  SHOW(cudaMemcpyFromSymbol(host, variable, 4, 0, up));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyToSymbol(host, host, 0));
  SHOW(cudaMemcpyToSymbol("variable", host, 4));
  SHOW(cudaGetSymbolAddress(&made, host));
  SHOW(cudaGetSymbolSize(&size, (const void*)nullptr));

  cudaMemcpy3DParms box = {};
  SHOW(cudaMemcpy3D(&box));
  box.srcPtr = {host, 16, 16, 4}, box.dstPtr = {device, 16, 16, 4}, box.kind = up;
  SHOW((box.extent = {16, 4, 2}, cudaMemcpy3D(&box)));
  SHOW((box.extent = {17, 4, 2}, cudaMemcpy3D(&box)));
  SHOW((box.extent = {16, 5, 2}, cudaMemcpy3D(&box)));
  SHOW((box.extent = {16, 5, 1}, cudaMemcpy3D(&box)));
  SHOW((box.extent = {16, 4, 0}, cudaMemcpy3D(&box)));
}

static void streams_and_events() {
  cudaStream_t stream;
  cudaEvent_t event, fresh, untimed;
  float time;
  cudaEventCreate(&event), cudaEventCreate(&fresh),
      cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(event), cudaEventRecord(untimed), cudaDeviceSynchronize();
  SHOW(cudaStreamCreateWithFlags(&stream, 2));
  SHOW(cudaStreamCreateWithPriority(&stream, 0, INT_MIN));
  SHOW(cudaStreamDestroy(0));
  SHOW(cudaStreamDestroy(cudaStreamLegacy));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaStreamGetFlags(0, &flags));
  SHOW(cudaStreamWaitEvent(stream, fresh, 0));
  SHOW(cudaStreamWaitEvent(stream, event, 2));
  SHOW(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  SHOW(cudaStreamWaitEvent(stream, nullptr, 0));
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SHOW(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
  SHOW(cudaEventCreateWithFlags(&fresh, 64));
  SHOW(cudaEventCreateWithFlags(&fresh, cudaEventInterprocess));
  cudaEventCreate(&fresh);
  SHOW(cudaEventQuery(fresh));
  SHOW(cudaEventSynchronize(fresh));
  SHOW(cudaEventElapsedTime(&time, event, fresh));
  SHOW(cudaEventElapsedTime(&time, event, untimed));
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW(cudaEventElapsedTime(&time, event, nullptr));
  SHOW(cudaEventRecordWithFlags(event, stream, 2));
  SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventQuery(nullptr));
  SHOW(cudaEventSynchronize(nullptr));
  SHOW(cudaEventDestroy(nullptr));
}

static void launches() {
  cudaFuncAttributes attributes;
  SHOW(launch(0, 1));
  SHOW(launch(1, 0));
  SHOW(launch(1, 1025));
  SHOW(launch(1, {32, 33}));
  SHOW(launch(1, {1, 1, 65}));
  SHOW(launch({1, 65536}, 1));
  SHOW(launch({1, 1, 65536}, 1));
  SHOW(launch(1u << 31, 1));
  SHOW(launch(1, 1, 48 << 10));
  SHOW(launch(1, 1, (48 << 10) + 1));
  SHOW(launch(1, 65, 0, bounded));
  SHOW(launch(1, 1, 0, not_a_kernel));
  SHOW(launch(1, 1, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel((const void*)nothing, 1 << 20, 1024, nullptr, 0, 0));
  SHOW(cudaFuncGetAttributes(&attributes, not_a_kernel));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, (227 << 10) + 1));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, -1));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttribute(1), 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 2048, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 32, 1 << 20));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, nothing, 32, 0, 4));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2 << 20));
}

static void captures() {
  cudaStream_t stream, other;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaStreamCreate(&stream), cudaStreamCreate(&other), cudaEventCreate(&event);
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)));
  SHOW(cudaStreamEndCapture(stream, &graph));
  const auto record = [&] { cudaEventRecord(event, stream); };
#define CAPTURING(...)                                         \
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); \
  SHOW(__VA_ARGS__);                                           \
  show("  and the capture's end", [&] { return cudaStreamEndCapture(stream, &graph); })
  CAPTURING(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CAPTURING(cudaStreamQuery(stream));
  CAPTURING(cudaStreamSynchronize(stream));
  CAPTURING(cudaStreamSynchronize(other));
  CAPTURING(cudaDeviceSynchronize());
  CAPTURING(cudaMalloc(&made, 4));
  CAPTURING(cudaMallocHost(&made, 4));
  CAPTURING(cudaFree(nullptr));
  CAPTURING(cudaMemcpy(device, host, 4, up));
  CAPTURING(cudaMemset(device, 0, 4));
  CAPTURING(cudaMemcpyAsync(device, host, 4, up, stream));
  CAPTURING(cudaMemcpyAsync(device, host, 4097, up, stream));
  CAPTURING(launch(1, 1));
  CAPTURING(cudaLaunchKernel((const void*)nothing, 1, 1025, nullptr, 0, stream));
  CAPTURING(cudaLaunchHostFunc(stream, idle, nullptr));
  CAPTURING(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  CAPTURING((record(), cudaEventQuery(event)));
  CAPTURING((record(), cudaEventSynchronize(event)));
  CAPTURING((record(), cudaStreamWaitEvent(other, event)));
  CAPTURING((record(), cudaStreamWaitEvent(other, event), cudaMemsetAsync(device, 0, 4, other)));
  CAPTURING((record(), cudaStreamWaitEvent(other, event), cudaStreamEndCapture(other, &graph)));
  CAPTURING((cudaEventRecord(event, other), cudaStreamWaitEvent(stream, event)));
}

static void arrays() {
  cudaArray_t array;
  cudaTextureObject_t texture;
  const auto format = [](int x, int y, int z, int w,
                         cudaChannelFormatKind kind = cudaChannelFormatKindUnsigned) {
    static cudaChannelFormatDesc described;
    return &(described = cudaCreateChannelDesc(x, y, z, w, kind));
  };
  SHOW(cudaMallocArray(&array, format(8, 8, 8, 0), 4, 4));
  SHOW(cudaMallocArray(&array, format(8, 16, 0, 0), 4, 4));
  SHOW(cudaMallocArray(&array, format(64, 0, 0, 0), 4, 4));
  SHOW(cudaMallocArray(&array, format(8, 0, 0, 0, cudaChannelFormatKindFloat), 4, 4));
  SHOW(cudaMallocArray(&array, format(8, 0, 0, 0), 0, 4));
  SHOW(cudaMallocArray(&array, format(8, 0, 0, 0), 131073, 4));
  SHOW(cudaMalloc3DArray(&array, format(8, 0, 0, 0), {4, 0, 4}));
  SHOW(cudaMalloc3DArray(&array, format(8, 0, 0, 0), {4, 4, 5}, cudaArrayCubemap));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaMallocArray(&array, format(32, 0, 0, 0), 4, 4));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 20, 4, up));
  SHOW(cudaMemcpy2DToArray(array, 0, 1, host, 16, 16, 4, up));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 8, 16, 4, up));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 4, down));

  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {};
  const auto create = [&] { return cudaCreateTextureObject(&texture, &resource, &sampling, nullptr); };
  resource.res.array.array = array;
  SHOW(cudaCreateSurfaceObject(&texture, &resource));
  SHOW((sampling.filterMode = cudaFilterModeLinear, create()));
  SHOW((sampling = {}, sampling.readMode = cudaReadModeNormalizedFloat, create()));
  sampling = {}, resource.resType = cudaResourceTypeLinear;
  SHOW((resource.res.linear = {device, *format(32, 0, 0, 0), 64}, create()));
  SHOW((resource.res.linear.devPtr = device + 4, create()));
  SHOW((resource.res.linear.devPtr = nullptr, create()));
  SHOW(cudaDestroyTextureObject(0));
}

static void null_results() {
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SHOW(cudaRuntimeGetVersion(nullptr));
  SHOW(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
  SHOW(cudaMemGetInfo(nullptr, &size));
  SHOW(cudaMalloc((void**)nullptr, 4));
  SHOW(cudaMallocHost((void**)nullptr, 4));
  SHOW(cudaPointerGetAttributes(nullptr, device));
  SHOW(cudaStreamCreate(nullptr));
  SHOW(cudaEventCreate(nullptr));
  SHOW(cudaFuncGetAttributes(nullptr, nothing));
  SHOW(cudaMemcpy3D(nullptr));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphLaunch(nullptr, 0));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  signal(SIGSEGV, [](int) { siglongjmp(next_call, 1); });
  if (cudaMalloc(&device, 4096) || cudaMallocHost(&pinned, 4096) || cudaMallocManaged(&managed, 4096))
    return 1;
  for (auto part :
       {devices, allocations, streams_and_events, launches, captures, arrays, copies, null_results})
    part();
  SHOW(cudaDeviceSynchronize());
}
