"""Vulkan beside the CPU, whichever of them HEDDLE_DEVICE chooses."""

import numpy as np
import pytest

import heddle as hd


@hd.kernel
def scale(x: hd.Slice[hd.f32], factor: hd.f32, out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in out:
        out[i] = x[i] * factor


x = np.arange(100, dtype=np.float32)
out = np.empty_like(x)
launch = scale[hd.LaunchConfig.for_elements(100)]
with hd.Context("vulkan"):
    launch(x, 2, out)
    assert (out == 2 * x).all()
    with pytest.raises(hd.KernelError, match="is out of range for `x`"):
        launch(x[:50], 2, out)
    there = hd.DeviceBuffer.empty(100, hd.f32)
    launch(x, 3, there)
    with pytest.raises(BufferError, match=r"use `to_host\(\)`"):
        np.from_dlpack(there)

here = hd.DeviceBuffer.empty(100, hd.f32, context=hd.Context("cpu"))
here.copy_from(there)
assert (here.to_host() == 3 * x).all()
print(hd.Context(), there.context, here.context)
