"""Reads off, from all that a run stored, the tile of a matrix product that the block made."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heddle.ir.types import F16, F32, F64, I32, Type
from heddle.layout.fragments import ELEMENT_BITS
from heddle.recovery.expressions import Expression, Tracer
from heddle.recovery.frames import Frame, numbers_of_frames
from heddle.recovery.machine import Machine
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import ZERO, Array, Poly, known
from heddle.recovery.products import Factor
from heddle.recovery.tags import CONSTANT, kinds_of, numbers_of, places_of
from heddle.recovery.walker import Walker

SUM_TYPES = {"f16": F32, "f32": F32, "f64": F64, "s32": I32}
"""The library's, for each of the source's."""


class View(NamedTuple):
    """A matrix in global memory. All is in bytes."""

    address: Poly
    row_step: Poly
    column_step: Poly
    size: int


class Claim(NamedTuple):
    """`out = epilogue(sum of a * b, operands, scalars)`, for the block's own `rows` and `columns`."""

    types: tuple[str, str]
    rows: int
    columns: int
    depth: Poly
    views: tuple[View, ...]
    """A, B, the output, and the epilogue's operands."""
    conversions: tuple[Expression, ...]
    epilogue: Expression
    scalars: tuple[tuple[Poly, Type], ...]
    leaves: tuple[Poly, ...]
    continues: Poly | None
    """For a persistent block, 1 if it goes on to another round."""

    def numbers(self) -> list[Poly]:
        places = (part for view in self.views for part in view[:3])
        return [self.depth, *places, *(number for number, _ in self.scalars), *self.leaves, self.continues or ZERO]

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for number in self.numbers() for kind in number.kinds)

    def mapped(self, change: Callable[[Poly], Poly]) -> Claim:
        return self._replace(
            depth=change(self.depth),
            views=tuple(View(change(view[0]), change(view[1]), change(view[2]), view.size) for view in self.views),
            scalars=tuple((change(number), type) for number, type in self.scalars),
            leaves=tuple(map(change, self.leaves)),
            continues=self.continues and change(self.continues),
        )


class Needs(NamedTuple):
    """What the kernel itself needs to run without a fault."""

    alignments: tuple[int, ...]
    shared_bytes: int

    def joined(self, other: Needs) -> Needs:
        return Needs(tuple(map(max, self.alignments, other.alignments)), max(self.shared_bytes, other.shared_bytes))


def claim_of(walker: Walker, depth_of_period: int) -> tuple[Claim, Needs]:
    machine = walker.machine
    try:
        if not machine.products.types or not machine.memory.stores:
            raise unsupported("it stores no product")
        if walker.rounds and not walker.rounds.is_closed:
            raise unsupported("its loop over tiles ends at once")
        claim, needs = _Reader(machine).claim(walker, depth_of_period)
        if "region" in claim.kinds:
            raise unsupported("it depends on the address of a variable")
        return claim, needs
    except Refusal as refusal:
        refusal.location = refusal.location or machine.ledger.location
        raise


