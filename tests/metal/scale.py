import numpy as np

import heddle as hd


@hd.kernel
def scale(x: hd.Slice[hd.f32], factor: hd.f32, out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in out:
        out[i] = x[i] * factor


x = np.arange(3, dtype=np.float32)
out = np.empty_like(x)
scale[hd.LaunchConfig.for_elements(3)](x, 2.5, out)
print(out.tolist())
