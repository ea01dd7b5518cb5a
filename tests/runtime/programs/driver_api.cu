// The driver API's contexts, memory and streams, alone and mixed with the runtime API.
#include <cudaTypedefs.h>
#include <unistd.h>

#include <thread>

#include "driver_cases.h"

__global__ void store(int* to, int value) { *to = value; }
__global__ void sample(float* to, CUtexObject texture, float x, float y) {
  *to = tex2D<float>(texture, x, y);
}

template <class T>
T attribute_of(CUdeviceptr address, CUpointer_attribute attribute) {
  T value;
  OK(cuPointerGetAttribute(&value, attribute, address));
  return value;
}

CASE(calls_need_the_driver_started_and_a_context) {
  int count;
  CUdeviceptr memory;
  EQUAL(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
  EQUAL(cuMemAlloc(&memory, 4), CUDA_ERROR_NOT_INITIALIZED);
  EQUAL(cuInit(1), CUDA_ERROR_INVALID_VALUE);
  OK(cuInit(0));
  EQUAL(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
  EQUAL(cuStreamSynchronize(0), CUDA_ERROR_INVALID_CONTEXT);
  EQUAL(cuCtxPopCurrent(nullptr), CUDA_ERROR_INVALID_CONTEXT);
  EQUAL(current(), nullptr);
  OK(cudaGetLastError());
}

CASE(devices_and_errors_are_described) {
  const char* text;
  OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text));
  EXPECT(!strcmp(text, "CUDA_ERROR_NOT_FOUND"));
  OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT(!strcmp(text, "out of memory"));
  EQUAL(cuGetErrorString(CUresult(998), &text), CUDA_ERROR_INVALID_VALUE);
  EQUAL(text, nullptr);

  cudaDeviceProp properties;
  OK(cudaGetDeviceProperties(&properties, 0));
  char name[256];
  size_t bytes;
  int major, minor, value;
  CUuuid uuid;
  OK(cuDeviceGetName(name, sizeof name, 0));
  OK(cuDeviceTotalMem_v2(&bytes, 0));
  OK(cuDeviceComputeCapability(&major, &minor, 0));
  OK(cuDeviceGetUuid(&uuid, 0));
  OK(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  EXPECT(!strcmp(name, properties.name) && !memcmp(&uuid, &properties.uuid, 16));
  EXPECT(bytes == properties.totalGlobalMem && major == properties.major && minor == properties.minor);
  EQUAL(value, properties.multiProcessorCount);
  EQUAL(cuDeviceGet(&value, 99), CUDA_ERROR_INVALID_DEVICE);
  EQUAL(cuDeviceGetAttribute(&value, CUdevice_attribute(0), 0), CUDA_ERROR_INVALID_VALUE);
}

CASE(contexts_form_a_stack_in_each_thread) {
  const CUcontext outer = create_context(), inner = create_context();
  CUcontext popped;
  std::thread([&] {
    EQUAL(current(), nullptr);
    OK(cuCtxPushCurrent(outer));
    EQUAL(read(zeros(4)), 0);
  }).join();
  OK(cuCtxPopCurrent(&popped));
  EXPECT(popped == inner && current() == outer);
  OK(cuCtxPushCurrent(outer));
  OK(cuCtxSetCurrent(inner));
  OK(cuCtxDestroy(inner));
  EQUAL(current(), outer);
  EQUAL(cuCtxDestroy(inner), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EQUAL(cuCtxPushCurrent(inner), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  std::thread([&] { OK(cuCtxDestroy(outer)); }).join();
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

CASE(a_context_takes_its_own_objects_with_it) {
  const CUcontext kept = create_context();
  const CUdeviceptr survivor = zeros(4);
  const CUcontext doomed = create_context();
  const CUdeviceptr memory = zeros(4);
  CUstream stream;
  CUevent event;
  CUcontext owner;
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&event, 0));
  OK(cuStreamGetCtx(stream, &owner));
  EQUAL(owner, doomed);
  EQUAL(attribute_of<CUcontext>(survivor, CU_POINTER_ATTRIBUTE_CONTEXT), kept);
  // The runtime frees one, and may hand its address out again.
  OK(cudaFree((void*)zeros(4)));
  OK(cuCtxPushCurrent(kept));
  int* reused;
  OK(cudaMalloc(&reused, 4));
  OK(cuCtxDestroy(doomed));
  EQUAL(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
  EQUAL(cuEventQuery(event), CUDA_ERROR_INVALID_HANDLE);
  OK(cuMemFree(survivor));
  OK(cudaFree(reused));
}

CASE(the_primary_context_lasts_while_either_api_holds_it) {
  CUcontext primary;
  unsigned flags;
  int active;
  OK(cuInit(0));
  EQUAL(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSetCurrent(primary));
  const CUdeviceptr released = zeros(4);
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  EQUAL(active, 0);

  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  EQUAL(cuMemFree(released), CUDA_ERROR_INVALID_VALUE);
  const CUdeviceptr held = zeros(4);
  store<<<1, 1>>>((int*)held, 5);
  OK(cuDevicePrimaryCtxRelease(0));
  EQUAL(read(held), 5);
  EQUAL(cuCtxDestroy(primary), CUDA_ERROR_INVALID_CONTEXT);
  std::thread([&] {
    OK(cudaFree(nullptr));
    EQUAL(current(), primary);
  }).join();
  OK(cuDevicePrimaryCtxReset(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  EQUAL(active, 0);
  FAILS(cudaFree((void*)held), cudaErrorInvalidValue);
}

CASE(a_new_context_recovers_from_a_fault) {
  const CUcontext broken = create_context();
  store<<<1, 1>>>((int*)16, 1);
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  OK(cuCtxDestroy(broken));
  EQUAL(current(), nullptr);
  create_context();
  const CUdeviceptr memory = zeros(4);
  store<<<1, 1>>>((int*)memory, 2);
  EQUAL(read(memory), 2);
}

CASE(pointers_are_described) {
  create_context();
  CUdeviceptr managed, mapped, base;
  const CUdeviceptr memory = zeros(1000);
  void* pinned;
  size_t bytes;
  OK(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemHostAlloc(&pinned, 8, CU_MEMHOSTALLOC_DEVICEMAP));
  OK(cuMemHostGetDevicePointer(&mapped, pinned, 0));
  EQUAL(attribute_of<unsigned>(memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_DEVICE);
  EQUAL(attribute_of<unsigned>(mapped, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_HOST);
  EQUAL(attribute_of<unsigned>(managed, CU_POINTER_ATTRIBUTE_IS_MANAGED), 1);
  EQUAL(attribute_of<void*>(mapped, CU_POINTER_ATTRIBUTE_HOST_POINTER), pinned);
  EQUAL(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, memory), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemGetAddressRange(&base, &bytes, memory + 999));
  EXPECT(base == memory && bytes == 1000);

  unsigned type = 9;
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* place = &type;
  EQUAL(cuPointerGetAttribute(&type, wanted, CUdeviceptr(&type)), CUDA_ERROR_INVALID_VALUE);
  OK(cuPointerGetAttributes(1, &wanted, &place, CUdeviceptr(&type)));
  EQUAL(type, 0);

  const uint64_t id = attribute_of<uint64_t>(memory, CU_POINTER_ATTRIBUTE_BUFFER_ID);
  OK(cuMemFree(memory));
  EQUAL(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
  EXPECT(attribute_of<uint64_t>(zeros(1000), CU_POINTER_ATTRIBUTE_BUFFER_ID) != id);
  OK(cuMemFreeHost(pinned));
}

CASE(fills_and_copies_keep_to_their_boxes) {
  create_context();
  CUdeviceptr rows;
  size_t pitch;
  OK(cuMemAllocPitch(&rows, &pitch, 16, 6, 4));
  OK(cuMemsetD32(rows, 0x01020304, pitch * 6 / 4));
  OK(cuMemsetD2D16(rows + pitch + 2, pitch, 0xbeef, 2, 2));
  EQUAL(read<unsigned>(rows + pitch), 0xbeef0304);
  EQUAL(read<unsigned>(rows + 2 * pitch + 4), 0x0102beef);
  EQUAL(read<unsigned>(rows + 3 * pitch), 0x01020304);
  EQUAL(cuMemsetD32(rows + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);

  int cube[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, column[3] = {};
  CUDA_MEMCPY3D in = {};
  in.srcMemoryType = CU_MEMORYTYPE_HOST, in.srcHost = cube;
  in.dstMemoryType = CU_MEMORYTYPE_DEVICE, in.dstDevice = rows, in.dstPitch = pitch, in.dstHeight = 3;
  in.dstXInBytes = 4, in.dstY = 1;
  in.WidthInBytes = 8, in.Height = in.Depth = 2;
  OK(cuMemcpy3D(&in));
  CUDA_MEMCPY2D out = {};
  out.srcMemoryType = CU_MEMORYTYPE_UNIFIED, out.srcDevice = rows, out.srcPitch = pitch;
  out.srcXInBytes = 8, out.srcY = 2;
  out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = column, out.dstPitch = 4;
  out.WidthInBytes = 4, out.Height = 3;
  OK(cuMemcpy2D(&out));
  EXPECT(column[0] == 4 && column[1] == 0x01020304 && column[2] == 6);
  out.srcPitch = 8;
  EQUAL(cuMemcpy2D(&out), CUDA_ERROR_INVALID_VALUE);

  const CUdeviceptr word = zeros(4);
  OK(cuMemcpyPeer(word, current(), rows + pitch + 4, current(), 4));
  EQUAL(read(word), 1);
  EQUAL(cuMemcpyHtoD(word, cube, 8), CUDA_ERROR_INVALID_VALUE);
}

CASE(short_integers_are_scaled_by_a_texture) {
  create_context();
  const CUDA_ARRAY_DESCRIPTOR shape = {2, 2, CU_AD_FORMAT_UNSIGNED_INT16, 1};
  const unsigned short texels[] = {0, 1, 2, 65535};
  CUarray array;
  OK(cuArrayCreate(&array, &shape));
  CUDA_ARRAY_DESCRIPTOR described;
  OK(cuArrayGetDescriptor(&described, array));
  EXPECT(!memcmp(&described, &shape, sizeof shape));
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = 4;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = array;
  copy.WidthInBytes = 4, copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  unsigned short second;
  OK(cuMemcpyAtoH(&second, array, 2, 2));
  EQUAL(second, 1);

  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY, {{array}}};
  const CUDA_TEXTURE_DESC sampling = {};
  CUtexObject texture;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  const CUdeviceptr result = zeros(4);
  sample<<<1, 1>>>((float*)result, texture, 1.5f, 1.5f);
  EXPECT(read<float>(result) == 1.0f);
  OK(cuTexObjectDestroy(texture));
  OK(cuArrayDestroy(array));
  EXPECT(cuArrayDestroy(array) != CUDA_SUCCESS);
}

CASE(streams_and_events_belong_to_both_apis) {
  OK(cudaSetDevice(0));
  CUstream stream;
  cudaEvent_t start, end;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cudaEventCreate(&start));
  OK(cuEventCreate(&end, 0));
  const CUdeviceptr memory = zeros(4);
  int calls = 0;
  OK(cuEventRecord(start, stream));
  store<<<1, 1, 0, stream>>>((int*)memory, 7);
  OK(cuLaunchHostFunc(stream, [](void* count) { ++*(int*)count; }, &calls));
  OK(cuStreamAddCallback(
      stream, [](CUstream, CUresult status, void* count) { *(int*)count += 10 * !status; }, &calls, 0));
  OK(cudaEventRecord(end, stream));
  OK(cuEventSynchronize(end));
  float elapsed = -1;
  OK(cuEventElapsedTime(&elapsed, start, end));
  EXPECT(elapsed >= 0 && calls == 11 && read(memory) == 7);
  OK(cudaStreamDestroy(stream));
  EQUAL(cuStreamDestroy(stream), CUDA_ERROR_INVALID_HANDLE);
}

CASE(pools_lend_memory_in_stream_order) {
  create_context();
  const CUmemPoolProps properties = {
      CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemoryPool pool;
  CUdeviceptr own, common;
  cuuint64_t used;
  OK(cuMemPoolCreate(&pool, &properties));
  OK(cuMemAllocFromPoolAsync(&own, 1024, pool, 0));
  OK(cuMemAllocAsync(&common, 4, 0));
  OK(cuMemsetD32Async(own, 6, 1, 0));
  OK(cuMemcpyDtoDAsync(common, own, 4, 0));
  OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  EQUAL(used, 1024);
  OK(cuMemFreeAsync(own, 0));
  EQUAL(read(common), 6);
  OK(cuMemFree(common));
  OK(cuMemPoolDestroy(pool));
}

CASE(two_devices) {
  CUcontext first = create_context(), second;
  CUdevice device;
  const CUdeviceptr near = zeros(4);
  OK(cuCtxCreate(&second, 0, 1));
  OK(cudaGetDevice(&device));
  EQUAL(device, 1);
  const CUdeviceptr far = zeros(4);
  EQUAL(attribute_of<int>(far, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), 1);
  OK(cuCtxEnablePeerAccess(first, 0));
  EQUAL(cuCtxEnablePeerAccess(first, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  OK(cuStreamWriteValue32(0, far, 4, 0));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuMemcpyPeer(near, first, far, second, 4));
  EQUAL(read(near), 4);
  OK(cuCtxGetDevice(&device));
  EQUAL(device, 0);
  OK(cudaSetDevice(1));
  OK(cuCtxGetDevice(&device));
  EXPECT(device == 1 && current() != second);
}

CASE(streams_wait_for_values) {
  create_context();
  volatile unsigned* flags;
  CUdeviceptr mapped;
  OK(cuMemHostAlloc((void**)&flags, 16, CU_MEMHOSTALLOC_DEVICEMAP));
  OK(cuMemHostGetDevicePointer(&mapped, (void*)flags, 0));
  flags[0] = 0xfffffff0, flags[1] = 0;
  const CUdeviceptr wide = zeros(8);
  CUstream first, second;
  OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
  OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
  OK(cuStreamWaitValue32(first, mapped, 5, CU_STREAM_WAIT_VALUE_GEQ));
  OK(cuStreamWriteValue64(first, wide, 1ull << 40, 0));
  OK(cuStreamWaitValue64(second, wide, 3ull << 39, CU_STREAM_WAIT_VALUE_AND));
  OK(cuStreamWriteValue32(second, mapped + 4, 9, 0));
  usleep(2000);
  EQUAL(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
  __atomic_store_n(flags, 6, __ATOMIC_RELEASE);
  OK(cuStreamSynchronize(second));
  EQUAL(flags[1], 9);
}

CASE(memory_is_mapped_where_and_as_often_as_asked) {
  create_context();
  CUmemAllocationProp properties = {
      CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t unit;
  CUmemGenericAllocationHandle twice, once, retained;
  CUdeviceptr range;
  OK(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EQUAL(cuMemCreate(&once, unit / 2, &properties, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemCreate(&once, unit, &properties, 0));
  OK(cuMemCreate(&twice, unit, &properties, 0));
  OK(cuMemAddressReserve(&range, 4 * unit, 0, 0, 0));
  OK(cuMemMap(range, unit, 0, twice, 0));
  OK(cuMemMap(range + unit, unit, 0, once, 0));
  OK(cuMemMap(range + 2 * unit, unit, 0, twice, 0));
  EQUAL(cuMemMap(range, unit, 0, once, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemMap(range + 4 * unit, unit, 0, once, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemRelease(twice));
  EQUAL(cuMemRelease(twice), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemsetD8(range, 0, 4), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemSetAccess(range, 4 * unit, &access, 1), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemSetAccess(range, 3 * unit, &access, 1));

  const int across[] = {1, 2};
  OK(cudaMemcpy((void*)(range + unit - 4), across, 8, cudaMemcpyHostToDevice));
  store<<<1, 1>>>((int*)range, 3);
  EQUAL(read(range + unit), 2);
  EQUAL(read(range + 3 * unit - 4), 1);
  EQUAL(read(range + 2 * unit), 3);
  EQUAL(cuMemsetD8(range + 3 * unit - 4, 0, 8), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemRetainAllocationHandle(&retained, (void*)(range + 8)));
  EQUAL(retained, twice);
  OK(cuMemRelease(retained));

  EQUAL(cuMemAddressFree(range, 4 * unit), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemUnmap(range, unit / 2), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(range, 4 * unit));
  OK(cuMemUnmap(range, 3 * unit));
  OK(cuMemRelease(once));
  OK(cuMemAddressFree(range, 4 * unit));
}

CASE(memory_is_shared_through_a_file_descriptor) {
  create_context();
  const auto file = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, file, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t unit;
  CUmemGenericAllocationHandle original, imported;
  CUdeviceptr range;
  int descriptor;
  OK(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemCreate(&original, unit, &properties, 0));
  OK(cuMemExportToShareableHandle(&descriptor, original, file, 0));
  OK(cuMemImportFromShareableHandle(&imported, (void*)intptr_t(descriptor), file));
  close(descriptor);
  OK(cuMemAddressReserve(&range, 2 * unit, 0, 0, 0));
  EQUAL(cuMemMap(range, 2 * unit, 0, original, 0), CUDA_ERROR_NOT_SUPPORTED);
  OK(cuMemMap(range, unit, 0, original, 0));
  OK(cuMemMap(range + unit, unit, 0, imported, 0));
  OK(cuMemSetAccess(range, 2 * unit, &access, 1));
  OK(cuMemsetD32(range, 77, 1));
  EQUAL(read(range + unit), 77);
}

CASE(calls_are_found_by_name) {
  PFN_cuCtxGetDevice get_device;
  CUdriverProcAddressQueryResult status;
  OK(cudaSetDevice(0));
  OK(cudaGetDriverEntryPoint("cuCtxGetDevice", (void**)&get_device, cudaEnableDefault));
  CUdevice device = -1;
  OK(get_device(&device));
  EQUAL(device, 0);
  void* absent = &device;
  OK(cuGetProcAddress("cudaMalloc", &absent, CUDA_VERSION, 0, &status));
  EXPECT(!absent && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}
