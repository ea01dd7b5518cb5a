// Bulk and tensor copies. A tensor's halfwords count up from 0, so that a wrong chunk says where it came
// from.
#include <cudaTypedefs.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cuda/barrier>

#include "hopper.cuh"

constexpr unsigned image_bytes = 16384, tensor_bytes = 131072;
constexpr unsigned element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
enum Type { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };
enum Action { load, store, add, least, greatest, increment, decrement, all_bits, any_bit, odd_bits };

struct Request {
  Action action;
  int rank;
  int corner[5];
  unsigned offset, bytes;
  Type type;
  char* global;
};

// Shared memory starts as `image`, and goes back there. `image[image_bytes]` says whether a wait ran out.
template <class Copy>
__device__ void with_image(char* image, const Request& request, Copy copy) {
  __shared__ uint64_t barrier;
  char* const shared = aligned_shared();
  for (unsigned at = threadIdx.x * 16; at < image_bytes; at += 16 * blockDim.x)
    *(int4*)(shared + at) = *(int4*)(image + at);
  if (threadIdx.x == 0) init_barrier(&barrier, 1);
  publish_to_copies();
  __syncthreads();
  if (threadIdx.x == 0) {
    arrive_expecting(&barrier, request.action == load ? request.bytes : 0);
    copy(shared_address(shared + request.offset), shared_address(&barrier));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; cp.async.bulk.wait_group 0;" ::
                     : "memory");
    image[image_bytes] = !passes_within(&barrier, 0, 200);
  }
  __syncthreads();
  for (unsigned at = threadIdx.x * 16; at < image_bytes; at += 16 * blockDim.x)
    *(int4*)(image + at) = *(int4*)(shared + at);
}

__device__ void copy_box(const CUtensorMap* map, char* image, const Request& r) {
  with_image(image, r, [&](unsigned box, unsigned barrier) {
#define WHEN(condition, text)                                                                       \
  if (condition)                                                                                    \
  PTX(text, "r"(box), "l"(map), "r"(barrier), "r"(r.corner[0]), "r"(r.corner[1]), "r"(r.corner[2]), \
      "r"(r.corner[3]), "r"(r.corner[4]))
#define RANK(n, corner)                                                                             \
  WHEN(r.rank == n && r.action == load,                                                             \
       "cp.async.bulk.prefetch.tensor." #n "d.L2.global [%1, " corner "]; cp.async.bulk.tensor." #n \
       "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, " corner "], [%2];");      \
  WHEN(r.rank == n && r.action == store,                                                            \
       "cp.async.bulk.tensor." #n "d.global.shared::cta.tile.bulk_group [%1, " corner "], [%0];")
#define REDUCE(which, name) \
  WHEN(r.action == which,   \
       "cp.reduce.async.bulk.tensor.2d.global.shared::cta." name ".bulk_group [%1, {%3, %4}], [%0];")
    WHEN(true, "prefetch.tensormap [%1];");
    RANK(1, "{%3}");
    RANK(2, "{%3, %4}");
    RANK(3, "{%3, %4, %5}");
    RANK(4, "{%3, %4, %5, %6}");
    RANK(5, "{%3, %4, %5, %6, %7}");
    REDUCE(add, "add");
    REDUCE(least, "min");
    REDUCE(greatest, "max");
    REDUCE(increment, "inc");
    REDUCE(decrement, "dec");
    REDUCE(all_bits, "and");
    REDUCE(any_bit, "or");
    REDUCE(odd_bits, "xor");
  });
}

__global__ void map_in_parameter(char* image, const __grid_constant__ CUtensorMap map, Request request) {
  copy_box(&map, image, request);
}

__global__ void map_in_memory(char* image, const CUtensorMap* map, Request request) {
  PTX("fence.proxy.tensormap::generic.acquire.sys [%0], 128;", "l"(map));
  copy_box(map, image, request);
}

__global__ void copy_bytes(char* image, Request r) {
  with_image(image, r, [&](unsigned shared, unsigned barrier) {
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
#define BYTES(condition, text) \
  if (condition) PTX(text, "r"(shared), "l"(r.global), "r"(r.bytes), "r"(barrier), "l"(policy))
#define REDUCE_BYTES(which, of, name)      \
  BYTES(r.action == which && r.type == of, \
        "cp.reduce.async.bulk.global.shared::cta.bulk_group." name " [%1], [%0], %2;")
    BYTES(r.action == load,
          "cp.async.bulk.prefetch.L2.global [%1], %2;"
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, "
          "[%3], %4;");
    BYTES(r.action == store, "cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], %2;");
    REDUCE_BYTES(add, f32, "add.f32");
    REDUCE_BYTES(add, f16, "add.noftz.f16");
    REDUCE_BYTES(greatest, bf16, "max.bf16");
    REDUCE_BYTES(least, s64, "min.s64");
    REDUCE_BYTES(odd_bits, u64, "xor.b64");
  });
}

// The host's side

struct Tensor {
  Type type;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box;
  unsigned swizzle = 0;
  bool fills_with_nan = false;
  std::vector<cuuint32_t> steps = {1, 1, 1, 1, 1};
  cuuint64_t strides[5] = {};

  Tensor& pad_rows() {
    strides[0] = (sizes[0] * element_bytes[type] + 31) / 16 * 16;
    for (size_t i = 1; i < sizes.size(); i++) strides[i] = strides[i - 1] * sizes[i];
    return *this;
  }

  CUresult encode(CUtensorMap* map, void* address) const {
    void* function;
    cudaDriverEntryPointQueryResult status;
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault, &status);
    return PFN_cuTensorMapEncodeTiled_v12000(function)(
        map, CUtensorMapDataType(type), sizes.size(), address, sizes.data(), strides, box.data(),
        steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CUtensorMapFloatOOBfill(fills_with_nan));
  }
};

