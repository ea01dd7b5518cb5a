"""Fixed-point products of small numbers keep their sign, however far they are shifted."""

import pytest
from support.programs import VECTOR

PROGRAM = """
#include <cstdio>
template <class Wide, int places, class In, class Out>
__global__ void scale(const In* a, const In* b, Out* out) {
  out[threadIdx.x] = Wide(a[threadIdx.x]) * b[threadIdx.x] >> places;
  out[64 + threadIdx.x] = Wide(a[threadIdx.x]) * -32768 >> places;
}
template <class Wide, int places, class In = short, class Out = short>
void check() {
  In* in;
  Out* out;
  cudaMallocManaged(&in, 128 * sizeof(In)), cudaMallocManaged(&out, 128 * sizeof(Out));
  for (int i = 0; i < 128; i++) in[i] = In(i * i * 7919 + 32768);
  scale<Wide, places><<<1, 64>>>(in, in + 64, out);
  cudaDeviceSynchronize();
  int right = 0;
  for (int i = 0; i < 128; i++) right += out[i] == Out(Wide(in[i % 64]) * (i < 64 ? in[64 + i] : -32768) >> places);
  printf("%d ", right);
}
int main() {
  check<int, 16>(), check<int, 20>();
  check<long, 16>(), check<long, 17>(), check<long, 31>(), check<long, 32>(), check<long, 48>();
  check<long, 28, short, char>(), check<long, 20, signed char>(), check<long, 32, unsigned short>();
  check<__int128, 20>(), check<__int128, 64>();
}
"""


@pytest.mark.parametrize("level", ["x86-64-v2", "native"])
def test_the_upper_bits_are_those_of_the_host(cuda, level):
    assert cuda.build(PROGRAM, VECTOR, env={"HEDDLE_CPU": level}).run().stdout.split() == ["128"] * 12
