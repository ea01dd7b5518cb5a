"""Moves lanes to and from memory with whole-vector accesses, when their offsets are known and close together.

The lanes are taken in chunks that fill a register. A chunk's elements lie in a window of memory, which is
covered by a few register-sized pieces; permutes take lanes out of the pieces, or put them in. A contiguous
chunk is one piece and no permute. Accesses to neighbouring fields of a struct share their pieces.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value, undef
from heddle.passes.lane_shape import Shape

_SMALLEST_CHUNK = 4
_MAX_PIECES_A_FIELD = 4


@dataclass(frozen=True)
class Window:
    lanes: range
    group: int
    start: int
    """Bytes from the group's base."""
    elements: tuple[tuple[int, ...], ...]
    """For each field, the element of the window that each lane uses."""

    @cached_property
    def span(self) -> int:
        return 1 + max(map(max, self.elements))

    @cached_property
    def is_contiguous(self) -> bool:
        return self.elements == (tuple(range(len(self.lanes))),)

    @cached_property
    def is_covered(self) -> bool:
        return len(set().union(*self.elements)) == self.span

    @cached_property
    def piece_size(self) -> int:
        return min(len(self.lanes), 1 << self.span.bit_length() - 1)

    @cached_property
    def pieces(self) -> tuple[int, ...]:
        """Where each piece starts. The last is moved back, so that none reaches past the window."""
        size, used = self.piece_size, set().union(*self.elements)
        starts = (min(start, self.span - size) for start in range(0, self.span, size))
        return tuple(start for start in starts if not used.isdisjoint(range(start, start + size)))


@cache
def find_windows(shape: Shape, fields: tuple[int, ...], size: int, register_bytes: int) -> tuple[Window, ...] | None:
    """The cheapest cover for accesses of `size` bytes at each of `fields` from an address of this shape."""
    lanes = len(shape.offsets)
    covers = []
    chunk = min(lanes, register_bytes // size)
    while chunk >= min(_SMALLEST_CHUNK, register_bytes // size):
        found = [_window(shape, range(first, first + chunk), fields, size) for first in range(0, lanes, chunk)]
        windows = tuple(window for window in found if window)
        if len(windows) == len(found):
            covers.append(windows)
        chunk //= 2
    best = min(covers, key=_cost, default=None)
    return best if best and _cost(best) <= 1.25 * lanes * len(fields) else None


def _window(shape: Shape, lanes: range, fields: tuple[int, ...], size: int) -> Window | None:
    offsets = [[shape.offsets[lane] + field for lane in lanes] for field in fields]
    start = min(map(min, offsets))
    if len({shape.groups[lane] for lane in lanes}) > 1 or any((at - start) % size for row in offsets for at in row):
        return None
    window = Window(
        lanes, shape.groups[lanes[0]], start, tuple(tuple((at - start) // size for at in r) for r in offsets)
    )
    return window if window.span <= _MAX_PIECES_A_FIELD * len(lanes) * len(fields) else None


def _cost(windows: Sequence[Window]) -> int:
    """Roughly, instructions."""
    return sum(1 + len(w.pieces) * (1 if w.is_contiguous or w.span == 1 else 1 + len(w.elements)) for w in windows)


def pick(builder: Builder, sources: Sequence[Value], picks: Sequence[tuple[int, int] | None]) -> Value:
    """A vector of (source, element) picks from sources of one type; None is any value."""
    size, count = sources[0].type.lanes, len(picks)
    used = list(dict.fromkeys(choice[0] for choice in picks if choice))
    if not used:
        return undef(sources[0].type.vector(count))
    first, second = used[0], used[min(1, len(used) - 1)]
    indices = [(c[1] + size * (c[0] != first) if c and c[0] in (first, second) else 0) for c in picks]
    result = builder.permute(sources[first], indices, sources[second])
    for source in used[2:]:
        wide = builder.permute(sources[source], [min(index, size - 1) for index in range(max(count, size))])
        result = builder.permute(result, [min(index, count - 1) for index in range(max(count, size))])
        others = wide.type.lanes
        result = builder.permute(
            result, [others + c[1] if c and c[0] == source else i for i, c in enumerate(picks)], wide
        )
    return result
