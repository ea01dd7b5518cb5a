"""A launch is checked before anything runs, the first time and every later time."""

import multiprocessing
import threading
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pytest
from support.kernels import ONE_THREAD, floats, scale

import heddle as hd

T = TypeVar("T")
CONFIG = hd.LaunchConfig.for_elements(64)


def read_only(array):
    array.flags.writeable = False
    return array


def test_host_arrays_are_up_to_date_on_return(device):
    for count in (1000, 1, 0, 70_000):
        x, out = floats(count), np.zeros(count, np.float32)
        scale[hd.LaunchConfig.for_elements(count)](x, 2.5, out)
        assert np.array_equal(out, x * 2.5)


def test_elements_that_are_not_written_keep_their_values(device):
    out = np.full(600, 7, np.float32)
    scale[hd.LaunchConfig(1, 32)](floats(600), factor=2, out=out)
    assert out.tolist() == [*range(0, 64, 2), *[7] * 568]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, out: (x.astype(np.float64), 1.0, out), "`x` must hold f32, but holds float64"),
        (lambda x, out: (x.astype(">f4"), 1.0, out), "holds byte-swapped float32"),
        (lambda x, out: (floats(128)[::2], 1.0, out), "`x` is not contiguous"),
        (lambda x, out: (x, 1.0, out[::-1]), "`out` is not contiguous"),
        (lambda x, out: (x, 1.0, np.lib.stride_tricks.as_strided(out, (64,), (0,))), "`out` is not contiguous"),
        (lambda x, out: (x.reshape(8, 8).T, 1.0, out), "`x` is not contiguous"),
        (lambda x, out: (x, 1.0, read_only(out.view())), "`out` is read-only"),
        (lambda x, out: (out, 1.0, out), "`out` is written, and overlaps `x`"),
        (lambda x, out: (out[:33], 1.0, out[32:]), "`out` is written, and overlaps `x`"),
        (lambda x, out: (np.zeros(257, np.uint8)[1:].view(np.float32), 1.0, out), "`x` is not aligned to 4 bytes"),
        (lambda x, out: (np.ma.array(x), 1.0, out), "it has a mask"),
        (lambda x, out: (x.tolist(), 1.0, out), "`x` must be an array, but is list"),
        (lambda x, out: (x, "2", out), "`factor` must be f32, but is str"),
        (lambda x, out: (x, True, out), "`factor` must be f32, but is bool"),
        (lambda x, out: (x, 1e39, out), "too large for f32"),
        (lambda x, out: (x, 2**24 + 1, out), "which f32 cannot hold exactly"),
        (lambda x, out: (x, out), "missing a required argument: 'out'"),
        (lambda x, out: (x, 1.0, out, out), "too many positional arguments"),
    ],
)
def test_bad_arguments_are_refused_even_after_good_ones(device, change, message):
    x, out = floats(64), np.zeros(64, np.float32)
    for factor in (0, 0, 0.0, 0.0):
        scale[CONFIG](x, factor, out)
    with pytest.raises(hd.LaunchError, match=message):
        scale[CONFIG](*change(x, out))
    assert not out.any()


def test_neighbouring_parts_of_one_array_do_not_overlap(device):
    whole = floats(128)
    scale[CONFIG](whole[:64], -1, whole[64:])
    assert np.array_equal(whole[64:], -floats(64))


def test_overlap_is_found_in_captures_and_structs(device):
    @dataclass
    class Tables:
        weights: hd.Slice[hd.f32]

    captured, out = floats(64), floats(64)

    @hd.kernel
    def add(tables: Tables, out: hd.DisjointSlice[hd.f32]):
        i = hd.thread.index_1d()
        if i in out:
            out[i] = tables.weights[i] + captured[i]

    for _ in range(2):
        add[CONFIG](Tables(captured), out)
    assert np.array_equal(out, 2 * captured)
    with pytest.raises(hd.LaunchError, match=r"overlaps `tables\.weights`"):
        add[CONFIG](Tables(out), out)
    captured = out
    with pytest.raises(hd.LaunchError, match="overlaps `captured`"):
        add[CONFIG](Tables(floats(64)), out)


@pytest.mark.parametrize(
    "config", [hd.LaunchConfig((2, 2), 32), hd.LaunchConfig(1, (8, 8)), hd.LaunchConfig(2**23, 256)]
)
def test_a_shape_that_would_repeat_an_index_is_refused(device, config):
    x, out = floats(64), floats(64)
    scale[CONFIG](x, 1.0, out)
    with pytest.raises(hd.LaunchError, match="`scale` needs"):
        scale[config](x, 1.0, out)


