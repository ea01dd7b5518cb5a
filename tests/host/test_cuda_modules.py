"""CUDA C++ kernels, launched from Python."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.kernels import floats

import heddle as hd

SOURCE = r"""
struct Range { char tag; double low; float high; };
__constant__ float offset[2];
__global__ void saxpy(int n, float a, const float* __restrict__ x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i] + offset[1] * GAIN;
}
namespace tools {
template <class T> __global__ void reverse(const T* in, T* out) {
  extern __shared__ double space[];
  T* tile = (T*)space;
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
template __global__ void reverse<short>(const short*, short*);
}
extern "C" __global__ void show(Range range, int2 pair, bool flag, const void* maybe) {
  printf("%c %g %g %d %d %d\n", range.tag, range.low, range.high, pair.y, flag, maybe != nullptr);
}
"""
CONFIG = hd.LaunchConfig(1, 64)


@pytest.fixture
def module(device):
    return hd.compile_cuda(SOURCE, macros={"GAIN": 10})


def test_kernels_take_arrays_numbers_and_variables(module):
    y = np.ones(64, np.float32)
    module.variable("offset", hd.f32).copy_from(floats(2))
    for _ in range(2):
        module.saxpy[CONFIG](64, 2, floats(64), y)
    module.saxpy[CONFIG].lazy(n=64, a=-4.0, y=y, x=floats(64)).sync()
    assert (y == 31).all()


def test_plain_pointers_may_overlap(module):
    both = np.arange(64, dtype=np.int16)
    module["tools::reverse<short>"][hd.LaunchConfig(1, 64, shared_bytes=128)](both, both)
    assert both.tolist() == list(range(63, -1, -1))


def test_structs_vectors_and_null_are_passed(module, capfd):
    @dataclass
    class Range:
        tag: hd.i8
        low: hd.f64
        high: hd.f32

    module.show[hd.LaunchConfig(1, 1)](Range(ord("r"), -1.5, 2), (3, 4), True, None)
    assert capfd.readouterr().out == "r -1.5 2 4 1 0\n"


def test_bad_arguments_are_refused(module):
    x, y = floats(64), floats(64)
    module.saxpy[CONFIG](64, 1.0, x, y)
    for arguments, message in [
        ((64, 1.0, x, y.astype(float)), "`y` points to float, but holds float64"),
        ((64, 1.0, y, y), "overlaps `x`"),
        ((2**31, 1.0, x, y), "i32 holds only"),
        ((64.0, 1.0, x, y), "`n` must be i32"),
        ((64, 1.0, x), "takes 4 arguments"),
    ]:
        with pytest.raises(hd.LaunchError, match=message):
            module.saxpy[CONFIG](*arguments)
    with pytest.raises(hd.HeddleError, match="there is no kernel `daxpy`; the module has saxpy"):
        module.daxpy  # noqa: B018


def test_an_error_has_its_line_and_caret():
    with pytest.raises(hd.CompileError, match=r"source.cu:2:\d+: error: .*'nothing'(.|\n)*\^") as caught:
        hd.compile_cuda("\n__global__ void k() { nothing(); }")
    assert caught.value.location.line == 2
