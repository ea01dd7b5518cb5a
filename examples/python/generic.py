"""One kernel for many types. It is compiled once for each."""

from typing import TypeVar

import numpy as np

import heddle as hd

T = TypeVar("T", int, float)


@hd.device
def clamp(value: T, low: T, high: T) -> T:
    return max(low, min(value, high))


@hd.kernel
def clamp_all(values: hd.DisjointSlice[T], low: T, high: T) -> None:
    for i in hd.thread.grid_stride(len(values)):
        values[i] = clamp(values[i], low, high)


def main() -> None:
    for dtype in (np.int8, np.int64, np.float16, np.float64):
        values = np.array([-9, 0, 3, 100], dtype)
        clamp_all[hd.LaunchConfig(grid=2, block=64)](values, -1, 7)
        print(values.dtype, values)


if __name__ == "__main__":
    main()
