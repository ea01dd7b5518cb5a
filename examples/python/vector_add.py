"""A kernel, and its launch on NumPy arrays."""

import numpy as np

import heddle as hd


@hd.kernel
def add(x: hd.Slice[hd.f32], y: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()  # Only such an index can write to `out`, so no two threads meet.
    if i in out:
        out[i] = x[i] + y[i]


def main() -> None:
    x = np.arange(1_000_000, dtype=np.float32)
    y, out = np.ones_like(x), np.empty_like(x)
    add[hd.LaunchConfig.for_elements(len(out))](x, y, out)
    print(f"{np.count_nonzero(out == x + y)} sums are right")


if __name__ == "__main__":
    main()
