"""The scan and the convolution against float64. The CPU runs the tensor cores' kernel too."""

import shlex
import shutil
import sys

import numpy as np
import pytest
from support import scans
from support.elsewhere import PLACES, output_of
from support.programs import HEDDLE, REPOSITORY, execute
from support.scans import FP8_DIGEST, assert_close, check, check_convolution, fp8_digest, problem, recurrence

import heddle as hd
from heddle.library import mamba2


@pytest.mark.parametrize(
    ("type", "head_size", "state_size", "tensor_cores"),
    [
        ("f32", 40, 44, False),
        ("bf16", 64, 16, False),
        ("e4m3", 1, 3, False),
        ("f16", 32, 16, True),
        ("bf16", 64, 128, True),
        ("f16", 128, 48, True),
    ],
)
def test_lengths_that_are_no_multiple_of_a_chunk(device, type, head_size, state_size, tensor_cores):
    for length in (0, 1, 17, 64, 333):
        for segments in (None, 1, 3):
            check(type, length, head_size, state_size, segments=segments, tensor_cores=tensor_cores)
    for segments in (1, 4):
        check(type, 130, head_size, state_size, without=("d", "state"), segments=segments, tensor_cores=tensor_cores)


def test_a_long_sequence_does_not_drift(device):
    check("f16", 8192, 32, 16, 1, 2, 1, tensor_cores=True)


def test_steps_give_the_bits_of_one_pass(device):
    whole = problem("e4m3", 40, 40, 12) | {"scales": (0.3, 1.7, 0.9)}
    y, last = mamba2.scan(**whole)
    assert_close("e4m3", (y, last), recurrence(**whole))
    state = whole["state"]
    for t in range(40):
        own, state = mamba2.step(
            **whole | {name: whole[name][:, t] for name in ("x", "dt", "b", "c")} | {"state": state}
        )
        assert (own == y[:, t]).all()
    assert (state == last).all()


def test_fp8_gives_the_same_bits_on_every_device(device):
    assert fp8_digest() == FP8_DIGEST


def test_every_fp8_value_is_read_exactly(device):
    x = np.arange(256, dtype=np.uint8).view(scans.TYPES["e4m3"][0]).reshape(1, 1, 256)
    one, zero = np.ones((1, 1, 1), x.dtype), np.zeros(1, np.float32)
    np.testing.assert_array_equal(mamba2.step(x, zero[None] + 1, zero, one, one)[0], x.astype(np.float32))


@pytest.mark.parametrize(("type", "width"), [("f32", 4), ("bf16", 1), ("f16", 7)])
def test_the_convolution_and_its_cache(device, type, width):
    for length in (0, 1, 2, 32, 70):
        check_convolution(type, length, width)
    check_convolution(type, 33, width, has_extras=False)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("x", lambda x: x[0], r"`x` must have the axes \[batch, length, heads, head size\]"),
        ("x", lambda x: x[:, :, :3], "3 heads of size 8 cannot be shared among 2 groups"),
        ("dt", lambda dt: dt[:, 1:], r"`dt` must have the shape \(2, 5, 4\)"),
        ("b", lambda b: b.astype(np.float16), "`b` must hold float32"),
        ("c", lambda c: c[..., :2], "`c` must have the shape"),
        ("a", lambda a: None, "`a` must be an array"),
        ("state", lambda state: state.swapaxes(2, 3), r"`state` must have the shape \(2, 4, 4, 8\)"),
        ("scales", lambda _: 2.0, "three numbers"),
        ("tensor_cores", lambda _: True, "tensor cores need"),
    ],
)
def test_wrong_arguments_are_named(name, change, message):
    arguments = problem("f32", 5, 8, 4)
    with pytest.raises(hd.LaunchError, match=message):
        mamba2.scan(**arguments | {name: change(arguments.get(name))})


@pytest.mark.parametrize("place", PLACES)
def test_elsewhere(place):
    assert output_of(place, scans, *["tensor_cores"] * (place == "checker")) == "right\n"


def test_the_kernels_need_no_pytorch():
    execute([sys.executable, "-c", "import heddle.library.mamba2, sys; assert 'torch' not in sys.modules"])


def test_the_c_library(tmp_path):
    shutil.copytree(REPOSITORY / "examples" / "mamba2", tmp_path, dirs_exist_ok=True)
    execute(["make", f"HEDDLE={shlex.join(HEDDLE)}"], cwd=tmp_path)
    assert execute([tmp_path / "check"], env={"HEDDLE_DEVICE": "cpu"}).stdout == "77 tokens are right\n"