template <class T>
void reduce_as(char* to, const char* from, Action action) {
  T &old = *(T*)to, given = *(const T*)from;
  if constexpr (std::is_integral_v<T>) {
    if (action == add) old = uint64_t(old) + given;
    if (action == increment) old = old >= given ? 0 : old + 1;
    if (action == decrement) old = old == 0 || old > given ? given : old - 1;
    if (action >= all_bits)
      old = action == all_bits ? old & given : action == any_bit ? old | given : old ^ given;
  } else if (action == add) {
    old = T(double(old) + double(given));
  }
  if ((action == least && given < old) || (action == greatest && given > old)) old = given;
}

void move_element(char* global, char* shared, Type type, Action action) {
  if (action == store) return void(std::memcpy(global, shared, element_bytes[type]));
  if (action == load) {
    std::memcpy(shared, global, element_bytes[type]);
    uint32_t& word = *(uint32_t*)shared;
    if (type >= tf32)
      word = (std::isnan(*(float*)global) ? 0x7fffffff : word + 0xfff + (word >> 13 & 1)) & ~0x1fff;
    return;
  }
  constexpr decltype(&reduce_as<int>) by_type[] = {nullptr,
                                                   nullptr,
                                                   reduce_as<uint32_t>,
                                                   reduce_as<int32_t>,
                                                   reduce_as<uint64_t>,
                                                   reduce_as<int64_t>,
                                                   reduce_as<__half>,
                                                   reduce_as<float>,
                                                   reduce_as<double>,
                                                   reduce_as<__nv_bfloat16>};
  by_type[type](global, shared, action);
}

struct Memories {
  char *global = managed<char>(tensor_bytes), *image = managed<char>(image_bytes + 1);
  std::vector<char> wanted_global, wanted_image;

  Memories(Action action, Type type) {
    for (unsigned i = 0; i < tensor_bytes / 2; i++)
      ((uint16_t*)global)[i] = action <= store ? i : random_word() & 0xbfff;
    for (unsigned i = 0; i < image_bytes / 2; i++)
      ((uint16_t*)image)[i] = action <= store ? 0xe000 + i : random_word() & 0xbfff;
    const uint32_t awkward[] = {0x3f801000, 0x3f803000, 0xbf801001, 0x3f800fff, 0x00001800, 0x807ff000,
                                0x7f7fffff, 0x7f800000, 0xff800001, 0x7fc12345, 0x80000000, 0x00400001};
    if (type >= f32_ftz) std::memcpy(global, awkward, sizeof awkward);
    if (action > store && type == f32)
      ((uint32_t*)global)[0] = 0x1234, ((uint32_t*)image)[0] = 0x4321;  // subnormal
    wanted_global.assign(global, global + tensor_bytes);
    wanted_image.assign(image, image + image_bytes);
  }

