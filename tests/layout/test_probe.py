"""The table of NVIDIA's fragments against a card. The host packs and unpacks every register by the table alone."""

import numpy as np
import pytest

import heddle as hd
from heddle.layout.fragments import MMA, WGMMA, matrix_rows

pytestmark = pytest.mark.parametrize("device", [pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True)

CODES = {  # The bits of 0, 1, 2 and 3.
    "f16": [0, 0x3C00, 0x4000, 0x4200],
    "bf16": [0, 0x3F80, 0x4000, 0x4040],
    "tf32": [0, 0x3F800000, 0x40000000, 0x40400000],
    "e4m3": [0, 0x38, 0x40, 0x44],
}
WHOLE = {"f32": np.float32, "f64": np.float64, "s32": np.int32}
# The other types of each width have the same maps.
FORMS = [
    form
    for form, mma in MMA.items()
    if mma.a.type == mma.b.type
    and mma.c.type == mma.d.type
    and (mma.a.type in ("f16", "bf16", "tf32", "f64", "s8", "s4") or form == "m16n8k32.row.col.f32.e4m3.e4m3.f32")
]


def matrices(fragment, seed):
    count = fragment.layout.size // (fragment.rows * fragment.columns)
    return np.random.default_rng(seed).integers(0, 4, (count, fragment.rows, fragment.columns))


def by_lane(fragment, matrix):
    places = ([fragment.place(lane, n) for n in range(fragment.elements)] for lane in range(fragment.lanes))
    return np.array([[matrix[at.matrix, at.row, at.column] for at in lane] for lane in places])


def registers(fragment, matrix):
    held = by_lane(fragment, matrix)
    if fragment.type in WHOLE:
        return held.astype(WHOLE[fragment.type])
    codes = np.array(CODES.get(fragment.type, range(4)))[held].reshape(fragment.lanes, fragment.registers, -1)
    return (codes << np.arange(codes.shape[2]) * fragment.bits).sum(axis=2).astype(np.uint32)


@hd.kernel
def multiply(form: hd.Const[str], counts: hd.Const[tuple], a: hd.Slice2D, b: hd.Slice2D, sums: hd.DisjointSlice2D):
    lane = hd.thread.x()
    with hd.unsafe():
        x, y = tuple(a[lane, n] for n in range(counts[0])), tuple(b[lane, n] for n in range(counts[1]))
        old = tuple(sums.unchecked[lane, n] for n in range(counts[2]))
        for n, value in hd.unroll(enumerate(hd.matrix.mma(form, x, y, old))):
            sums.unchecked[lane, n] = value


@pytest.mark.parametrize("form", FORMS)
def test_mma(device, form):
    mma = MMA[form]
    parts = mma.a, mma.b, mma.c
    a, b, c = map(matrices, parts, range(3))
    x, y, sums = map(registers, parts, (a, b, c))
    multiply[hd.LaunchConfig(1, 32)](form, tuple(part.registers for part in parts), x, y, sums)
    assert np.array_equal(sums.view(np.float16) if mma.d.type == "f16" else sums, by_lane(mma.d, a @ b + c))


@pytest.mark.parametrize("transposed", [False, True])
def test_ldmatrix(device, transposed):
    @hd.kernel
    def load(transposed: hd.Const[bool], out: hd.DisjointSlice2D[hd.u32]):
        lane = hd.thread.x()
        with hd.unsafe():
            held = hd.shared_array(hd.u16, 256).pointer
            for n in range(8):
                held[8 * lane + n] = 8 * lane + n
            hd.block.sync()
            for n, word in hd.unroll(enumerate(hd.matrix.load(held + 8 * lane, 4, transposed))):
                out.unchecked[lane, n] = word

    load[hd.LaunchConfig(1, 32)](transposed, out := np.zeros((32, 4), np.uint32))
    assert np.array_equal(out.view(np.uint16), by_lane(matrix_rows(4, transposed), np.arange(256).reshape(4, 8, 8)))


@pytest.mark.parametrize("form", ["m64n16k16.f32.f16.f16", "m64n16k8.f32.tf32.tf32", "m64n16k32.s32.s8.s8"])
def test_wgmma(device, form):
    @hd.kernel
    def multiply(form: hd.Const[str], a: hd.Slice2D[hd.u32], b: hd.Slice[hd.u32], out: hd.DisjointSlice2D):
        thread = hd.thread.x()
        with hd.unsafe():
            held = hd.shared_array(hd.u32, 128).pointer
            held[thread] = b[thread]
            hd.tma.fence()
            hd.block.sync()
            x = hd.wgmma.fence(tuple(a[thread, n] for n in range(4)))
            sums = hd.wgmma.fence(tuple(out.unchecked[thread, n] for n in range(8)))
            sums = hd.wgmma.mma(form, x, hd.wgmma.descriptor(held, 128, 256), sums)
            hd.wgmma.commit()
            for n, value in hd.unroll(enumerate(hd.wgmma.wait(sums))):
                out.unchecked[thread, n] = value

    wgmma = WGMMA[form]
    a, c, b = matrices(wgmma.a, 0), matrices(wgmma.d, 1), np.random.default_rng(2).integers(0, 4, (wgmma.a.columns, 16))
    codes = np.array(CODES.get(wgmma.b_type, range(4)), f"u{wgmma.a.bits // 8}")[b.T]
    blocks = codes.reshape(2, 8, 2, -1).swapaxes(1, 2).ravel().view(np.uint32)  # of 8 lines by 16 bytes
    multiply[hd.LaunchConfig(1, 128)](form, registers(wgmma.a, a), blocks, sums := registers(wgmma.d, c))
    assert np.array_equal(sums, by_lane(wgmma.d, a @ b + c))
