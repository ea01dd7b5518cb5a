import pytest

from heddle.layout import Layout, LayoutError
from heddle.layout.fragments import MFMA, MMA
from heddle.layout.instructions import MATRIX_MOVES, operands
from heddle.layout.validation import validate

HALF = "v_mfma_f32_16x16x16_f16"


def sums(lane, n):
    return 4 * (lane // 16) + n, lane % 16


def checks(*arguments):
    return [finding.check for finding in validate(*arguments)]


def test_every_map_in_the_table_is_sound():
    products = [f"mma.{form}" for form in MMA] + [*MFMA["gfx90a"], *MFMA["gfx942"]]
    for name in [*products, *MATRIX_MOVES, "wgmma.mma_async.sync.aligned.m64n24k32.f32.e4m3.e5m2"]:
        assert validate(name) == [], name


@pytest.mark.parametrize("name", [HALF, "v_mfma_f32_16x16x16f16"])
def test_amds_16x16(name):
    assert validate(name, {"A": lambda lane, n: sums(lane, n)[::-1], "B": sums, "C": sums, "D": sums}) == []


def test_amds_32x32_and_float64():
    maps = {
        "A": lambda lane, n: (lane % 32, 4 * (lane // 32) + n),
        "D": lambda lane, n: (8 * (n // 4) + 4 * (lane // 32) + n % 4, lane % 32),
    }
    assert validate("v_mfma_f32_32x32x8_f16", maps) == []
    assert validate("v_mfma_f64_16x16x4_f64", {"D": lambda lane, n: ((lane >> 4) + 4 * n, lane % 16)}) == []


def test_a_wrong_map_may_be_a_bijection():
    (finding,) = validate(HALF, {"A": lambda lane, n: (lane >> 2, 4 * (lane & 3) + n)})
    assert finding.message.startswith("lane 1, element 0 has (0, 4), but the hardware has (1, 0)")
    assert checks(HALF, {"C": sums, "D": lambda lane, n: ((lane >> 4) + 4 * n, lane % 16)}) == [
        "hardware",
        "accumulator",
    ]


def test_each_fault_of_structure():
    table = [[sums(lane, n) for n in range(4)] for lane in range(64)]
    assert checks(HALF, {"D": table[:32]}) == ["lanes", "count", "bijection"]
    assert checks(HALF, {"D": [table[0][:3], *table[1:]]}) == ["elements", "count", "bijection"]
    assert checks(HALF, {"D": [table[1], *table[1:]]}) == ["bijection", "bijection", "hardware"]
    assert checks(HALF, {"A": Layout(((16, 4), 4), ((1, 16), 64))}) == ["packing", "hardware"]


def test_what_is_no_map_or_no_instruction_is_explained():
    for users in ([1, 2], [[["a", "b"]]], {}, lambda lane, n: (lane,), Layout(256)):
        with pytest.raises(LayoutError, match="must"):
            validate(HALF, {"A": users})
    with pytest.raises(LayoutError, match=r"nearest are mma\.m16n8k16"):
        operands("mma.m16n8k16.f16")
