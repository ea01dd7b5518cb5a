"""Small Python kernels, and ways to run them, that several tests share."""

import numpy as np

import heddle as hd

ONE_THREAD = hd.LaunchConfig(1, 1)


@hd.kernel
def scale(x: hd.Slice[hd.f32], factor: hd.f32, out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in out:
        out[i] = x[i] * factor


@hd.kernel
def _apply(function, inputs, out: hd.DisjointSlice):
    i = hd.thread.index_1d()
    if i in out:
        out[i] = function(*tuple(column[i] for column in inputs))


def mapped(function, dtype, *inputs):
    """What a kernel makes of each element of the arrays."""
    out = np.zeros(len(inputs[0]), hd.dtype(dtype))
    _apply[hd.LaunchConfig.for_elements(len(out), 32)](function, inputs, out)
    return out


def floats(count):
    return np.arange(count, dtype=np.float32)
