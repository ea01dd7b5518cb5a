"""A layout maps coordinates to indices by a shape and a stride, which are nested alike (the notation is CuTe's).

    >>> tile = Layout((4, (2, 3)), (1, (12, 4)))
    >>> tile(3, (1, 2)), tile(3, 5), tile(23)
    (23, 23, 23)

A number may stand for the coordinates of any nested part. It counts through that part, first mode fastest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TypeAlias

from heddle.errors import HeddleError

Nested: TypeAlias = "int | tuple[Nested, ...]"


class LayoutError(HeddleError):
    """A shape, stride or coordinate does not fit."""


@dataclass(frozen=True, init=False)
class Layout:
    shape: Nested
    stride: Nested

    def __init__(self, shape: Nested, stride: Nested | None = None) -> None:
        """Without a stride, the layout is compact, first mode fastest."""
        shape, stride = _plain(shape), None if stride is None else _plain(stride)
        if any(extent < 1 for extent in _leaves(shape)):
            raise LayoutError(f"the shape {_text(shape)} has an extent below 1")
        stride = _compact(shape, 1) if stride is None else stride
        if _outline(shape) != _outline(stride):
            raise LayoutError(f"the shape {_text(shape)} and the stride {_text(stride)} are not nested alike")
        object.__setattr__(self, "shape", shape)
        object.__setattr__(self, "stride", stride)

    @cached_property
    def size(self) -> int:
        """How many coordinates there are."""
        return _size(self.shape)

    @property
    def cosize(self) -> int:
        """One more than the greatest index."""
        pairs = zip(_leaves(self.shape), _leaves(self.stride), strict=True)
        return 1 + sum((extent - 1) * max(step, 0) for extent, step in pairs)

    @cached_property
    def modes(self) -> tuple[Layout, ...]:
        """The outermost parts. A layout that is not nested is its own only mode."""
        if isinstance(self.shape, int) or isinstance(self.stride, int):
            return (self,)
        return tuple(map(Layout, self.shape, self.stride))

    @property
    def flat(self) -> tuple[tuple[int, int], ...]:
        """Each extent with its stride, first mode first."""
        return tuple(zip(_leaves(self.shape), _leaves(self.stride), strict=True))

    def with_strides(self, change: Callable[[int], int]) -> Layout:
        def changed(nested: Nested) -> Nested:
            return change(nested) if isinstance(nested, int) else tuple(map(changed, nested))

        return Layout(self.shape, changed(self.stride))

    def __call__(self, *coordinate: Nested) -> int:
        return self._index(_plain(coordinate[0] if len(coordinate) == 1 else coordinate))

    def _index(self, coordinate: Nested) -> int:
        if isinstance(coordinate, tuple) and len(coordinate) == len(self.modes):
            return sum(mode._index(part) for mode, part in zip(self.modes, coordinate, strict=True))
        if not isinstance(coordinate, int) or not 0 <= coordinate < self.size:
            raise LayoutError(f"{coordinate} is not a coordinate of {self}")
        index = 0
        for extent, step in zip(_leaves(self.shape), _leaves(self.stride), strict=True):
            coordinate, digit = divmod(coordinate, extent)
            index += digit * step
        return index

    def __str__(self) -> str:
        return f"{_text(self.shape)}:{_text(self.stride)}"


def _plain(nested: Nested) -> Nested:
    """NumPy's integers become Python's."""
    if isinstance(nested, tuple):
        return tuple(map(_plain, nested))
    return int(nested) if isinstance(nested, Integral) else nested


def _leaves(nested: Nested) -> Iterator[int]:
    if isinstance(nested, tuple):
        for part in nested:
            yield from _leaves(part)
    elif isinstance(nested, int):
        yield nested
    else:
        raise LayoutError(f"a shape or stride is made of integers and tuples, not {nested!r}")


def _size(shape: Nested) -> int:
    return math.prod(_leaves(shape))


def _outline(nested: Nested) -> object:
    return tuple(map(_outline, nested)) if isinstance(nested, tuple) else len(list(_leaves(nested)))


def _compact(shape: Nested, step: int) -> Nested:
    if isinstance(shape, int):
        return step
    return tuple(_compact(part, step * _size(shape[:index])) for index, part in enumerate(shape))


def _text(nested: Nested) -> str:
    return f"({','.join(map(_text, nested))})" if isinstance(nested, tuple) else str(nested)
