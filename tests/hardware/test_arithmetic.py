from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from support.tensor_cores import FORMS, bits, on_device

import heddle as hd
from heddle.hardware.arithmetic import DTYPES, hopper_product
from heddle.hardware.floats import fused_multiply_add
from heddle.hardware.hard_cases import hard_tiles
from heddle.layout.fragments import MMA

RECORDED = Path(__file__).with_name("h200.npz")


@pytest.mark.parametrize("form", FORMS)
def test_a_cards_recorded_results(form):
    mma, recorded = MMA[form], np.load(RECORDED)
    a, b, c = (recorded[f"{form} {letter}"].view(DTYPES[getattr(mma, letter).type]) for letter in "abc")
    assert np.array_equal(bits(hopper_product(a, b, c)), recorded[f"{form} d"])


@pytest.mark.parametrize("device", [pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True)
@pytest.mark.parametrize("form", FORMS)
def test_a_million_results_of_a_hopper_card(device, form):
    if device.kind == "cpu":
        pytest.skip("there is nothing to prebuild")
    inputs = hard_tiles(MMA[form], 8192, seed=1)
    assert np.count_nonzero(bits(hopper_product(*inputs)) != bits(on_device(form, *inputs))) == 0


@pytest.mark.parametrize("form", FORMS)
def test_the_hard_tiles_reach_every_kind_of_result(form):
    d = hopper_product(*hard_tiles(MMA[form], 512))
    is_subnormal = (d != 0) & (abs(d) < np.finfo(d.dtype).smallest_normal)
    assert all(kind.sum() > 20 for kind in (np.isnan(d), d == np.inf, d == -np.inf, d == 0, is_subnormal))


@pytest.mark.parametrize(
    ("a", "b", "c", "expected"),
    [
        ([2**-12] * 4, [2**-13] * 4, 1, 1 + 2**-23),  # One at a time, each would be lost.
        ([2**-13] * 16, [2**-13] * 16, 1, 1),  # Each is cut off, though their sum would count.
        ([1, -1, 2**-13], [1, 1, 2**-13], 0, 0),
        ([2**-12] * 3, [2**-13] * 3, 1, 1),  # The nearest float is larger.
        ([-0.0], [1], -0.0, 0.0),
        ([0], [np.inf], 1, np.uint32(0x7FFFFFFF).view(np.float32)),
    ],
)
def test_where_it_differs_from_ieee(a, b, c, expected):
    d = hopper_product(np.float16([a]), np.float16([b]).T, np.float32([[c]]))
    assert d.tobytes() == np.float32(expected).tobytes()


@pytest.mark.parametrize(
    ("shapes", "type", "message"),
    [
        (((2, 3), (3, 2), (2, 2)), "f8", "no tensor core multiplies"),
        (((2, 3), (4, 2), (2, 2)), "f2", "not those of a product"),
        (((3,), (3,), ()), "f2", "not those of a product"),
        (((2, 17), (17, 2), (2, 2)), "f2", "up to 16 products"),
    ],
)
def test_what_no_instruction_does_is_refused(shapes, type, message):
    with pytest.raises(hd.HeddleError, match=message):
        hopper_product(np.zeros(shapes[0], type), np.zeros(shapes[1], type), np.zeros(shapes[2], "f4"))


def test_a_fused_multiply_add_rounds_once():
    a, b, c = np.float32(1 + 2**-23), np.float32(2**-24 - 2**-47), np.float32(1 + 2**-23)
    assert Fraction(float(a)) * Fraction(float(b)) < Fraction(2**-24)  # Just under the tie that float64 makes of it.
    assert fused_multiply_add(np.array([a, -a]), b, np.array([c, -c])).tolist() == [c, -c]
