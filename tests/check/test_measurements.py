"""`heddle explain --run`."""

import json

KERNELS = """\
#include <cstdio>
#include <cstdlib>
__global__ void patterns(float* x, int stride) {
  __shared__ float tile[32][32], padded[32][33];
  const int lane = threadIdx.x % 32;
  float sum = x[threadIdx.x];
  sum += x[threadIdx.x * stride];
  sum += x[threadIdx.x + 1];
  const float4 quad = reinterpret_cast<float4*>(x)[threadIdx.x];
  tile[lane][threadIdx.x / 32] = sum;
  padded[lane][threadIdx.x / 32] = quad.x;
  for (int round = 0; round < 4; round++) {
    if (lane % 4 == round)
      x[4096 + 8 * round + lane / 4] = 0;
  }
  if (threadIdx.x < 32)
    sum = tile[0][0];
  if (sum < -1) x[0] = 0;
}
__global__ void unused() {}
int main(int, char** arguments) {
  float* x;
  cudaMalloc(&x, 1 << 16), cudaMemset(x, 0, 1 << 16);
  patterns<<<1, 64>>>(x, atoi(arguments[1]));
  puts("the program's own output");
}
"""


def test_each_line_is_measured_as_warps_would_run_it(heddle, tmp_path):
    (tmp_path / "k.cu").write_text(KERNELS)
    result = heddle("explain", "k.cu", "--run", "--json", "--", "8")
    patterns, unused = json.loads(result.stdout)["kernels"]
    found = {(line.pop("line"), line.pop("kind")): tuple(line.values())[1:] for line in patterns["lines"]}
    assert found == {  # requests, lanes, cost, least cost
        (6, "global load"): (2, 64, 8, 8),
        (7, "global load"): (2, 64, 64, 8),
        (8, "global load"): (2, 64, 10, 8),
        (9, "global load"): (2, 64, 32, 32),
        (10, "shared store"): (2, 64, 64, 2),
        (11, "shared store"): (2, 64, 2, 2),
        (12, "branch"): (10, 320, 0),
        (13, "branch"): (8, 256, 8),
        (14, "global store"): (8, 64, 8, 8),
        (16, "branch"): (2, 64, 0),
        (17, "shared load"): (1, 32, 1, 1),
        (18, "branch"): (2, 64, 0),
    }
    assert unused["lines"] == []
    assert "the program's own output" in result.stderr
    text = heddle("explain", "k.cu", "--run", "--", "8").stdout
    assert "k.cu:10: 2 x shared store, 32 lanes: 32 wavefronts each, where 1 would do (bank conflicts)" in text
    assert "k.cu:13: 8 x branch, 32 lanes: 100% divergent" in text
