// Accesses outside their object, or not aligned to their type.

__global__ void scale(int* x, int n) {
  const int i = global_index();
  if (faulty ? i <= n : i < n) x[i] = 2 * i;  // ! out-of-bounds
}
CASE(global_one_past_the_end) { scale<<<4, 32>>>(Buffer<>(100), 100); }

__global__ void difference(const int* x, int* out) {
  const int i = threadIdx.x;
  if (faulty || i > 0) out[i] = x[i] - x[i - 1];  // ! out-of-bounds
}
CASE(global_before_the_start) { difference<<<1, 32>>>(Buffer<>(32), Buffer<>(32)); }

__global__ void read_words(const char* text, int* out) {
  out[threadIdx.x] = reinterpret_cast<const int*>(text)[threadIdx.x];  // ! out-of-bounds
}
CASE(global_by_one_byte) { read_words<<<1, 8>>>(Buffer<char>(faulty ? 31 : 32), Buffer<>(8)); }

__global__ void write_second_row(int* x, int pitch) {
  x[pitch + threadIdx.x] = 0;  // ! out-of-bounds
}
CASE(global_as_far_as_the_next_allocation) {
  Buffer<> first(256), second(256);
  write_second_row<<<1, 32>>>(first, faulty ? 256 + 128 : 128);
}

__global__ void copy_quads(float4* to, const float4* from, int n) {
  if (threadIdx.x < (faulty ? (n + 3) / 4 : n / 4)) to[threadIdx.x] = from[threadIdx.x];  // ! out-of-bounds
}
CASE(global_vector_over_the_end) {
  Buffer<float> to(32), from(30);
  copy_quads<<<1, 32>>>(reinterpret_cast<float4*>(to.data), reinterpret_cast<float4*>(from.data), 30);
}

__global__ void count_values(const int* x, int* bins) {
  atomicAdd(&bins[faulty ? x[threadIdx.x] : x[threadIdx.x] - 1], 1);  // ! out-of-bounds
}
CASE(global_atomic) { count_values<<<1, 32>>>(Buffer<>(32), Zeros(32)); }

__global__ void store_through(int* p) {
  *p = 1;  // ! out-of-bounds
}
CASE(null_pointer) {
  Buffer<> x(1);
  store_through<<<1, 1>>>(faulty ? nullptr : x.data);
}

__device__ int first_table[8], second_table[8];
__global__ void fill_tables() {
  if (threadIdx.x < 8) second_table[threadIdx.x] = 1;
  if (threadIdx.x < (faulty ? 9 : 8)) first_table[threadIdx.x] = 2;  // ! out-of-bounds
}
CASE(device_variable) { fill_tables<<<1, 32>>>(); }

__constant__ int weights[5] = {1, 2, 3, 2, 1};
__global__ void weigh(int* out) {
  out[threadIdx.x] = weights[threadIdx.x % (faulty ? 6 : 5)];  // ! out-of-bounds
}
CASE(constant_variable) { weigh<<<1, 32>>>(Buffer<>(32)); }

__global__ void two_tiles(int* out) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = second[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = second[0] + first[threadIdx.x + faulty];  // ! out-of-bounds
}
CASE(shared_into_its_neighbour) { two_tiles<<<1, 32>>>(Buffer<>(32)); }

__global__ void reverse(int* x) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = x[threadIdx.x];  // ! out-of-bounds
  __syncthreads();
  x[threadIdx.x] = dynamic[0];
}
CASE(shared_size_in_elements) { reverse<<<1, 64, faulty ? 64 : 64 * sizeof(int)>>>(Buffer<>(64)); }

__global__ void either_tile(int* out, int which) {
  __shared__ int even[32], odd[32];
  int* tile = which ? odd : even;
  tile[threadIdx.x + faulty] = 1;  // ! out-of-bounds
  __syncthreads();
  out[threadIdx.x] = tile[1];
}
CASE(shared_through_a_chosen_pointer) { either_tile<<<1, 32>>>(Buffer<>(32), 0); }

__global__ void window(int* x, int n) {
  int recent[4];
  for (int i = 0; i < n; i++) recent[i] = x[i];  // ! out-of-bounds
  x[8] = recent[x[0]];
}
CASE(local_array) { window<<<1, 1>>>(Buffer<>(9), faulty ? 5 : 4); }

__device__ int sum_down(const int* values, int last) {
  return last < 0 ? 0 : values[last] + sum_down(values, last - 1);  // ! out-of-bounds
}
__global__ void recurse(int* out, int last) {
  const int values[4] = {out[0], 2, 3, 4};
  out[0] = sum_down(values, last);
}
CASE(local_through_a_call) { recurse<<<1, 1>>>(Buffer<>(1), faulty ? 4 : 3); }

__global__ void use_heap(int* out) {
  int* list = static_cast<int*>(malloc(4 * sizeof(int)));
  for (int i = 0; i < out[3] + faulty; i++) list[i] = i;  // ! out-of-bounds
  out[0] = list[out[1]];
  free(list);
}
CASE(heap_block) { use_heap<<<1, 1>>>(Buffer<>(4)); }

__global__ void load_quad(const float* x, float* out, int offset) {
  const float4 quad = *reinterpret_cast<const float4*>(x + offset);  // ! misaligned
  *out = quad.x + quad.y + quad.z + quad.w;
}
CASE(misaligned_vector) { load_quad<<<1, 1>>>(Buffer<float>(16), Buffer<float>(1), faulty ? 2 : 4); }

__global__ void carve(double* out, int count) {
  extern __shared__ char bytes[];
  double* sums = reinterpret_cast<double*>(bytes + count * sizeof(int));
  sums[threadIdx.x] = threadIdx.x;  // ! misaligned
  __syncthreads();
  out[threadIdx.x] = sums[1];  // ! misaligned
}
CASE(misaligned_in_shared) { carve<<<1, 4, 256>>>(Buffer<double>(4), faulty ? 3 : 4); }
