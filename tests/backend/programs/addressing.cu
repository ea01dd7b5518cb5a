// Each pattern of access, on buffers that begin and end at an inaccessible page, so that an idle lane or a
// wide access that strays outside faults.
#include <sys/mman.h>

#include "expect.cuh"

constexpr size_t PAGE = 4096, BYTES = 16 * PAGE;

template <class T>
T* fenced() {
  char* pages =
      static_cast<char*>(mmap(nullptr, BYTES + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + PAGE, BYTES, PROT_READ | PROT_WRITE);
  return reinterpret_cast<T*>(pages + PAGE);
}

// Thread (x, y) of a grid `w` wide, in arrays of `n` elements.
#define PATTERN(name, body)                                                                \
  struct name {                                                                            \
    static constexpr const char* label = #name;                                            \
    template <class T>                                                                     \
    __host__ __device__ static void run(const T* in, T* out, int n, int w, int x, int y) { \
      int i = y * w + x;                                                                   \
      unsigned u = i;                                                                      \
      body;                                                                                \
    }                                                                                      \
  }

PATTERN(before_the_start, if (u > 0) out[u - 1] = in[u - 1]);
PATTERN(past_the_end, if (i < 45) out[n - 45 + i] = in[n - 45 + i]);
PATTERN(reversed, out[n - 1 - i] = in[n - 1 - i] + in[i]);
PATTERN(reversed_in_part, if (u % 5) out[i] = in[n + ~u] + in[size_t(n) + ~size_t(2 * i)]);
PATTERN(every_other, if (i < 64) out[n - 127 + 2 * i] = in[n - 127 + 2 * i]);
PATTERN(three_fields, if (i < 50) for (int k = 0; k < 3; ++k) out[n - 150 + 3 * i + k] = T(i + k));
PATTERN(sum_of_fields, if (i < 70) out[i] = in[n - 210 + 3 * i] + in[n - 209 + 3 * i] + in[n - 208 + 3 * i]);
PATTERN(shared_element, out[i] = in[x / 4] + in[n - 1 - y]);
PATTERN(idle_rows, if (y == 0) out[x] = in[x - y * n] + in[-y * n]);
PATTERN(column, if (x < 20 && y < 20) out[x * w + y] = in[x * 33 + y]);
PATTERN(clamped, out[i] = in[x > 0 ? i - 1 : i] + in[(i + n - 3) % n]);
PATTERN(along_rows, if (x < 40) for (int k = 0; k < w / 16; ++k) out[i] += in[n - 1 - (x * w + k)]);
PATTERN(uneven_walk, for (int k = in[i]; k % 8; ++k) out[i] += in[n - 1 - int(in[k]) % 100]);
PATTERN(by_data, out[i] = in[n - 1 - int(in[i]) % 100]);
PATTERN(records, const T* at = in + n - 3 - int(in[i]) % 9 * 3;
        if (x % 3) out[i] = at[0] + 2 * at[1] - at[2]);
PATTERN(sparse_records, const T* at = in + int(in[i]) % 9;
        out[i] = at[0] - at[1] + 2 * at[3] - at[6] + at[7]);
PATTERN(idle_records, const T* at = in + (x % 2 ? int(in[i]) : -n); if (x % 2 && w) out[i] = at[0] - at[1]);
PATTERN(wide_records, const T* at = in + n - 2 - 40 * x; if (x < 45) out[i] = at[0] - 2 * at[1]);
PATTERN(clamped_rows, out[i] = in[min(y + 1, 5) * w + max(x - 1, 0)] - in[n - w - y * w + min(x + 1, w - 1)]);

template <class Pattern, class T>
__global__ void apply(const T* in, T* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  Pattern::run(in, out, n, gridDim.x * blockDim.x, x, y);
}

template <class Pattern, class T>
void check() {
  constexpr int n = BYTES / sizeof(T);
  T *in = fenced<T>(), *out = fenced<T>();
  for (int i = 0; i < n; ++i) in[i] = T(i * 7 % 101);
  const auto compare = [&](dim3 block) {
    std::vector<T> wanted(n);
    for (unsigned y = 0; y < 2 * block.y; ++y)
      for (unsigned x = 0; x < 3 * block.x; ++x) Pattern::run(in, wanted.data(), n, 3 * block.x, x, y);
    expect_equal(Pattern::label, out, wanted);
    std::memset(out, 0, BYTES);
  };
  apply<Pattern><<<dim3(3, 2), dim3(61, 1)>>>(in, out, n);
  compare(dim3(61, 1));
  apply<Pattern><<<dim3(3, 2), dim3(16, 7)>>>(in, out, n);
  compare(dim3(16, 7));
}

template <class T, class... Patterns>
void check_each() {
  (check<Patterns, T>(), ...);
}

// Neighbouring lanes are on the two sides of a 32-bit index's wrap, and so gigabytes apart.
template <class Index, unsigned flip>
__global__ void across_the_wrap(char* bytes, unsigned first) {
  bytes[Index((first + threadIdx.x) ^ flip)] += char(1 + threadIdx.x);
}

template <class Index, unsigned flip = 0>
void check_wrap(const char* label, unsigned first) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char* middle =
      static_cast<char*>(mmap(nullptr, 7ull << 30, PROT_READ | PROT_WRITE, flags, -1, 0)) + (5ull << 29);
  across_the_wrap<Index, flip><<<1, 32>>>(middle, first);
  cudaDeviceSynchronize();
  std::vector<char> got, wanted;
  for (unsigned lane = 0; lane < 32; ++lane) {
    got.push_back(middle[Index((first + lane) ^ flip)]);
    wanted.push_back(char(1 + lane));
  }
  expect_equal(label, got.data(), wanted);
}

int main() {
  check_each<ELEMENT, before_the_start, past_the_end, reversed, every_other, three_fields, sum_of_fields,
             shared_element, idle_rows, column, clamped, along_rows, uneven_walk, by_data, records,
             sparse_records, idle_records, wide_records, clamped_rows, reversed_in_part>();
  check_wrap<unsigned>("unsigned wrap", 0xfffffff5);
  check_wrap<int>("signed wrap", 0x7ffffff5);
  check_wrap<unsigned, ~0u>("unsigned wrap, backwards", 0xfffffff5);
  check_wrap<int, ~0u>("signed wrap, backwards", 0x7ffffff5);
  return finish();
}
