"""Tensor cores, asynchronous copies and clusters, from Python."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.kernels import ONE_THREAD, floats
from support.programs import REPOSITORY, execute

import heddle as hd
from heddle import f16, f32, i32, u64

BLACKWELL = Path(__file__).with_name("blackwell.py")


def small_numbers(*shape):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(np.float16)


def test_a_warp_copies_loads_and_multiplies(device):
    @hd.kernel
    def multiply(a: hd.Slice[f16], b: hd.Slice[f16], out: hd.DisjointSlice[f16]):
        lane = hd.warp.lane()
        with hd.unsafe():
            left, right = hd.shared_array(f16, 256).pointer, hd.shared_array(f16, 256).pointer
            hd.cp_async.copy(left + 8 * lane, a.pointer + 8 * lane)
            hd.cp_async.copy(right + 8 * lane, b.pointer + 8 * (lane % 16), present=16 if lane < 15 else 0)
            hd.cp_async.commit()
            hd.cp_async.wait()
            hd.warp.sync()
            x = hd.matrix.load(left + lane % 16 * 16 + lane // 16 * 8)
            y = hd.matrix.load(right + lane % 16 * 8, 2, transposed=True)
            c = hd.matrix.mma("m16n8k16.row.col.f32.f16.f16.f32", x, y, (1, 1, 1, 1))
            hd.warp.sync()
            pairs = hd.matrix.pack(f16(c[0]), f16(c[1])), hd.matrix.pack(f16(c[2]), f16(c[3]))
            hd.matrix.store(left + lane % 16 * 8, pairs)
            hd.warp.sync()
            for i in hd.thread.grid_stride(128):
                out[i] = hd.matrix.unpack(hd.pointer_cast(left, hd.u32)[i // 2] >> i % 2 * 16, f16)[0]

    a, b, out = small_numbers(16, 16), small_numbers(16, 8), np.zeros((16, 8), np.float16)
    multiply[hd.LaunchConfig(1, 32)](a, b, out)
    assert np.array_equal(out, a[:, :15] @ b[:15] + 1)


def test_a_cluster_shares_a_box_and_its_memory(device):
    @hd.kernel(cluster=2)
    def share(source: hd.TensorMap[f32], target: hd.TensorMap[f32], out: hd.DisjointSlice[f32]):
        t, rank = hd.thread.x(), hd.cluster.rank()
        with hd.unsafe():
            box, barriers = hd.shared_array(f32, 32, align=128).pointer, hd.shared_array(u64, 2).pointer
            if t < 2:
                hd.mbarrier.init(barriers + t, 32 if t else 1)
            hd.tma.fence()
            hd.cluster.sync()
            if t == 0:
                hd.mbarrier.arrive(barriers, expected_bytes=128)
                if rank == 0:
                    hd.tma.load(box, source, (1, 4), barriers, blocks=0b11)
            hd.mbarrier.wait(barriers, 0)
            box[t] *= rank + hd.cluster.size()
            hd.mbarrier.arrive_in(barriers + 1, rank ^ 1)
            hd.mbarrier.wait(barriers + 1, 0)
            out[hd.thread.index_1d()] = hd.cluster.pointer_in(box, rank ^ 1)[t]
            hd.tma.fence()
            hd.cluster.sync()
            if t == 0:
                hd.tma.store(target, (0, 0), box, "add")
                hd.tma.commit()
                hd.tma.wait()

    table, out = floats(64).reshape(4, 16), floats(64)
    source, target = hd.DeviceBuffer.from_host(table), hd.DeviceBuffer.zeroed((4, 8), f32)
    maps = hd.tensor_map(source, (4, 8)), hd.tensor_map(target, (4, 8))
    share[hd.LaunchConfig(2, 32)](*maps, out)
    box = np.pad(table[1:, 4:12], ((0, 1), (0, 0)))
    assert np.array_equal(out.reshape(2, 4, 8), [3 * box, 2 * box])
    assert np.array_equal(target.to_host(), 5 * box)
    with pytest.raises(hd.LaunchError, match="cluster"):
        share[hd.LaunchConfig(3, 32)](*maps, out)


def test_bytes_go_through_the_copy_engine(device):
    @hd.kernel
    def relay(x: hd.Slice[i32], out: hd.DisjointSlice[i32]):
        with hd.unsafe():
            held, barrier = hd.shared_array(i32, 64).pointer, hd.shared_array(u64, 1).pointer
            hd.mbarrier.init(barrier, 1)
            hd.tma.fence()
            hd.mbarrier.arrive(barrier, 256)
            hd.tma.load_bytes(held, x.pointer, 256, barrier)
            hd.mbarrier.wait(barrier, 0)
            hd.tma.store_bytes(out.pointer, held + 32, 128)
            hd.tma.commit()
            hd.tma.wait()

    out = np.zeros(32, np.int32)
    relay[ONE_THREAD](np.arange(64, dtype=np.int32), out)
    assert out.tolist() == list(range(32, 64))


def test_a_warpgroup_multiplies_from_registers(device):
    @hd.kernel
    def multiply(a: hd.Slice2D[f16], b: hd.Slice[f16], out: hd.DisjointSlice2D[f32]):
        t = hd.thread.x()
        row, column = t // 32 * 16 + t % 32 // 4, t % 4 * 2
        places = (row, column), (row + 8, column), (row, column + 8), (row + 8, column + 8)
        with hd.unsafe():
            held = hd.shared_array(f16, 128)
            held[t] = b[t]
            hd.tma.fence()
            hd.block.sync()
            x = hd.wgmma.fence(tuple(hd.matrix.pack(a[r, c], a[r, c + 1]) for r, c in places))
            y, sums = hd.wgmma.descriptor(held.pointer, 128, 128), hd.wgmma.fence((7.0, 7.0, 7.0, 7.0))
            sums = hd.wgmma.mma("m64n8k16.f32.f16.f16", x, y, sums, accumulate=False, transpose_b=True)
            hd.wgmma.commit()
            for n, value in hd.unroll(enumerate(hd.wgmma.wait(sums))):
                out.unchecked[row + n // 2 * 8, column + n % 2] = value

    a, b, out = small_numbers(64, 16), small_numbers(16, 8), np.zeros((64, 8), np.float32)
    multiply[hd.LaunchConfig(1, 128)](a, b, out)
    assert np.array_equal(out, a @ b)


@pytest.mark.parametrize(
    ("instruction", "arguments", "message"),
    [
        (hd.matrix.mma, ("m1n1k1", (), (), ()), "there is no `mma` of the form 'm1n1k1'"),
        (hd.wgmma.mma, ("m64n8k16.f32.f16.f16", 0, 0, (0.0,)), "`sums` has 4 registers in this form, not 1"),
        (hd.wgmma.set_registers, ("more", 64), "the change must be one of 'inc', 'dec', not 'more'"),
    ],
)
def test_a_wrong_form_is_named_at_the_users_line(instruction, arguments, message):
    @hd.kernel
    def call():
        with hd.unsafe():
            instruction(*arguments)

    with pytest.raises(hd.CompileError, match=message) as caught:
        call[ONE_THREAD]()
    assert caught.value.location.file == __file__


@pytest.mark.parametrize(
    ("shape", "box", "swizzle", "message"),
    [
        ((4, 6), (4, 4), 0, "multiples of 16 bytes"),
        ((4, 64), (4, 64), 128, "within a swizzle"),
        ((8,), (4, 4), 0, "rank"),
    ],
)
def test_a_bad_tensor_map_is_refused(device, shape, box, swizzle, message):
    with pytest.raises(hd.LaunchError, match=message):
        hd.tensor_map(hd.DeviceBuffer.zeroed(shape, f32), box, swizzle)


def test_the_cpu_refuses_blackwells_instructions_by_name():
    with hd.Context("cpu"), pytest.raises(hd.CompileError, match=r"blackwell.py:11.*tcgen05\.alloc"):
        runpy.run_path(str(BLACKWELL))["alone"].compile(np.zeros(1, np.uint32))


@pytest.mark.parametrize("assembles", [False, pytest.param(True, marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("file", "own"),
    [(BLACKWELL, "try_cancel"), (REPOSITORY / "examples/python/blackwell_gemm.py", "cp.async.bulk.tensor")],
    ids=["instructions", "gemm"],
)
def test_blackwells_instructions_are_emitted(heddle, tmp_path, assembles, file, own):
    heddle("build", file, "--arch", "sm_100a", "-o", "k.ptx", env={"HEDDLE_TARGETS": "cuda"})
    text = (tmp_path / "k.ptx").read_text()
    for wanted in (".target sm_100a", ".reqnctapercluster 2, 1, 1", "tcgen05.mma.cta_group::2.kind::f16", own):
        assert wanted in text
    if assembles:
        if not (ptxas := shutil.which("ptxas")):
            pytest.skip("no ptxas")
        execute([ptxas, "-arch=sm_100a", "k.ptx"], cwd=tmp_path)
