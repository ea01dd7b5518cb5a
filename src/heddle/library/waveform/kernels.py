"""The atoms, and a vector times a matrix."""

from __future__ import annotations

import math

import heddle as hd
from heddle import f32, f64, i32, i64

_ROWS_AT_ONCE = hd.const(8)


@hd.kernel
def fill_atoms(atoms: hd.Slice2D[f64], start: f64, dt: f64, psi: hd.DisjointSlice[f32]) -> None:
    """Each of `atoms` is a centre, a width and a height. Times are doubles, so that a long grid keeps its spacing."""
    at = hd.thread.index_1d()
    if at in psi:
        atom, sample = divmod(i32(at), len(psi) // atoms.rows)
        distance = f32((start + sample * dt - atoms[atom, 0]) / atoms[atom, 1])
        psi[at] = f32(atoms[atom, 2]) * math.exp(-distance * distance / 2)


@hd.kernel
def combine_rows(factors: hd.Slice[f32], matrix: hd.Slice[f32], tile: i32, out: hd.DisjointSlice[f32]) -> None:
    """A block has `tile` columns, whose sums stay in the cache while it goes along eight rows at a time."""
    rows, columns, left = len(factors), len(out), hd.block.x() * tile
    right, lane, lanes = left + min(tile, columns - left), hd.thread.x(), hd.block.size_x()
    ragged = right - (right - left) % lanes
    with hd.unsafe():

        def add_rows(top: int, count: int) -> None:
            own, first = tuple(factors.unchecked[top + n] for n in range(count)), matrix.pointer + i64(top) * columns

            def add_columns(start: int) -> None:
                total = (out.pointer + start)[lane] if top else f32(0)
                for n in hd.unroll(range(count)):
                    total = hd.fma(own[n], (first + i64(n) * columns + start)[lane], total)
                (out.pointer + start)[lane] = total

            for start in range(left, ragged, lanes):  # No lane is idle here, so the CPU needs no masks.
                add_columns(start)
            if lane < right - ragged:
                add_columns(ragged)

        for top in range(0, rows - rows % _ROWS_AT_ONCE, _ROWS_AT_ONCE):
            add_rows(top, _ROWS_AT_ONCE)
        for top in range(rows - rows % _ROWS_AT_ONCE, rows):
            add_rows(top, 1)
