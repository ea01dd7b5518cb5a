"""How a value differs across the lanes of a gang, and what each op does to that.

A shape says that lane `l` holds `bases[groups[l]] + offsets[l]`. The groups and offsets are known when
compiling; only the few bases are computed, as scalars. One form so covers what are usually separate classes:

    uniform                 one group, offsets 0 0 0 0 ...
    threadIdx.x             one group, offsets 0 1 2 3 ...
    threadIdx.x % 16        one group, offsets 0 ... 15 0 ... 15, and a base known to be zero
    y * n + x, 16 wide      two groups, offsets 0 ... 15 0 ... 15

A value with no shape (None) is varying, and lives in a vector.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from heddle.ir.fold import evaluate
from heddle.ir.nodes import to_signed

MAX_GROUPS = 4
ZERO_BASE = 128
"""The alignment of a base that is known to be zero."""


@dataclass(frozen=True)
class Shape:
    groups: tuple[int, ...]
    """Numbered in the order of their first lanes."""
    offsets: tuple[int, ...]
    align: int = 0
    """How many low bits of every base are zero."""
    guarded: bool = False
    """The form holds only if a run-time test finds that no widening wrapped between lanes."""

    @cached_property
    def leaders(self) -> tuple[int, ...]:
        """The first lane of each group."""
        return tuple(self.groups.index(group) for group in range(max(self.groups) + 1))

    @cached_property
    def is_stepped(self) -> bool:
        """Whether the lanes of each group are all equal."""
        pairs = zip(self.groups, self.offsets, strict=True)
        return not self.guarded and all(offset == self.offsets[self.leaders[group]] for group, offset in pairs)

    @cached_property
    def is_uniform(self) -> bool:
        return self.is_stepped and len(self.leaders) == 1

    @property
    def is_known(self) -> bool:
        return self.align >= ZERO_BASE and not self.guarded

    @cached_property
    def lane_align(self) -> int:
        """How many low bits are zero in every lane."""
        return min(self.align, *map(trailing_zeros, self.offsets))

    def offsets_in(self, group: int) -> list[int]:
        return [offset for offset, own in zip(self.offsets, self.groups, strict=True) if own == group]


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else ZERO_BASE


@cache
def uniform(lanes: int, align: int = 0) -> Shape:
    return Shape((0,) * lanes, (0,) * lanes, min(align, ZERO_BASE))


def known(offsets: Iterable[int]) -> Shape:
    offsets = tuple(offsets)
    return Shape((0,) * len(offsets), offsets, ZERO_BASE)


def partition(*columns: Iterable[Hashable]) -> tuple[int, ...] | None:
    """Groups the lanes that agree in every column, unless that takes too many groups."""
    numbers: dict[Hashable, int] = {}
    groups = tuple(numbers.setdefault(key, len(numbers)) for key in zip(*columns, strict=True))
    return groups if len(numbers) <= MAX_GROUPS else None


def _wrapped(offsets: Iterable[int], bits: int) -> tuple[int, ...]:
    return tuple(to_signed(offset, bits) for offset in offsets)


@cache
def stepped(operands: tuple[Shape, ...], align: int) -> Shape | None:
    """Any pure op can run once for each set of lanes whose operands are equal."""
    if any(shape.guarded for shape in operands):
        return None
    groups = partition(*(shape.groups for shape in operands), *(shape.offsets for shape in operands))
    return Shape(groups, (0,) * len(groups), align) if groups else None


@cache
def summed(left: Shape, right: Shape, factor: int, bits: int) -> Shape | None:
    """`left + factor * right`."""
    groups = partition(left.groups, right.groups)
    offsets = _wrapped((a + factor * b for a, b in zip(left.offsets, right.offsets, strict=True)), bits)
    align = min(left.align, right.align + trailing_zeros(factor))
    return Shape(groups, offsets, align, left.guarded or right.guarded) if groups else None


@cache
def scaled(shape: Shape, factor: int, bits: int) -> Shape:
    align = min(shape.align + trailing_zeros(factor), ZERO_BASE)
    return replace(shape, offsets=_wrapped((offset * factor for offset in shape.offsets), bits), align=align)


def evaluated(op: str, operands: Sequence[Shape], bits: int, result_bits: int, attrs: Mapping[str, Any]) -> Shape:
    """An op on operands that are known in every lane."""
    columns = zip(*(shape.offsets for shape in operands), strict=True)
    return known(_wrapped((evaluate(op, column, bits, attrs) for column in columns), result_bits))


@cache
def bitwise(op: str, shape: Shape, operand: Shape, bits: int) -> Shape | None:
    """A mask or right shift by a known operand acts apart on an aligned base and on the offsets below it."""
    low = (1 << min(shape.align, bits - 1)) - 1
    is_shift = op in ("lshr", "ashr")
    operands = [number & (1 << bits) - 1 for number in operand.offsets]
    if shape.guarded or len({number if is_shift else number & ~low for number in operands}) > 1:
        return None
    pairs = zip(shape.offsets, operands, strict=True)
    offsets = tuple(evaluate(op, [a & low, b if is_shift else b & low], bits, {}) for a, b in pairs)
    if op == "and" and operands[0] <= low:
        return known(offsets)
    groups = partition(shape.groups, (offset & ~low for offset in shape.offsets))
    align = low.bit_length()
    return Shape(groups, offsets, max(align - operands[0], 0) if is_shift else align) if groups else None


def compares_alike(shape: Shape, bound: Shape, predicate: str, constant: int | None) -> bool:
    """Whether each group lies wholly on one side of a uniform bound, as a warp does in `threadIdx.x < 64`."""
    if shape.guarded or predicate in ("eq", "ne"):
        return False
    if predicate[1:] in ("lt", "ge"):
        align = bound.lane_align
    else:
        align = 0 if constant is None else trailing_zeros(constant + 1)
    window = 1 << min(shape.align, align, 6)
    spans = map(shape.offsets_in, range(len(shape.leaders)))
    return all(min(offsets) // window == max(offsets) // window for offsets in spans)


@cache
def widened(shape: Shape, bits: int, cannot_wrap: bool) -> tuple[Shape, tuple[int, ...]]:
    """The shape after sign or zero extension, and for each group the anchor: the offset that joins its base.

    Lanes cannot wrap apart if they lie in one aligned window. Otherwise the result is guarded.
    """
    window = 1 << min(shape.align, bits - 1)
    spans = [(min(offsets), max(offsets)) for offsets in map(shape.offsets_in, range(len(shape.leaders)))]
    exact = all(first // window == last // window for first, last in spans)
    anchors = tuple(0 if cannot_wrap else first - first % window if exact else first for first, _ in spans)
    offsets = tuple(offset - anchors[group] for offset, group in zip(shape.offsets, shape.groups, strict=True))
    align = min(shape.align, *map(trailing_zeros, anchors))
    return Shape(shape.groups, offsets, align, shape.guarded or not (exact or cannot_wrap)), anchors


@cache
def joined(first: Shape, second: Shape, bits: int) -> Shape | None:
    """A shape, with the offsets of `first`, that both values can be put in."""
    if first.guarded or second.guarded:
        return None
    gaps = _wrapped((b - a for a, b in zip(first.offsets, second.offsets, strict=True)), bits)
    groups = partition(first.groups, second.groups, gaps)
    return Shape(groups, first.offsets, min(first.align, second.align, *map(trailing_zeros, gaps))) if groups else None
