"""How threads share out a slice, and what they do together."""

import numpy as np
import pytest
from support.kernels import floats

import heddle as hd
from heddle import f32, i32, i64, u32


@pytest.mark.parametrize("config", [hd.LaunchConfig(1, 1), hd.LaunchConfig(3, 50), hd.LaunchConfig(64, 256)])
def test_a_grid_stride_loop_reaches_each_element_once(device, config):
    @hd.kernel
    def add_index(out: hd.DisjointSlice[i32]):
        for i in hd.thread.grid_stride(len(out)):
            out[i] += i

    out = np.ones(1001, np.int32)
    add_index[config](out)
    assert np.array_equal(out, np.arange(1, 1002))


@pytest.mark.parametrize("block", [(32, 8), (16, 16), (5, 3)])
def test_a_position_follows_each_slices_own_width(device, block):
    @hd.kernel
    def transpose(x: hd.Slice2D[f32], out: hd.DisjointSlice2D[f32], corner: hd.DisjointSlice2D[f32]):
        at = hd.thread.index_2d()
        if at in out:
            out[at] = x[at.column, at.row]
        if at in corner:
            corner[at] = x[at]

    x = floats(37 * 45).reshape(37, 45)
    out, corner = np.zeros((45, 37), np.float32), np.zeros((3, 4), np.float32)
    transpose[hd.LaunchConfig.for_2d(*out.shape, block=block)](x, out, corner)
    assert np.array_equal(out, x.T)
    assert np.array_equal(corner, x[:3, :4])


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.int64, np.float64])
def test_reductions_and_elected_stores(device, dtype):
    @hd.kernel
    def reduce(x: hd.Slice, warps: hd.DisjointSlice, blocks: hd.DisjointSlice, votes: hd.DisjointSlice[i32]):
        value = x[hd.thread.index_1d()]
        warps[hd.warp.index()] += hd.warp.sum(value) + hd.warp.min(value)
        blocks[hd.block.index()] = hd.block.sum(value) - hd.block.max(value)
        votes[hd.block.index()] = hd.block.count(value > 0) + 1000 * hd.block.all(value > -99) + hd.thread.x()

    x = np.random.default_rng(2).integers(-50, 50, 5 * 96).astype(dtype)
    warps, blocks, votes = np.ones(15, dtype), np.zeros(5, dtype), np.zeros(5, np.int32)
    reduce[hd.LaunchConfig(5, 96)](x, warps, blocks, votes)
    by_warp, by_block = x.reshape(15, 32), x.reshape(5, 96)
    assert np.array_equal(warps, 1 + by_warp.sum(1) + by_warp.min(1))
    assert np.array_equal(blocks, by_block.sum(1) - by_block.max(1))
    assert np.array_equal(votes, (by_block > 0).sum(1) + 1000)


@pytest.mark.parametrize(("group", "config"), [(hd.block, hd.LaunchConfig(6, 64)), (hd.warp, hd.LaunchConfig(2, 96))])
def test_a_group_shares_out_its_row(device, group, config):
    @hd.kernel
    def centre(x: hd.Slice2D[f32], out: hd.DisjointSlice2D[f32]):
        mean = group.sum(sum(x[at] for at in group.row(x.columns))) / x.columns
        for at in group.row(out.columns):
            out[at] = x[at] - mean

    x = floats(6 * 101).reshape(6, 101)
    out = np.zeros_like(x)
    centre[config](x, out)
    assert np.array_equal(out, x - x.mean(1, keepdims=True))


def test_a_thread_that_fails_before_a_reduction_does_not_hang_the_rest(device):
    @hd.kernel
    def total(x: hd.Slice[f32], out: hd.DisjointSlice[f32]):
        out[hd.block.index()] = hd.block.sum(x[hd.thread.index_1d()])

    with pytest.raises(hd.KernelError, match="which has 70 elements"):
        total[hd.LaunchConfig(2, 128)](floats(70), floats(2))


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32, np.float64])
def test_atomics(device, dtype):
    @hd.kernel
    def update(cells: hd.AtomicSlice):
        i = cells.dtype(hd.thread.index_1d())
        cells.add(0, i)
        cells.sub(1, 1)
        cells.min(2, i + 3)
        cells.max(3, i)
        cells.add(4, cells.exchange(5, 1))
        seen = cells.load(6)
        while (found := cells.compare_exchange(6, seen, seen + 2)) != seen:
            seen = found
        cells.store(7, 9)

    cells = np.array([0, 1000, 50, 0, 0, 0, 0, 0], dtype)
    update[hd.LaunchConfig(4, 64)](cells)
    assert cells.tolist() == [255 * 128, 744, 3, 255, 255, 1, 512, 9]


def test_shared_memory_shuffles_and_votes(device):
    @hd.kernel
    def exchange(x: hd.Slice[i64], out: hd.DisjointSlice[i64], ballots: hd.DisjointSlice[u32]):
        i, t = hd.thread.index_1d(), hd.thread.x()
        with hd.unsafe():
            tile, more = hd.shared_array(i64, 64), hd.dynamic_shared(i64)
            tile[t], more[t] = x[i], -t
            hd.block.sync()
            out[i] = hd.warp.shuffle_xor(tile[63 - t], 1) + more[t ^ 32]
            ballots[i] = hd.warp.ballot(t % 3 == 0)

    t = np.arange(64)
    x, out, ballots = t << 40, np.zeros(64, np.int64), np.zeros(64, np.uint32)
    exchange[hd.LaunchConfig(1, 64, shared_bytes=100_000)](x, out, ballots)
    assert np.array_equal(out, x[63 - (t ^ 1)] - (t ^ 32))
    assert (ballots[0], ballots[63]) == (0x49249249, 0x92492492)


def test_pointers_and_inline_ptx(device):
    @hd.kernel
    def mix(words: hd.Pointer[u32], out: hd.DisjointSlice[u32]):
        t = hd.thread.x()
        with hd.unsafe():
            low = hd.pointer_cast(words + t, hd.u8)[0]
            flipped, ones = hd.ptx("brev.b32 %0, %2; popc.b32 %1, %2;", words[t], result=(u32, u32), pure=True)
            out.unchecked[3 - t] = (
                flipped + ones + low + hd.ptx("mov.u32 %0, %%laneid; add.u32 %0, %0, %1;", 100, result=u32)
            )

    out = np.zeros(4, np.uint32)
    mix[hd.LaunchConfig(1, 4)](np.array([1, 2, 3, 1 << 31], np.uint32), out)
    assert out[::-1].tolist() == [2**31 + 102, 2**30 + 104, 3 * 2**30 + 107, 105]


def test_the_parts_of_a_position_and_whole_rows_or_columns_are_owned(device):
    @hd.kernel
    def by_cell(x: hd.Slice2D[f32], out: hd.DisjointSlice2D[f32]):
        row, column = hd.thread.index_2d()
        out[row, column] = x[column][row]

    @hd.kernel
    def running_sums(across: hd.DisjointSlice2D[f32], down: hd.DisjointSlice2D[f32]):
        i = hd.thread.index_1d()
        for k in range(1, across.columns):
            across[i, k] += across[i, k - 1]
            down[k, i] += down[k - 1, i]

    x, across = floats(64).reshape(8, 8), np.zeros((8, 8), np.float32)
    by_cell[hd.LaunchConfig(1, (8, 8))](x, across)
    down = x.copy()
    running_sums[hd.LaunchConfig(1, 8)](across, down)
    assert np.array_equal(across, x.T.cumsum(1))
    assert np.array_equal(down, x.cumsum(0))
