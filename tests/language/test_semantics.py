"""What the language's numbers, statements and structs mean."""

import dataclasses
import math
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
import pytest
from support.kernels import ONE_THREAD, floats, mapped

import heddle as hd
from heddle import f32, f64, i32, i64, u8, u32

SIGNS = np.array([7, -7, 7, -7, 0, -(2**31)], np.int32), np.array([2, 2, -2, -2, 5, 3], np.int32)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.float32, np.float64])
def test_division_and_remainder_floor(device, dtype):
    a, b = (column.astype(dtype) for column in SIGNS)
    assert np.array_equal(mapped(lambda x, y: x // y, dtype, a[:5], b[:5]), a[:5] // b[:5])
    assert np.array_equal(mapped(lambda x, y: x % y, dtype, a, b), a % b)


def test_integers_wrap_and_conversions_saturate(device):
    assert mapped(lambda x: x + 1, i64, np.array([2**31 - 1], np.int32))[0] == -(2**31)
    assert mapped(lambda x: x + x, i64, np.array([200], np.uint8))[0] == 400
    assert mapped(lambda x: x << 40, i64, np.array([1], np.int32))[0] == 0
    assert mapped(lambda x: x * 2654435761 >> 16, u32, np.array([3], np.uint32))[0] == 3 * 2654435761 % 2**32 >> 16
    wild = np.array([1e20, -1e20, np.nan, -2.9], np.float32)
    assert mapped(lambda x: i32(x), i32, wild).tolist() == [2**31 - 1, -(2**31), 0, -2]


def test_a_literal_takes_the_type_of_what_it_meets(device):
    x = np.array([1 / 3], np.float32)
    assert mapped(lambda x: x * 0.1, f64, x)[0] == x[0] * np.float32(0.1)


UNARY = "sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10 asinh atanh cbrt erf erfc expm1 log1p"


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_math_agrees_with_pythons(device, dtype, tolerance):
    functions = (*(getattr(math, name) for name in UNARY.split()), math.gamma, math.fabs, math.floor, math.degrees)
    binary = math.atan2, math.pow, math.hypot, math.fmod, math.remainder, math.copysign, math.log

    def pick(which, x):
        result = hd.rsqrt(x) + hd.fma(x, x, x)
        for n, function in hd.unroll(enumerate(functions)):
            result = function(x) if n == which else result
        for n, function in hd.unroll(enumerate(binary, len(functions))):
            result = function(x, 0.3) if n == which else result
        return result

    x = dtype(0.71)
    expected = [*(f(x) for f in functions), *(f(x, dtype(0.3)) for f in binary), x**-0.5 + x * x + x]
    found = mapped(pick, dtype, np.arange(len(expected)), np.full(len(expected), x))
    assert found == pytest.approx(expected, rel=tolerance)


def test_half_arithmetic_rounds_each_result(device):
    x = np.linspace(-9, 9, 200).astype(np.float16)
    assert np.array_equal(mapped(lambda x: x * x / 3, hd.f16, x), x * x / np.float16(3))


@pytest.mark.parametrize("narrow", [hd.bf16, hd.f8e4m3, hd.f8e5m2])
def test_narrow_floats_round_to_nearest_even(narrow):
    x = np.concatenate([np.linspace(-440, 440, 1761), np.geomspace(1e-6, 1, 300)]).astype(np.float32)
    assert np.array_equal(mapped(lambda x: f32(narrow(x)), f32, x), x.astype(hd.dtype(narrow)).astype(np.float32))


@dataclass(frozen=True)
class Vector:
    x: f32
    y: f32 = 1.0

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @property
    def length(self):
        return math.sqrt(self.x**2 + self.y**2)


class Body(NamedTuple):
    alive: bool
    place: Vector
    age: u8


def test_structs_are_read_built_and_stored(device):
    @hd.kernel
    def step(wind: Vector, bodies: hd.DisjointSlice[Body], lengths: hd.DisjointSlice[f32]):
        i = hd.thread.index_1d()
        alive, place, age = bodies[i]
        moved = dataclasses.replace(place + wind, x=place.x * 3)
        bodies[i] = Body(not alive, moved, age + 1)
        lengths[i] = moved.length

    bodies, lengths = np.array([(True, (1, 3), 255), (False, (0, 1), 4)], hd.dtype(Body)), floats(2)
    step[hd.LaunchConfig(1, 2)](Vector(9), bodies, lengths)
    assert bodies.tolist() == [(False, (3, 4), 0), (True, (0, 2), 5)]
    assert lengths.tolist() == [5, 2]


def test_a_local_array_sorts(device):
    @hd.kernel
    def medians(x: hd.Slice2D[i32], width: hd.Const[int], out: hd.DisjointSlice[i32]):
        i = hd.thread.index_1d()
        kept = hd.local_array(i32, width)
        for n in range(width):
            value, at = x[i, n], n
            while at > 0 and kept[at - 1] > value:
                kept[at] = kept[at - 1]
                at -= 1
            kept[at] = value
        out[i] = kept[width // 2]

    x, out = np.random.default_rng(1).integers(0, 99, (64, 9), np.int32), np.zeros(64, np.int32)
    medians[hd.LaunchConfig(1, 64)](x, 9, out)
    assert np.array_equal(out, np.median(x, axis=1))


def test_print_writes_as_python_does(device, capfd):
    @hd.kernel
    def show(n: i32, x: f32):
        print("100%", n, x, n > 0, (n, 2), f"{x:6.2f}|{n:03d}|{n:x}", sep=" ")

    show[ONE_THREAD](42, 2.5)
    assert capfd.readouterr().out == "100% 42 2.5 True (42, 2)   2.50|042|2a\n"


def fails_an_assertion(n):
    assert n > 0, "n must be positive"
    return n


def raises(n):
    if not n:
        raise ValueError("no n")
    return n


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (fails_an_assertion, "n must be positive"),
        (raises, "no n"),
        (lambda n: 7 // n, "by zero"),
        (lambda n: 7 >> n - 1, "negative"),
        (lambda n: hd.local_array(i32, 4)[n - 1], "index -1 is out of range"),
    ],
)
def test_what_python_would_raise_is_a_kernel_error(device, function, message):
    with pytest.raises(hd.KernelError, match=message) as caught:
        mapped(function, i32, np.array([1, 2, 0, 1], np.int32))
    assert (caught.value.location.file, caught.value.thread) == (__file__, (2, 0, 0))


@pytest.mark.parametrize(
    ("start", "step", "index"), [(0, 1, None), (1, 1, 10), (9, -1, None), (8, -1, -1), (0, 2**30, 2**30)]
)
def test_a_loop_fails_at_the_very_access_that_is_out_of_range(device, start, step, index):
    table = floats(10)

    def total(first):
        return sum(table[first + k * step] for k in range(10))

    if index is None:
        assert mapped(total, f32, np.array([start], np.int32))[0] == 45
    else:
        with pytest.raises(hd.KernelError, match=f"index {index} is out"):
            mapped(total, f32, np.array([start], np.int32))


BIG, MASK_32, MASK_64 = 10**10, 2**32 - 1, 2**64 - 1
KERNEL_3X3 = ((1, 2, 3), (4, 5, 6), (7, 8, 9))


class Mode(Enum):
    FAST = 7


@dataclass
class Span:
    start: i32
    stop: i32
    label: i32 = dataclasses.field(default=0, compare=False)
    STEP = 2

    def __len__(self):
        return max(self.stop - self.start, 0)

    def __contains__(self, number):
        return self.start <= number < self.stop

    def __iter__(self):
        return iter(range(self.start, self.stop, self.STEP))

    def __iadd__(self, more):
        return Span(self.start, self.stop + more)

    def __abs__(self):
        return abs(self.start)


def polynomial_hash(x):
    value = 0
    for k in range(9):
        value = (value * 31 + (x & 255) + k) % 1000000007
    return value


def split_mix(x):
    z = (BIG + x + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK_64
    return z >> 31


def pinned(x):
    wide: int = x
    pair: tuple[int, hd.i64] = x, x
    return (wide << 33) + (pair[1] << 34)


def grown(x):
    span = Span(0, 1)
    span += x
    return span.stop


@pytest.mark.parametrize(
    "function",
    [
        *(lambda x: BIG + x, lambda x: x * BIG, lambda x: x & MASK_32, polynomial_hash, split_mix, pinned, grown),
        lambda x: sum(x + 2**30 for _ in range(5)),
        lambda x: len(Span(3, x)) + 100 * (5 in Span(3, x)) + abs(Span(x, 0)) + 1000 * (not Span(0, x)),
        lambda x: sum(Span(x, 12)),
        lambda x: sum(k for k in (60 // n for n in range(-3, 6) if n) if k > x if k != 20),
        lambda x: any(k == 4 for k in range(x) if k % 2 == 0) + 2 * (x in range(-1, 10)),
        lambda x: max((x % 3, 1), (1, x), (1, 1))[1] + 100 * ((x, 1) <= (4, 1, 0)),
        lambda x: (Span(x, 1, 5) == Span(x, 1, 6)) + 2 * (Span(x, 1) == (x, 1, 0)),
        lambda x: KERNEL_3X3[x % 3][x % 2] + Mode.FAST.value + math.gcd(x, 6) + math.prod((x, 2, 3)),
    ],
)
def test_natural_python_means_what_it_does_in_python(function):
    given = [-1, 0, 4, 10, -200]
    assert mapped(function, i64, np.array(given, np.int32)).tolist() == list(map(function, given))


def test_an_unsigned_type_wraps_with_a_captured_number_as_with_a_literal():
    factor = 2654435761
    assert mapped(lambda x: x * factor >> 16, i64, np.array([3], np.uint32))[0] == 3 * factor % 2**32 >> 16


def test_a_variable_declared_as_float_keeps_64_bits():
    def total(x):
        exact: float = 0.0
        exact += x
        return exact + 1e-12 + np.float32(0)

    assert mapped(total, f64, floats(2))[1] == 1 + 1e-12


def test_nested_loops_that_run_lane_by_lane(device):
    table = np.arange(100, dtype=np.int32) % 8

    def marks(t, n):
        seen, at = hd.local_array(i32, 8), i32(0)
        for _ in range(n):
            for j in reversed(range(n)):
                seen[at] = 1
                at = table[j + t]
        return sum(seen)

    assert mapped(marks, i32, np.arange(4, dtype=np.int32), np.full(4, 5, np.int32)).tolist() == [5, 6, 6, 6]
