"""Applies a layout, which is a constant, to coordinates that may not be."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import is_integer
from heddle.frontend.python.operators import binary
from heddle.frontend.python.values import Group, Static, Value, describe
from heddle.layout import Layout, Swizzle, Swizzled


def apply(context: Context, layout: Layout | Swizzle | Swizzled, coordinates: Sequence[Value]) -> Value:
    """Nothing is checked: past its size, a layout's last mode goes on."""
    coordinate = coordinates[0] if len(coordinates) == 1 else Group(tuple(coordinates))
    if isinstance(layout, Swizzled):
        return apply(context, layout.swizzle, [_index(context, layout.layout, coordinate)])
    if isinstance(layout, Layout):
        return _index(context, layout, coordinate)
    moved = binary(context, "&", binary(context, ">>", coordinate, Static(layout.shift)), Static(layout.mask))
    return binary(context, "^", coordinate, moved)


def _index(context: Context, layout: Layout, coordinate: Value) -> Value:
    terms: list[Value] = []
    if isinstance(coordinate, Group) and len(coordinate.items) == len(layout.modes):
        terms += (_index(context, mode, part) for mode, part in zip(layout.modes, coordinate.items, strict=True))
    elif is_integer(coordinate):
        for position, (extent, step) in enumerate(layout.flat, 1):
            digit = coordinate if position == len(layout.flat) else binary(context, "%", coordinate, Static(extent))
            terms += [binary(context, "*", digit, Static(step))] if step else []
            coordinate = binary(context, "//", coordinate, Static(extent))
    else:
        raise context.error(f"{describe(coordinate)} is not a coordinate of {layout}", "give an integer for each mode")
    return reduce(partial(binary, context, "+"), [Static(0), *terms])
