"""Follows each `mma`: which rows and columns its fragments hold, and which terms each sum has so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from heddle.ir.nodes import Instr
from heddle.ir.ops import WARP_SIZE
from heddle.layout.fragments import MMA, Fragment
from heddle.recovery.expressions import Expression, converted
from heddle.recovery.frames import RADIX, Frame, Frames
from heddle.recovery.obligations import Obligation, require, unsupported
from heddle.recovery.polynomials import Array
from heddle.recovery.tags import BYTE_BITS, SUM, Tags, first_tag, kinds_of, numbers_of

_DEEPEST = 1 << 20


@dataclass(eq=False)
class Factor:
    """A, or the transpose of B. An element's tag is `corner + line * line_step + depth * depth_step`."""

    frame: Frame
    conversion: Expression
    size: int
    corner: int
    line_step: int
    depth_step: int

    def coordinates(self, tags: Array) -> tuple[Array, Array]:
        leading = max(self.line_step, self.depth_step)
        slack = RADIX // 8 if leading >= RADIX // 2 else 0  # A leading dimension that is unknown bounds nothing.
        outer, inner = np.divmod(tags - self.corner + slack, leading)
        inner, between = np.divmod(inner - slack, self.size)
        require(not between.any(), Obligation.FACTORS, "a fragment's elements are misaligned")
        return (outer, inner) if leading == self.line_step else (inner, outer)


class _Tile(NamedTuple):
    """A fragment: each warp's lines, and its depths."""

    lines: Array
    depths: Array
    terms: int


@dataclass(eq=False)
class Lineage:
    """What stays the same through a chain of `mma`s. The first axis is the warp."""

    rows: Array
    columns: Array
    initial: Array
    """The tags that it started from, by row and column."""


class Sums(NamedTuple):
    lineage: Lineage
    terms: int
    """A bit for each depth."""
    follows_periods: bool
    """Then it also has all the terms of the periods that have passed, and the bits count from their end."""


@cache
def _order(fragment: Fragment) -> Array:
    """For each row and column, which of a warp's elements it is."""
    places = [[fragment.holders[r, c, 0] for c in range(fragment.columns)] for r in range(fragment.rows)]  # type: ignore[index]
    return np.array([[lane * fragment.elements + element for lane, element in row] for row in places])