  void compare(const std::string& name) const {
    expect_memory(name + ", shared", image, wanted_image.data(), image_bytes);
    expect_memory(name + ", global", global, wanted_global.data(), tensor_bytes);
    if (image[image_bytes]) std::printf("%s: the barrier got another count of bytes\n", name.c_str());
  }
};

void check(const std::string& name, Action action, Tensor tensor, std::vector<int> corner,
           unsigned offset = 0, bool in_memory = false) {
  Memories memories(action, tensor.type);
  CUtensorMap map;
  if (CUresult result = tensor.pad_rows().encode(&map, memories.global + in_memory * 1024))
    return expect(name + ", encoding", result, 0);
  Request request = {action, int(corner.size()), {}, offset};
  std::copy(corner.begin(), corner.end(), request.corner);

  const unsigned size = element_bytes[tensor.type], span = 16 << tensor.swizzle;
  const unsigned pitch = std::max(span, tensor.box[0] * size);
  std::vector<unsigned> counts = tensor.box;
  unsigned total = counts[0];
  for (int i = 1; i < request.rank; i++) total *= counts[i] = (counts[i] - 1) / tensor.steps[i] + 1;
  for (unsigned element = 0; element < total; element++) {
    char* shared =
        &memories
             .wanted_image[swizzled(offset + element / counts[0] * pitch + element % counts[0] * size, span)];
    size_t at = 0;
    bool inside = true;
    for (unsigned i = 0, rest = element; i < corner.size(); rest /= counts[i++]) {
      const int index = corner[i] + rest % counts[i] * (i ? tensor.steps[i] : 1);
      const unsigned unit = i == 0 && action != load ? 16 / size : 1;  // A store writes whole chunks.
      inside &= index >= 0 && index / unit * unit < tensor.sizes[i];
      at += index * (i ? tensor.strides[i - 1] : size);
    }
    const uint64_t fill = tensor.fills_with_nan ? 0x7ff77ff77ff77ff7 : 0;
    if (inside) move_element(&memories.wanted_global[at], shared, tensor.type, action);
    if (!inside && action == load) std::memcpy(shared, &fill, size);
  }
  request.bytes = total * size;

  if (in_memory) {
    CUtensorMap* copy;
    expect("replacing an address", cuTensorMapReplaceAddress(&map, memories.global), 0);
    cudaMalloc(&copy, sizeof map);
    cudaMemcpy(copy, &map, sizeof map, cudaMemcpyHostToDevice);
    map_in_memory<<<1, 64, image_bytes + 1024>>>(memories.image, copy, request);
  } else {
    map_in_parameter<<<1, 64, image_bytes + 1024>>>(memories.image, map, request);
  }
  memories.compare(name);
}

template <Action action>
void boxes() {
  check("1D", action, {u32, {1000}, {64}}, {40});
  check("1D, past the end", action, {u16, {104}, {64}}, {80});
  check("2D", action, {f32, {100, 50}, {12, 7}}, {8, 3}, 128);
  check("2D, past a corner", action, {u8, {96, 50}, {48, 9}}, {80, 45});
  check("2D, outside", action, {u8, {96, 50}, {48, 9}}, {160, 0});
  check("3D", action, {f64, {20, 9, 8}, {4, 3, 5}}, {18, 2, 4});
  check("4D", action, {bf16, {16, 5, 6, 7}, {8, 2, 3, 4}}, {8, 4, 1, 2});
  check("5D", action, {s32, {8, 3, 4, 5, 6}, {4, 2, 3, 2, 3}}, {4, 1, 2, 3, 4});
  check("steps", action, {u16, {32, 20, 20}, {16, 7, 9}, 0, false, {1, 2, 3}}, {8, 1, 14});
  check("a map in memory", action, {f16, {64, 64}, {16, 8}}, {16, 8}, 0, true);
  for (unsigned swizzle : {1, 2, 3}) {
    const std::string name = "swizzle " + std::to_string(16 << swizzle);
    check(name, action, {f16, {200, 40}, {8u << swizzle, 19}, swizzle}, {24, 25});
    check(name + " in 3D", action, {u8, {256, 6, 9}, {16u << swizzle, 3, 7}, swizzle}, {16, 1, 1}, 1024);
    check(name + " off its pattern", action, {f32, {100, 40}, {4u << swizzle, 16}, swizzle}, {4, 2}, 384);
  }
}