class _Reader:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._frames = machine, machine.memory.frames
        self._rows: Array | None = None
        self._columns: Array
        self._terms = 0

    def claim(self, walker: Walker, depth_of_period: int) -> tuple[Claim, Needs]:
        machine = self._machine
        places, elements = self._stored_elements()
        tracer = Tracer(machine.tags, self._on_sum)
        epilogue = tracer.expression(elements)
        if self._rows is None or machine.products.types is None:
            raise unsupported("what it stores is not made from its product")
        top, left = int(self._rows.min()), int(self._columns.min())
        shape = int(self._rows.max()) + 1 - top, int(self._columns.max()) + 1 - left
        order = np.argsort(numbers := (self._rows - top) * shape[1] + self._columns - left)
        is_tile = len(order) == shape[0] * shape[1] and np.array_equal(numbers[order], np.arange(len(order)))
        require(is_tile and min(shape) > 1, Obligation.TILE, "the sums that a block stores do not make up a tile")

        a, b = machine.products.factors
        transposed = _factor_view(b, left)
        views = [
            _factor_view(a, top),
            transposed._replace(row_step=transposed.column_step, column_step=transposed.row_step),
        ]
        frames = [a.frame, b.frame]
        for starts, size in [(places, elements.shape[1]), *tracer.elements]:
            frames.append(self._frames.of(int(starts[0])))
            views.append(_fitted_view(frames[-1], starts[order].reshape(shape), size, is_output=starts is places))
        if known(elements.shape[1]) not in views[2][1:3]:
            raise unsupported("neither the rows nor the columns of its output are dense")
        depth = self._frames.periods * depth_of_period + self._terms.bit_length()
        continues = walker.rounds.continues if walker.rounds else None
        claim = Claim(
            machine.products.types, *shape, depth, tuple(views), (a.conversion, b.conversion), epilogue,
            tuple(tracer.scalars), tuple(walker.leaves), continues,
        )  # fmt: skip
        return claim, Needs(tuple(min(frame.alignment, 16) for frame in frames), machine.memory.dynamic_bytes)

    def _stored_elements(self) -> tuple[Array, Array]:
        """The tag of each element's place, and those of its bytes."""
        stores, ledger = self._machine.memory.stores, self._machine.ledger
        main = numbers_of_frames(max(stores, key=lambda store: len(store.places)).places[0])
        for store in stores:
            ledger.location = store.location
            is_output = (numbers_of_frames(store.places) == main).all()
            require(is_output, Obligation.NOTHING_ELSE, "it stores something besides one tile of the product")
            self._machine.tags.refuse_junk(store.tags)
        order = np.argsort(places := np.concatenate([store.places for store in stores]))
        places, tags = places[order], np.concatenate([store.tags for store in stores])[order]
        require(np.diff(places).all(), Obligation.STORED_ONCE, "it stores to one place twice")
        breaks = np.flatnonzero(np.diff(tags[:9]) != 1) if kinds_of(tags[0]) != CONSTANT else np.empty(0, int)
        size = int(breaks[0]) + 1 if len(breaks) else 8
        is_whole = size in (1, 2, 4, 8) and not len(places) % size and (np.diff(places.reshape(-1, size)) == 1).all()
        require(is_whole, Obligation.EPILOGUE, "what it stores is not all elements of one size")
        return places[::size], tags.reshape(-1, size)

    def _on_sum(self, tracer: Tracer, wholes: Array) -> int:
        products = self._machine.products
        require(self._rows is None, Obligation.EPILOGUE, "an element is made from more than one sum")
        numbers, which = np.unique(numbers_of(wholes), return_inverse=True)
        sums = [products.sums[number] for number in numbers]
        self._terms, wanted = sums[0].terms, bool(self._frames.periods.terms)
        is_complete = all((each.terms, each.follows_periods) == (self._terms, wanted) for each in sums)
        require(is_complete and not self._terms & self._terms + 1, Obligation.ALL_SUMMED, "a stored sum lacks some k")
        rows, columns, initial = (
            np.stack([getattr(each.lineage, field) for each in sums]) for field in ("rows", "columns", "initial")
        )
        line, column = np.divmod(places_of(wholes), columns.shape[-1])
        warp, row = np.divmod(line, rows.shape[-1])
        self._rows, self._columns = rows[which, warp, row], columns[which, warp, column]

        assert products.types
        type, is_narrow = SUM_TYPES[products.types[1]], ELEMENT_BITS[products.types[1]] == 16
        total = tracer.add("sum", type)
        if (starts := initial[which, warp, row, column]).any():
            start = tracer.value(starts)
            start = tracer.add("fpext", type, start, types=(F16,)) if is_narrow else start
            total = tracer.add("add" if type is I32 else "fadd", type, total, start, types=(type, type))
        return tracer.add("fptrunc", F16, total, types=(type,)) if is_narrow else total


def _factor_view(factor: Factor, first_line: int) -> View:
    frame = factor.frame
    address = frame.address(factor.corner + first_line * factor.line_step)
    return View(address, frame.distance(factor.line_step), frame.distance(factor.depth_step), factor.size)


def _fitted_view(frame: Frame, tags: Array, size: int, is_output: bool) -> View:
    if frame.advance:
        raise unsupported("its epilogue uses the memory of a factor")
    corner, down, across = (int(tag) for tag in (tags[0, 0], tags[1, 0] - tags[0, 0], tags[0, 1] - tags[0, 0]))
    fits = np.array_equal(tags, corner + down * np.arange(tags.shape[0])[:, None] + across * np.arange(tags.shape[1]))
    if is_output:
        require(fits, Obligation.TILE, "its sums are not stored by row and column")
    require(fits, Obligation.EPILOGUE, "its epilogue reads memory that does not go by row and column")
    return View(frame.address(corner), frame.distance(down), frame.distance(across), size)