def test_reductions_need_whole_warps(device):
    @hd.kernel
    def count(out: hd.DisjointSlice[hd.i32]):
        out[hd.block.index()] = hd.block.sum(hd.i32(1))

    with pytest.raises(hd.LaunchError, match=r"multiple of 32 threads(.|\n)*`block.sum` is called at"):
        count[hd.LaunchConfig(1, 48)](np.zeros(1, np.int32))


@pytest.mark.parametrize(
    "make",
    [
        lambda: hd.LaunchConfig(1, 2048),
        lambda: hd.LaunchConfig(1, (64, 64)),
        lambda: hd.LaunchConfig(-1, 32),
        lambda: hd.LaunchConfig(1.5, 32),
        lambda: hd.LaunchConfig((1, 1, 1, 1), 32),
        lambda: hd.LaunchConfig.for_elements(-5),
        lambda: hd.LaunchConfig.for_elements(2.0),
        lambda: scale[4, 256],
        lambda: scale(floats(1), 1.0, floats(1)),
        lambda: scale[hd.LaunchConfig(1, 1, shared_bytes=1 << 30)](floats(1), 1.0, floats(1)),
    ],
)
def test_bad_shapes_are_refused(make):
    with pytest.raises(hd.LaunchError):
        make()


def test_a_bound_on_threads_is_kept(device):
    @hd.kernel(max_threads=64)
    def fill(out: hd.DisjointSlice[hd.i32]):
        out[hd.thread.index_1d()] = 1

    out = np.zeros(128, np.int32)
    fill[hd.LaunchConfig(2, 64)](out)
    assert out.all()
    with pytest.raises(hd.LaunchError, match="at most 64 threads"):
        fill[hd.LaunchConfig(1, 128)](out)


def test_a_type_variable_is_one_type(device):
    @hd.kernel
    def shift(by: T, x: hd.Slice[T], out: hd.DisjointSlice[T]):
        out[hd.thread.index_1d()] = x[0] + by

    for dtype in (np.uint8, np.float16, np.int64, np.uint8):
        out = np.zeros(1, dtype)
        shift[ONE_THREAD](3, np.array([4], dtype), out)
        assert out[0] == 7
    assert len(shift.specialisations) == 3
    with pytest.raises(hd.LaunchError, match="u8 holds only 0 to 255"):
        shift[ONE_THREAD](300, out.copy(), out)
    with pytest.raises(hd.LaunchError, match="both are declared as T"):
        shift[ONE_THREAD](3, floats(1), out)


def test_an_optional_parameter_keeps_its_type(device):
    @hd.kernel
    def fill(out: hd.DisjointSlice[hd.f32] | None, value: hd.f32 | None = None):
        if out is not None:
            out[hd.thread.index_1d()] = 5 if value is None else value

    out = floats(1)
    fill[ONE_THREAD](None)
    fill[ONE_THREAD](out)
    assert out[0] == 5
    with pytest.raises(hd.LaunchError, match="must hold f32"):
        fill[ONE_THREAD](np.zeros(1), 2.0)


def test_a_kernel_and_its_helper_capture_one_output(device):
    @dataclass
    class State:
        totals: hd.DisjointSlice[hd.f32]

    state = State(floats(1))

    def add():
        state.totals[hd.thread.index_1d()] += 1

    @hd.kernel
    def twice():
        add()
        state.totals[hd.thread.index_1d()] *= 2

    for _ in range(2):
        twice[ONE_THREAD]()
    assert state.totals[0] == 6


def test_a_read_out_of_range_names_its_place_and_spoils_nothing(device):
    x, out = floats(64), floats(64)
    for _ in range(2):
        with pytest.raises(hd.KernelError) as caught:
            scale[hd.LaunchConfig(2, 32)](x[:63], 1.0, out)
        error = caught.value
        assert (error.kernel, error.block, error.thread) == ("scale", (1, 0, 0), (31, 0, 0))
        assert "index 63 is out of range for `x`, which has 63 elements" in str(error)
        assert "out[i] = x[i] * factor" in str(error)
        scale[CONFIG](x, 3.0, out)
        assert np.array_equal(out, 3 * x)


def test_threads_launch_at_once_and_each_hears_its_own_fault(device):
    outcomes = {}

    def work(number):
        x, out, faults = floats(64), floats(64), 0
        with device:
            for _ in range(100):
                try:
                    scale[CONFIG](x[: 64 - number % 2], float(number), out)
                except hd.KernelError:
                    faults += 1
        outcomes[number] = faults, out[1]

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [outcomes[number] for number in (0, 2)] == [(0, 0), (0, 2)]
    assert outcomes[1][0] == outcomes[3][0] == 100


def doubled_sum(count):
    out = floats(count)
    with hd.Context("cpu"):
        scale[hd.LaunchConfig.for_elements(count)](floats(count), 2, out)
    return out.sum(dtype=np.float64)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_launches():
    expected = doubled_sum(100_000)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(doubled_sum, [100_000] * 4).get(60) == [expected] * 4