void edges() {
  check("before the start", load, {u16, {64, 20, 3}, {32, 8, 2}}, {-8, -3, -1});
  check("a row that ends inside a chunk", load, {u16, {21, 4}, {32, 4}}, {0, 0});
  check("storing a row that ends inside a chunk", store, {u16, {21, 4}, {32, 4}}, {0, 0});
  for (Type type : {f16, bf16, f32, f64, tf32})
    check("NaN in type " + std::to_string(type), load, {type, {5, 1}, {8, 2}, 0, true}, {0, 0});
  for (Type type : {f32_ftz, tf32, tf32_ftz})
    check("loading type " + std::to_string(type), load, {type, {32}, {32}}, {0});
  check("storing tf32", store, {tf32, {32}, {32}}, {0});
}

void narrow_boxes() {
  check("64 bytes in a swizzle of 128", load, {u16, {64, 20}, {32, 10}, 3}, {0, 0});
  check("16 bytes in a swizzle of 64", load, {u16, {64, 20}, {8, 10}, 2}, {0, 0});
  check("storing 32 bytes in a swizzle of 64", store, {u16, {64, 20}, {16, 10}, 2}, {0, 0});
}

void inner_steps() { check("a step along rows", load, {u16, {64, 20}, {32, 4}, 0, false, {2, 1}}, {0, 0}); }

void reductions() {
  const auto reduce = [](Action action, std::vector<Type> types) {
    for (Type type : types)
      check("reduction " + std::to_string(action) + " of type " + std::to_string(type), action,
            {type, {64, 6}, {64 / element_bytes[type], 8}, 2}, {0, 0});
  };
  reduce(add, {u32, s32, u64, f16, bf16, f32});
  for (Action action : {least, greatest}) reduce(action, {u32, s32, u64, s64, f16, bf16});
  for (Action action : {increment, decrement, all_bits, any_bit, odd_bits}) reduce(action, {u32});
  reduce(odd_bits, {u64});
  reduce(add, {f64});
}

void bytes() {
  const std::pair<Action, Type> all[] = {{load, u8},       {store, u8},  {add, f32},     {add, f16},
                                         {greatest, bf16}, {least, s64}, {odd_bits, u64}};
  for (const auto& [action, type] : all) {
    Memories memories(action, type);
    const unsigned start = action <= store ? 48 : 0, count = 2000;
    for (unsigned at = 0; at < count; at += element_bytes[type])
      move_element(&memories.wanted_global[2 * start + at], &memories.wanted_image[start + at], type, action);
    copy_bytes<<<1, 64, image_bytes + 1024>>>(
        memories.image, {action, 0, {}, start, count, type, memories.global + 2 * start});
    memories.compare("action " + std::to_string(action) + " on type " + std::to_string(type));
  }
}

void encoding() {
  char* const memory = managed<char>(256);
  CUtensorMap maps[2];
  const auto gives = [&](const char* name, CUresult wanted, auto change) {
    Tensor tensor = {f16, {64, 64}, {32, 8}};
    change(tensor.pad_rows());
    expect(name, tensor.encode(maps, memory), wanted);
  };
#define ACCEPTS(...) gives(#__VA_ARGS__, CUDA_SUCCESS, [](Tensor& t) { __VA_ARGS__; })
#define REFUSES(...) gives(#__VA_ARGS__, CUDA_ERROR_INVALID_VALUE, [](Tensor& t) { __VA_ARGS__; })
  ACCEPTS(t.sizes[1] = 1ull << 32);
  REFUSES(t.sizes[1] = (1ull << 32) + 1);
  REFUSES(t.sizes[0] = 0);
  REFUSES(t.sizes.assign(6, 1), t.box.assign(6, 8), t.steps.assign(6, 1));
  ACCEPTS(t.strides[0] = 16);
  ACCEPTS(t.strides[0] = 0);
  REFUSES(t.strides[0] = 136);
  REFUSES(t.strides[0] = 1ull << 40);
  ACCEPTS(t.box = {256, 256});
  REFUSES(t.box = {256, 256}, t.type = f32);
  REFUSES(t.box[1] = 257);
  REFUSES(t.box[1] = 0);
  REFUSES(t.box[0] = 12);
  ACCEPTS(t.steps[1] = 8);
  REFUSES(t.steps[1] = 9);
  REFUSES(t.steps[0] = 0);
  REFUSES(t.swizzle = 1);
  ACCEPTS(t.swizzle = 3);
  REFUSES(t.swizzle = 7);
  REFUSES(t.type = Type(16));
  REFUSES(t.type = u16, t.fills_with_nan = true);
  Tensor plain = {f16, {64}, {32}};
  expect("no address", plain.encode(maps, nullptr), CUDA_SUCCESS);
  expect("a misaligned address", plain.encode(maps, memory + 8), CUDA_ERROR_INVALID_VALUE);
  expect("a misaligned map", plain.encode((CUtensorMap*)&maps[0].opaque[1], memory), CUDA_SUCCESS);
  expect("no map", plain.encode(nullptr, memory), CUDA_ERROR_INVALID_VALUE);
  expect("no strides",
         cuTensorMapEncodeTiled(maps, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 1, memory, plain.sizes.data(), nullptr,
                                plain.box.data(), plain.steps.data(), {}, {}, {}, {}),
         CUDA_ERROR_INVALID_VALUE);
}

