"""A function as an argument. What it captures is passed at run time, so a new value costs no compile."""

from collections.abc import Callable

import numpy as np

import heddle as hd


@hd.kernel
def transform(function: Callable[[float], float], values: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in values:
        values[i] = function(values[i])


def line(slope: float, offset: float) -> Callable[[float], float]:
    return lambda x: slope * x + offset


def main() -> None:
    values = np.arange(4, dtype=np.float32)
    for slope in (2.0, 0.5, -1.0):
        transform[hd.LaunchConfig.for_elements(len(values))](line(slope, 1.0), values)
    print(values, f"after {len(transform.specialisations)} compile")


if __name__ == "__main__":
    main()
