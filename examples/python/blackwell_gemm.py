"""C = A Bᵀ on Blackwell, with `tcgen05`, pairs of blocks and four stages. It assembles, but has never run on a card.

    HEDDLE_TARGETS=cuda heddle build blackwell_gemm.py --arch sm_100a -o gemm.ptx

A pair makes 256 x 256 of C. Each block fetches 128 lines of A and 128 of B, and keeps 128 rows of sums in its tensor
memory; one thread of the first block multiplies for both. Launch a grid of (M / 128, N / 256) blocks of 128 threads,
with SHARED_BYTES. The maps have boxes of 128 x 64 and a swizzle of 128 bytes.
"""

import heddle as hd

LINES, COLUMNS, DEPTH, STAGES = hd.const(128), hd.const(256), hd.const(64), hd.const(4)
BOX_BYTES = hd.const(LINES * DEPTH * 2)
SHARED_BYTES = STAGES * 2 * BOX_BYTES + 128
BOTH = hd.const(0b11)
# The PTX manual's instruction descriptor: sums in f32, factors in bf16, and the pair's N and M.
PRODUCT = hd.const(1 << 4 | 1 << 7 | 1 << 10 | COLUMNS // 8 << 17 | 2 * LINES // 16 << 24)


@hd.device
def descriptor(box: hd.Pointer[hd.u8]) -> int:
    """As `wgmma`'s, but with a version, and another code for the swizzle of 128 bytes."""
    with hd.unsafe():
        return hd.wgmma.descriptor(box, 16, 1024) | hd.u64(1) << 46 | hd.u64(2) << 61


@hd.kernel(cluster=2)
def gemm(a: hd.TensorMap[hd.bf16], b: hd.TensorMap[hd.bf16], depth: hd.i32, c: hd.DisjointSlice2D[hd.f32]) -> None:
    thread, rank, steps = hd.thread.x(), hd.cluster.rank(), max((depth + DEPTH - 1) // DEPTH, 1)
    top, left = hd.block.x() * LINES, hd.block.y() * COLUMNS
    with hd.unsafe():
        boxes = hd.dynamic_shared(hd.u8)
        filled = hd.pointer_cast(boxes + STAGES * 2 * BOX_BYTES, hd.u64)
        ready, emptied, done = filled + STAGES, filled + 2 * STAGES, filled + 3 * STAGES
        slot = hd.pointer_cast(done + 1, hd.u32)
        if thread < 32:
            hd.tcgen05.allocate(slot, COLUMNS, pair=True)
        if thread < 3 * STAGES + 1:
            hd.mbarrier.init(filled + thread, 2 if STAGES <= thread < 2 * STAGES else 1)
        hd.tma.fence()
        hd.tcgen05.fence("before")
        hd.cluster.sync()
        hd.tcgen05.fence("after")
        sums = slot[0]

        for step in range(steps if thread % 32 == 0 else 0):
            stage, phase = step % STAGES, step // STAGES % 2
            x, y = boxes + 2 * stage * BOX_BYTES, boxes + (2 * stage + 1) * BOX_BYTES
            if thread == 0:
                hd.mbarrier.wait(emptied + stage, phase ^ 1)
                hd.mbarrier.arrive(filled + stage, 2 * BOX_BYTES)
                hd.tma.load(x, a, (top, step * DEPTH), filled + stage)
                hd.tma.load(y, b, (left + rank * LINES, step * DEPTH), filled + stage)
            elif thread == 32:  # Tells the first block that this one has its boxes.
                hd.mbarrier.wait(filled + stage, phase)
                hd.mbarrier.arrive_in(ready + stage, 0)
            elif thread == 64 and rank == 0:
                hd.mbarrier.wait(ready + stage, phase)
                hd.tcgen05.fence("after")
                for at in hd.unroll(range(0, 2 * DEPTH, 32)):
                    factors = descriptor(x + at), descriptor(y + at)
                    hd.tcgen05.mma("f16", sums, *factors, PRODUCT, accumulate=step > 0 or at > 0, pair=True)
                hd.tcgen05.commit(done if step == steps - 1 else emptied + stage, True, BOTH)

        hd.warp.sync()
        hd.mbarrier.wait(done, 0)
        hd.tcgen05.fence("after")
        for start in range(0, COLUMNS, 32):
            for n, bits in hd.unroll(enumerate(hd.tcgen05.load(sums + (thread // 32 * 32 << 16) + start, 32))):
                if top + thread < c.rows and left + start + n < c.columns:
                    c.unchecked[top + thread, left + start + n] = hd.bitcast(bits, hd.f32)
        hd.tcgen05.fence("before")
        hd.cluster.sync()
        if thread < 32:
            hd.tcgen05.stop_allocating(pair=True)
            hd.tcgen05.free(sums, COLUMNS, pair=True)
