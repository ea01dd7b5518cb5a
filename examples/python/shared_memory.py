"""A transpose through shared memory. Barriers and shared writes can race, so they are unsafe."""

import numpy as np

import heddle as hd

TILE = hd.const(32)


@hd.kernel
def transpose(x: hd.Slice2D[hd.f32], out: hd.DisjointSlice2D[hd.f32]) -> None:
    across, down = hd.thread.x(), hd.thread.y()
    source = hd.block.x() * TILE + down, hd.block.y() * TILE + across
    with hd.unsafe():
        tile = hd.shared_array(hd.f32, (TILE, TILE + 1))  # The extra column spreads a column over all banks.
        tile[down, across] = 0
        if source in x:
            tile[down, across] = x[source]
        hd.block.sync()
        value = tile[across, down]
    at = hd.thread.index_2d()
    if at in out:
        out[at] = value


def main() -> None:
    x = np.arange(300 * 500, dtype=np.float32).reshape(300, 500)
    out = np.empty((500, 300), np.float32)
    transpose[hd.LaunchConfig.for_2d(500, 300, block=(TILE, TILE))](x, out)
    print(f"{np.count_nonzero(out == x.T)} elements are in place")


if __name__ == "__main__":
    main()
