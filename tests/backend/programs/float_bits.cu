// The low bits of a floating-point result are stored or extended, and must not be taken for its value.
#include <cuda_fp16.h>

#include <cstdint>

#include "expect.cuh"

struct Pieces {
  alignas(16) uint32_t words[4];
  uint16_t pair[2], alone;
  uint8_t byte, chosen, from_assembly[8];
  int64_t extended[3];
  int32_t extended_words[2];
  float converted[2];
};

template <class Float, class Bits>
__host__ __device__ void take_apart(const Float* in, Pieces* out) {
  const auto twice = [&](int i) { return __builtin_bit_cast(Bits, Float(in[i] + in[i])); };
  for (int i = 0; i < 4; i++) out->words[i] = twice(i);
  for (int i = 0; i < 2; i++) out->pair[i] = twice(4 + i);
  out->alone = twice(6), out->byte = twice(7), out->chosen = in[0] > in[1] ? twice(8) : twice(9);
  out->extended[0] = int8_t(twice(10)), out->extended[1] = int16_t(twice(11)),
  out->extended[2] = int(twice(12));
  out->extended_words[0] = int8_t(twice(13)), out->extended_words[1] = int16_t(twice(14));
  out->converted[0] = int8_t(twice(15)), out->converted[1] = uint16_t(twice(16));
#ifdef __CUDA_ARCH__
  asm volatile("st.u8 [%0], %1;" ::"l"(out->from_assembly), "r"(uint32_t(twice(17))) : "memory");
#else
  out->from_assembly[0] = twice(17);
#endif
}

template <class Float, class Bits>
__global__ void on_device(const Float* in, Pieces* out) {
  take_apart<Float, Bits>(in, out);
}

template <class Float, class Bits>
void compare(const char* name) {
  std::vector<Float> numbers;
  for (int i = 0; i < 18; i++) numbers.push_back(Float(3.1 + i / 7.));
  Pieces wanted = {}, *got = managed<Pieces>(1);
  take_apart<Float, Bits>(numbers.data(), &wanted);
  on_device<Float, Bits><<<1, 1>>>(managed(numbers), got);
  expect_equal(name, reinterpret_cast<char*>(got), reinterpret_cast<char*>(&wanted), sizeof wanted);
}

int main() {
  compare<__half, uint16_t>("half");
  compare<float, uint32_t>("float");
  compare<double, uint64_t>("double");
  return finish();
}
