"""Mamba-2's scan on fp8, for `heddle build`. It gives `mamba2_forward_fp8` and `mamba2_step_fp8`.

Launch blocks of 32 threads, as many as you like; `batch * heads * ceil(head_size / 32)` is the most that have work.
The arrays are dense, in the shapes of docs/mamba2.md. `state` is updated in place.
"""

from typing import NamedTuple

import heddle as hd
from heddle import f8e4m3, f32, i32
from heddle.library.mamba2.parts import Pass, Problem, Series
from heddle.library.mamba2.recurrence import LANES, scan_columns, strips

SPAN = hd.const(4)


class Sizes(NamedTuple):
    batch: i32
    heads: i32
    groups: i32
    head_size: i32
    state_size: i32


class Inputs(NamedTuple):
    x: hd.Slice[f8e4m3]
    dt: hd.Slice[f32]
    a: hd.Slice[f32]
    b: hd.Slice[f8e4m3]
    c: hd.Slice[f8e4m3]
    d: hd.Slice[f32]
    x_scale: f32
    b_scale: f32
    c_scale: f32


@hd.kernel
def forward_fp8(
    size: Sizes, length: i32, given: Inputs, state: hd.DisjointSlice[f32], y: hd.DisjointSlice[f32]
) -> None:
    scan(size, length, given, state, y)


@hd.kernel
def step_fp8(size: Sizes, given: Inputs, state: hd.DisjointSlice[f32], y: hd.DisjointSlice[f32]) -> None:
    scan(size, i32(1), given, state, y)


@hd.device
def scan(size: Sizes, length: i32, given: Inputs, state: hd.DisjointSlice[f32], y: hd.DisjointSlice[f32]) -> None:
    batch, heads, groups, head_size, state_size = size
    assert hd.block.size_x() == LANES and hd.block.size_y() * hd.block.size_z() == 1, "a block must be 32 threads"
    assert hd.grid.size_y() * hd.grid.size_z() == 1, "the grid must extend in x alone"
    assert min(batch, heads, groups, head_size, state_size) > 0 and length >= 0, "a size is not positive"
    assert heads % groups == 0, "the heads do not divide among the groups"
    assert len(given.a) == len(given.d) == heads, "`a` and `d` need an element for each head"
    assert holds(len(given.dt), (batch, length, heads)), "`dt` has the wrong length"
    assert holds(len(given.x), (batch, length, heads, head_size)), "`x` has the wrong length"
    assert holds(len(given.b), (batch, length, groups, state_size)), "`b` has the wrong length"
    assert len(given.c) == len(given.b) and len(y) == len(given.x), "`c` or `y` has the wrong length"
    assert holds(len(state), (batch, heads, state_size, head_size)), "`state` has the wrong length"

    with hd.unsafe():

        def series(data: hd.Pointer[float], count: int, width: int) -> Series:
            return Series(data, length * count * width, count * width, width)

        x, dt = series(given.x.pointer, heads, head_size), series(given.dt.pointer, heads, 1)
        b, c = series(given.b.pointer, groups, state_size), series(given.c.pointer, groups, state_size)
        scales, sizes = (given.x_scale, given.b_scale, given.c_scale), (length, heads, groups, head_size, state_size)
        problem = Problem(x, dt, given.a.pointer, b, c, given.d.pointer, True, scales, *sizes, 1, length)
        work = Pass(state.pointer, True, state.pointer, series(y.pointer, heads, head_size), None)
    for number in range(hd.block.x(), batch * heads * strips(problem), hd.grid.size_x()):
        scan_columns(SPAN, problem, work, number)


@hd.device
def holds(count: int, shape: tuple[int, ...]) -> bool:
    """The product is capped as it goes, so that it cannot wrap."""
    product = hd.i64(1)
    for extent in hd.unroll(shape):
        product = min(product * extent, 2**31)
    return product == count
