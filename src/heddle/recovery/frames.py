"""Global memory, as offsets from where a block first touched each array.

An address splits into an anchor, which holds the pointer and all that depends on the block, and a rest. Within one
anchor the rests may differ by a number plus a multiple of one monomial: the leading dimension. Both fit in a tag, so
tags add and subtract as the addresses do, and a row and a column come out by division.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heddle.recovery.obligations import unsupported
from heddle.recovery.polynomials import ZERO, Array, Monomial, Poly, known
from heddle.recovery.tags import GLOBAL, KIND_SHIFT

FRAME_SHIFT, RADIX = 55, 1 << 33
_MOST_FRAMES, _MOST_MULTIPLES, _MOST_BYTES = 32, 1 << 19, 1 << 30
_ANCHORING = frozenset({"pointer", "block", "grid", "round"})


@dataclass(eq=False)
class Frame:
    anchor: Poly
    origin: Poly
    zero: int
    """The tag of `anchor + origin`."""
    leading: Monomial | None = None
    first_reads: list[Array] = field(default_factory=list)
    """Tags, until a factor has been fitted to them."""
    alignment: int = 1
    advance: int = 0
    """How far its tags move in a period of the K loop."""

    def distance(self, difference: int) -> Poly:
        """The bytes between two tags."""
        multiples = (difference + RADIX // 2) // RADIX
        return known(difference - multiples * RADIX) + Poly({self.leading or (): 1}) * multiples

    def address(self, tag: int) -> Poly:
        return self.anchor + self.origin + self.distance(tag - self.zero)


class Frames:
    def __init__(self) -> None:
        self.all: list[Frame] = []
        self.periods = ZERO
        """A tag stands for its address, plus so many of its frame's advances."""
        self.is_fitting = True
        self._by_anchor: dict[Poly, Frame] = {}

    def of(self, tag: int) -> Frame:
        return self.all[int(numbers_of_frames(tag))]

    def tags(self, address: Poly, active: Array, size: int, alignment: int) -> Array:
        address, starts = address.among(active), np.zeros(len(active), np.int64)
        anchors = address.part(_is_anchoring)
        for anchor, threads in anchors.groups(active):
            rest = address.part(lambda monomial: not _is_anchoring(monomial)).among(threads)
            frame = self._frame(anchor, rest)
            frame.alignment = max(frame.alignment, alignment)
            found = frame.zero + self._offsets(frame, rest)
            starts = np.where(threads, found, starts)
            if self.is_fitting:
                frame.first_reads.append((starts[threads, None] + np.arange(size)).ravel())
        return starts[:, None] + np.arange(size)

    def _frame(self, anchor: Poly, rest: Poly) -> Frame:
        if anchor not in self._by_anchor:
            pointers = anchor.part(lambda monomial: any("pointer" in each.kinds for each in monomial)).terms
            if [(len(monomial), factor) for monomial, factor in pointers.items()] != [(1, 1)]:
                raise unsupported("an address does not come from one pointer among the parameters")
            if "period" in anchor.kinds | rest.kinds or len(self.all) == _MOST_FRAMES:
                raise unsupported("an address does not advance by a fixed step")
            zero = GLOBAL << KIND_SHIFT | len(self.all) << FRAME_SHIFT | 1 << FRAME_SHIFT - 1
            self.all.append(Frame(anchor, rest.of_thread(0), zero))
            self._by_anchor[anchor] = self.all[-1]
        return self._by_anchor[anchor]

    def _offsets(self, frame: Frame, rest: Poly) -> Any:
        offset = rest - frame.origin - frame.distance(frame.advance) * self.periods
        unknown = [monomial for monomial, factor in offset.terms.items() if monomial and np.any(factor)]
        if any("period" in each.kinds for monomial in unknown for each in monomial):
            raise unsupported("an address does not advance with the sum")
        if len(unknown) > 1 or (unknown and frame.leading not in (None, unknown[0])):
            raise unsupported("an address is not a row times one leading dimension, plus a column")
        multiples = offset.terms[unknown[0]] if unknown else 0
        if np.abs(multiples).max() >= _MOST_MULTIPLES or np.abs(offset.constant).max() >= _MOST_BYTES:
            raise unsupported("a block's addresses lie too far apart")
        frame.leading = unknown[0] if unknown else frame.leading
        return multiples * RADIX + offset.constant


def numbers_of_frames(tags: Any) -> Any:
    return tags >> FRAME_SHIFT & _MOST_FRAMES - 1


def _is_anchoring(monomial: Monomial) -> bool:
    return any(each.kinds & _ANCHORING for each in monomial)