// The Programming Guide's way, with no PTX in sight.
__global__ void double_tile(const __grid_constant__ CUtensorMap map, int* first_row) {
  namespace copies = cuda::device::experimental;
  __shared__ alignas(128) int tile[8][16];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x), copies::fence_proxy_async_shared_cta();
  __syncthreads();
  if (threadIdx.x == 0) copies::cp_async_bulk_tensor_2d_global_to_shared(tile, &map, 16, 8, barrier);
  if (threadIdx.x == 0) (void)cuda::device::barrier_arrive_tx(barrier, 1, sizeof tile);
  if (threadIdx.x != 0) (void)barrier.arrive();
  wait(cuda::device::barrier_native_handle(barrier), 0);
  tile[threadIdx.x / 16][threadIdx.x % 16] *= 2;
  copies::fence_proxy_async_shared_cta();
  __syncthreads();
  if (threadIdx.x != 0) return;
  copies::cp_async_bulk_tensor_2d_shared_to_global(&map, 16, 8, tile);
  copies::cp_async_bulk_shared_to_global(first_row, tile, sizeof tile[0]);
  copies::cp_async_bulk_commit_group();
  copies::cp_async_bulk_wait_group_read<0>();
}

void library() {
  int* const matrix = managed<int>(32 * 16);
  std::vector<int> wanted(32 * 16);
  for (int i = 0; i < 32 * 16; i++)
    matrix[i] = i, wanted[i] = i < 16 ? 2 * (272 + i) : i >= 256 && i % 32 >= 16 ? 2 * i : i;
  CUtensorMap map;
  Tensor{s32, {32, 16}, {16, 8}, 0, false, {1, 1}, {128}}.encode(&map, matrix);
  double_tile<<<1, 128>>>(map, matrix);
  expect_memory("a doubled tile", matrix, wanted.data(), 4 * wanted.size());
}

template <Action action, int rank, int x, int y, unsigned offset, cudaError_t wanted>
void fault() {
  Memories memories(action, u16);
  CUtensorMap map;
  Tensor{u16, {64, 64}, {8, 8}}.pad_rows().encode(&map, memories.global);
  const Request request = {action, rank, {x, y}, offset, 128, u16, memories.global};
  if (rank) map_in_parameter<<<1, 64, image_bytes + 1024>>>(memories.image, map, request);
  if (!rank) copy_bytes<<<1, 64, image_bytes + 1024>>>(memories.image, request);
  expect("the error", cudaDeviceSynchronize(), wanted);
}

int main(int, char** arguments) {
  return run_group(arguments[1], {{"loads", boxes<load>},
                                  {"stores", boxes<store>},
                                  {"edges", edges},
                                  {"narrow_boxes", narrow_boxes},
                                  {"inner_steps", inner_steps},
                                  {"reductions", reductions},
                                  {"bytes", bytes},
                                  {"encoding", encoding},
                                  {"library", library},
                                  {"misaligned_box", fault<load, 2, 0, 0, 16, cudaErrorMisalignedAddress>},
                                  {"misaligned_bytes", fault<load, 0, 0, 0, 8, cudaErrorMisalignedAddress>},
                                  {"misaligned_corner", fault<load, 2, 3, 0, 0, cudaErrorIllegalInstruction>},
                                  {"negative_store", fault<store, 2, 0, -1, 0, cudaErrorIllegalInstruction>},
                                  {"wrong_rank", fault<load, 3, 0, 0, 0, cudaErrorIllegalInstruction>},
                                  {"overrun", fault<load, 2, 0, 0, 65536, cudaErrorIllegalAddress>}});
}
