"""`a @ b.T` by TMA and wgmma, which run on an H100 and on the CPU."""

import numpy as np

import heddle as hd

TILE, STAGES = hd.const(64), hd.const(2)
SWIZZLE = hd.const(128)  # the bytes in a row of a tile


@hd.kernel(max_threads=128)
def multiply(a: hd.TensorMap[hd.f16], b: hd.TensorMap[hd.f16], steps: hd.i32, out: hd.DisjointSlice2D[hd.f32]) -> None:
    top, left, thread = hd.block.y() * TILE, hd.block.x() * TILE, hd.thread.x()
    with hd.unsafe():
        ring = hd.shared_array(hd.f16, (STAGES, 2, TILE, TILE), align=1024).pointer
        filled = hd.shared_array(hd.u64, STAGES).pointer

        def tile(step: int, factor: int) -> hd.Pointer[hd.f16]:
            return ring + (step % STAGES * 2 + factor) * TILE * TILE

        def fetch(step: int) -> None:
            if thread == 0 and step < steps:
                barrier = filled + step % STAGES
                hd.mbarrier.arrive(barrier, expected_bytes=2 * TILE * SWIZZLE)
                hd.tma.load(tile(step, 0), a, (top, step * TILE), barrier)
                hd.tma.load(tile(step, 1), b, (left, step * TILE), barrier)

        if thread < STAGES:
            hd.mbarrier.init(filled + thread, arrivals=1)
        hd.tma.fence()
        hd.block.sync()
        fetch(0)
        sums = tuple(hd.f32(0) for _ in range(TILE // 2))
        for step in range(steps):
            fetch(step + 1)
            hd.mbarrier.wait(filled + step % STAGES, parity=step // STAGES % 2)
            sums = hd.wgmma.fence(sums)
            for k in hd.unroll(range(0, TILE, 16)):
                x = hd.wgmma.descriptor(tile(step, 0) + k, 16, 8 * SWIZZLE, SWIZZLE)
                y = hd.wgmma.descriptor(tile(step, 1) + k, 16, 8 * SWIZZLE, SWIZZLE)
                sums = hd.wgmma.mma("m64n64k16.f32.f16.f16", x, y, sums)
            hd.wgmma.commit()
            sums = hd.wgmma.wait(sums)
            hd.block.sync()  # The next fetch overwrites this stage.

        for n, value in hd.unroll(enumerate(sums)):
            at = top + thread // 32 * 16 + thread % 32 // 4 + n // 2 % 2 * 8, left + n // 4 * 8 + thread % 4 * 2 + n % 2
            if at in out:
                out.unchecked[at] = value


def main() -> None:
    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 5, (rows, 200)).astype(np.float16) for rows in (150, 90))
    maps = (hd.tensor_map(hd.DeviceBuffer.from_host(factor), (TILE, TILE), SWIZZLE) for factor in (a, b))
    out = np.empty((150, 90), np.float32)
    multiply[hd.LaunchConfig(grid=(2, 3), block=128)](*maps, 4, out)
    print(f"{np.count_nonzero(out == a.astype(np.float32) @ b.T)} products are right")


if __name__ == "__main__":
    main()
