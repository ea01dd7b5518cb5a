"""A warp sums each row. Reductions are safe, where the compiler sees that the whole warp reaches them."""

import numpy as np

import heddle as hd


@hd.kernel
def row_sums(table: hd.Slice2D[hd.i32], sums: hd.DisjointSlice[hd.i32]) -> None:
    row = hd.warp.index()
    if row in sums:  # the same for all of a warp's threads
        own = sum(table[at] for at in hd.warp.row(table.columns))
        sums[row] = hd.warp.sum(own)  # One thread is elected to store.


def main() -> None:
    table = np.arange(1001 * 77, dtype=np.int32).reshape(1001, 77)
    sums = np.empty(len(table), np.int32)
    row_sums[hd.LaunchConfig.for_elements(32 * len(sums))](table, sums)
    print(f"{np.count_nonzero(sums == table.sum(axis=1))} rows are right")


if __name__ == "__main__":
    main()
