"""Uses each of Blackwell's instructions. It is assembled, and never run."""

import heddle as hd


def product(pair, out):
    with hd.unsafe():
        words, factors = hd.shared_array(hd.u32, 8).pointer, hd.shared_array(hd.f16, 16384, align=1024).pointer
        barrier = hd.shared_array(hd.u64, 1).pointer
        hd.mbarrier.init(barrier, 1)
        hd.tcgen05.allocate(words, 256, pair)
        hd.tcgen05.stop_allocating(pair)
        hd.tcgen05.fence("before")
        hd.cluster.sync()
        hd.tcgen05.fence("after")
        sums, a = words[0], hd.wgmma.descriptor(factors, 16, 1024)
        hd.tcgen05.store(sums, (hd.f32(0), hd.f32(1)), "16x128b")
        hd.tcgen05.copy(sums + 128, a, pair=pair)
        hd.tcgen05.mma("f16", sums, a, a, words[1], accumulate=False, pair=pair)
        hd.tcgen05.mma("tf32", sums, sums + 128, a, words[1], pair=pair, a_in_tensor_memory=True)
        hd.tcgen05.commit(barrier, pair, 3 if pair else None)
        hd.cluster.try_cancel(words + 4, barrier)
        hd.mbarrier.wait(barrier, 0)
        is_mine, x, y, z = hd.cluster.cancelled(words + 4)
        out[hd.thread.index_1d()] = sum(hd.tcgen05.load(sums, 8)) + (x + y + z if is_mine else 0)
        hd.tcgen05.free(sums, 256, pair)


@hd.kernel
def alone(out: hd.DisjointSlice[hd.u32]):
    product(False, out)


@hd.kernel(cluster=2)
def in_pairs(out: hd.DisjointSlice[hd.u32]):
    product(True, out)