@cache
def _pattern(fragment: Fragment, warps: int) -> Array:
    """A sum's tags in each thread's registers, less the sum's own number."""
    order = _order(fragment)
    places = np.arange(warps)[:, None] * order.size + np.argsort(order.ravel())
    return ((places[..., None] << BYTE_BITS) + np.arange(fragment.bits // 8)).reshape(warps * WARP_SIZE, -1)


def _as_matrices(fragment: Fragment, tags: Array) -> Array:
    matrices: Array = tags.reshape(len(tags) // WARP_SIZE, -1, fragment.bits // 8)[:, _order(fragment)]
    return matrices


class Products:
    def __init__(self, tags: Tags, frames: Frames) -> None:
        self._tags, self._frames = tags, frames
        self.factors: list[Factor] = []
        self.types: tuple[str, str] | None = None
        """Of the factors and of the sums, as PTX names them."""
        self.sums: list[Sums] = []
        self._tiles: dict[object, tuple[_Tile, Sequence[Array]]] = {}

    def add(self, sums: Sums) -> int:
        self.sums.append(sums)
        return len(self.sums) - 1

    def forget_fragments(self) -> None:
        self._tiles.clear()

    def multiply(self, instr: Instr, registers: Sequence[Array], active: Array) -> list[Array]:
        form = MMA[instr.attrs["form"]]
        types = form.a.type, form.d.type
        if form.a.bits < 8 or form.a.layout.size != form.a.rows * form.a.columns:
            raise unsupported(f"the library has no GEMM for `{instr.attrs['form']}`")
        if types != (form.b.type, form.c.type) or self.types not in (None, types):
            raise unsupported("it mixes types of factors, or of sums")
        if instr.attrs.get("saturate"):
            raise unsupported("a sum that saturates depends on the order of its terms")
        self.types, warps = types, active[::WARP_SIZE]
        middle, end = form.a.registers, form.a.registers + form.b.registers
        a, b = self._tile(0, form.a, registers[:middle], warps), self._tile(1, form.b, registers[middle:end], warps)
        self._frames.is_fitting = False
        require(np.array_equal(a.depths, b.depths), Obligation.PAIRING, "elements of A meet those of B at another k")

        pattern, addend = _pattern(form.c, len(warps)), np.concatenate(registers[end:], axis=1)
        first = int(addend[active.argmax(), 0])
        follows_periods = bool(self._frames.periods.terms)
        if kinds_of(first) == SUM and (addend - pattern == first_tag(SUM, numbers_of(first)))[active].all():
            lineage, terms, followed = self.sums[numbers_of(first)]
            is_same = np.array_equal(lineage.rows, a.lines) and np.array_equal(lineage.columns, b.lines)
            require(is_same, Obligation.SAME_SUM, "a sum gets terms from another row or column")
            require(not terms & a.terms, Obligation.SUMMED_ONCE, "a sum gets the same k twice")
        else:
            self._tags.refuse_junk(addend[active])
            lineage, terms, followed = Lineage(a.lines, b.lines, _as_matrices(form.c, addend)), 0, False
        require(followed == follows_periods, Obligation.STEP, "a sum is not carried through the K loop by `mma` alone")
        result = first_tag(SUM, self.add(Sums(lineage, terms | a.terms, followed))) + pattern
        width = result.shape[1] // form.d.registers
        return [result[:, start : start + width] for start in range(0, result.shape[1], width)]

    def _tile(self, side: int, fragment: Fragment, registers: Sequence[Array], warps: Array) -> _Tile:
        key = side, warps.tobytes(), *map(id, registers)
        if key not in self._tiles:
            matrices = _as_matrices(fragment, np.concatenate(registers, axis=1))
            if not warps.all():
                matrices[~warps] = matrices[warps.argmax()]
            self._tiles[key] = self._read_tile(side, matrices.swapaxes(1, 2) if side else matrices), registers
        return self._tiles[key][0]

    def _read_tile(self, side: int, matrices: Array) -> _Tile:
        conversion, sources, size = converted(self._tags, matrices.reshape(-1, matrices.shape[3]))
        sources, frame = sources.reshape(matrices.shape[:3]), self._frames.of(int(sources[0]))
        if len(self.factors) == side:
            self.factors.append(_fitted(frame, conversion, size, sources))
        factor = self.factors[side]
        is_same = (factor.frame, factor.conversion, factor.size) == (frame, conversion, size)
        require(is_same, Obligation.FACTORS, "its fragments come from more than one pair of matrices")
        lines, depths = factor.coordinates(sources)
        is_tile = (lines == lines[:, :, :1]).all() and (depths == depths[:, :1]).all()
        require(is_tile, Obligation.FACTORS, "a fragment's rows and columns are not those of its matrix")
        ordered = np.sort(depths[:, 0])
        if (ordered != ordered[0]).any() or ordered[0, 0] < 0 or ordered[0, -1] > _DEEPEST:
            raise unsupported("its warps do not all go along k together, from its start")
        require(np.diff(ordered[0]).all(), Obligation.SUMMED_ONCE, "a fragment holds the same k twice")
        return _Tile(lines[:, :, 0], depths[:, 0], sum(1 << depth for depth in ordered[0].tolist()))


def _fitted(frame: Frame, conversion: Expression, size: int, sources: Array) -> Factor:
    """A guess from the first fragment, to which every fragment is then held."""
    steps = [int(np.gcd.reduce(np.diff(sources, axis=axis).ravel())) for axis in (1, 2)]
    dense = int(steps[1] <= steps[0])
    require(0 < steps[dense] < steps[1 - dense], Obligation.FACTORS, "a fragment is not a tile of a matrix")
    steps[dense] = size
    read = np.unique(np.concatenate(frame.first_reads))
    line_starts = set((read[1:][np.diff(read) > 1] - read[0]).tolist())
    for spacing in (8, 4, 2) if dense else ():  # A fragment may take every second line, and leave the rest to others.
        if (
            not steps[0] % spacing
            and steps[0] // spacing in line_starts
            and steps[0] // spacing > np.ptp(sources[0, 0])
        ):
            steps[0] //= spacing
            break
    return Factor(frame, conversion, size, int(read[0]), *steps)
