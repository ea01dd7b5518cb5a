"""A program may ask for a signal at floating-point exceptions, which a driver's compiler then must not get."""

import pytest
from support.programs import CPU, GPU, VULKAN

TRAPS = r"""
#include <cfenv>
#include <cmath>
#include <cstdio>
__global__ void divide(float* out, float zero) { out[threadIdx.x] = fminf(1 / zero, 3e38f * (2 + threadIdx.x / 64)); }
int main() {
  const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  feenableexcept(traps);
  fesetround(FE_DOWNWARD);
  float *out = nullptr, got = 0;
  cudaMalloc(&out, 128);
  divide<<<1, 32>>>(out, 0);
  cudaMemcpy(&got, out, 4, cudaMemcpyDeviceToHost);
  printf("%d %d %d\n", std::isinf(got), fegetexcept() == traps, fegetround() == FE_DOWNWARD);
}
"""


@pytest.mark.parametrize("where", [CPU, VULKAN, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "vulkan", "gpu"])
def test_a_kernel_raises_no_signal_and_the_host_keeps_its_mode(cuda, where):
    assert cuda.run(TRAPS, where).stdout == "1 1 1\n"


def test_nor_does_the_compiler_in_a_cards_driver(cuda, fake_driver):
    source = TRAPS.replace("cudaMalloc(&out, 128);", "").replace("cudaMemcpy(&got", "if (0) cudaMemcpy(&got")
    program = cuda.build(source, flags=["-arch=sm_75"], env={"HEDDLE_TARGETS": "cuda"})
    result = program.run(env={"LD_LIBRARY_PATH": str(fake_driver), "HEDDLE_DEVICE": "cuda"})
    assert result.stdout.endswith("launches\n0 1 1\n")
