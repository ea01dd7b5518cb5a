"""A program's floating-point traps and rounding mode reach no kernel, no driver and no thread of the runtime."""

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

OTHER_CALLS = r"""
#include <cfenv>
#include <cstdio>
__global__ void show(cudaTextureObject_t texture, float third) {
  printf("%a %.2f\n", tex1D<float>(texture, 0), 2 * third);
}
int main() {
  fesetround(FE_DOWNWARD);
  feenableexcept(FE_ALL_EXCEPT);
  const unsigned char texel = 200;
  const auto format = cudaCreateChannelDesc<unsigned char>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 1);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, &texel, 1, 1, 1, cudaMemcpyHostToDevice);
  cudaTextureDesc sampling = {};
  sampling.readMode = cudaReadModeNormalizedFloat;
  sampling.sRGB = 1;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end), cudaEventRecord(start);
  show<<<1, 1>>>(texture, 0x1.555556p-2f);
  cudaEventRecord(end), cudaDeviceSynchronize();
  cudaLaunchHostFunc(0, [](void*) { printf("%d %d\n", fegetexcept(), fegetround() == FE_TONEAREST); }, nullptr);
  cudaDeviceSynchronize();
  float elapsed;
  const cudaError_t error = cudaEventElapsedTime(&elapsed, start, end);
  printf("%d %d\n", error, fetestexcept(FE_ALL_EXCEPT));
}
"""
everywhere = pytest.mark.parametrize(
    "where", [CPU, VULKAN, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "vulkan", "gpu"]
)


@everywhere
def test_textures_printf_events_and_callbacks_have_the_standard_mode(cuda, where):
    assert cuda.run(OTHER_CALLS, where).stdout == "0x1.28p-1 0.67\n0 1\n0 0\n"


@everywhere
def test_a_kernel_raises_no_signal_and_the_host_keeps_its_mode(cuda, where):
    assert cuda.run(TRAPS, where).stdout == "1 1 1\n"


def test_nor_does_the_compiler_in_a_cards_driver(cuda, fake_driver):
    source = TRAPS.replace("cudaMalloc(&out, 128);", "").replace("cudaMemcpy(&got", "if (0) cudaMemcpy(&got")
    program = cuda.build(source, flags=["-arch=sm_75"], env={"HEDDLE_TARGETS": "cuda"})
    result = program.run(env={"LD_LIBRARY_PATH": str(fake_driver), "HEDDLE_DEVICE": "cuda"})
    assert result.stdout.endswith("launches\n0 1 1\n")
