"""Many host threads at once, and long runs."""

import pytest
from support.programs import CPU, FIBER, GPU, VULKAN_GPU

SOURCE = "load.cu"


def test_load(build, case):
    assert build(SOURCE, CPU).run(case).stdout == "passed\n"


CROWDED = {
    "fibers": FIBER.with_variables(HEDDLE_THREADS="7"),
    "gpu": pytest.param(GPU, marks=pytest.mark.gpu),
    "vulkan-gpu": pytest.param(VULKAN_GPU, marks=pytest.mark.gpu),
}


@pytest.mark.parametrize("place", CROWDED.values(), ids=CROWDED)
@pytest.mark.parametrize("sharing", ["make_use_and_destroy_everything", "share_streams_and_events"])
def test_sixteen_threads(build, place, sharing):
    assert build(SOURCE, place).run(f"sixteen_threads_{sharing}").stdout == "passed\n"


COSTLY_TAIL = r"""
#include <cstdio>
#include <set>
__global__ void last_blocks_work(int* workers) {
  int own = gridDim.x - 1 - blockIdx.x;
  if (own >= 8) return;
  float x = threadIdx.x;
  for (int i = 0; i < 10000000; i++) x = x * 0.999f + 1;
  asm("mov.u32 %0, %%smid;" : "=r"(workers[own]));
  workers[8 + threadIdx.x] = x;
}
int main() {
  int* workers;
  cudaMallocManaged(&workers, 256);
  for (int launch = 0; launch < 3; launch++) {
    last_blocks_work<<<10000, 32>>>(workers);
    cudaDeviceSynchronize();
    printf("%d", std::set<int>(workers, workers + 8).size() > 1);
  }
}
"""


def test_costly_blocks_after_many_cheap_ones_are_shared_out(cuda):
    assert cuda.run(COSTLY_TAIL, env={"HEDDLE_THREADS": "16"}).stdout == "111"
