"""The algebra of layouts, after CuTe's. Each docstring gives the law that defines its function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import SupportsIndex, TypeAlias, TypeVar, overload

from heddle.layout.layout import Layout, LayoutError
from heddle.layout.swizzle import Swizzle, Swizzled

Tiler: TypeAlias = "Layout | int | tuple[Tiler, ...]"
"""A number `n` stands for `n:1`. A tuple applies to a layout mode by mode."""
_Either = TypeVar("_Either", Layout, Swizzled)


def concatenate(*modes: Layout) -> Layout:
    """`result(i, j) == first(i) + second(j)`."""
    return Layout(tuple(mode.shape for mode in modes), tuple(mode.stride for mode in modes))


def coalesce(layout: Layout) -> Layout:
    """The same function of a single coordinate, with the fewest modes."""
    return _of(_merged(layout.flat))


@overload
def compose(outer: Layout, inner: Tiler) -> Layout: ...
@overload
def compose(outer: Swizzle | Swizzled, inner: Tiler) -> Swizzled: ...
def compose(outer: Layout | Swizzle | Swizzled, inner: Tiler) -> Layout | Swizzled:
    """`result(c) == outer(inner(c))`, with the modes of `inner`. Past its size, the last mode of `outer` goes on."""
    if isinstance(outer, Swizzle):
        return Swizzled(outer, _as_layout(inner))
    if isinstance(outer, Swizzled):
        return Swizzled(outer.swizzle, compose(outer.layout, inner))
    if isinstance(inner, tuple):
        return _by_mode(compose, outer, inner)
    inner, modes = _as_layout(inner), _merged(_checked(outer).flat) or [(1, 0)]
    reach = [0] * len(modes)

    def composed(part: Layout) -> Layout:
        if not isinstance(part.shape, int):
            return concatenate(*map(composed, part.modes))
        return _of(_walk(modes, *part.flat[0], reach))

    try:
        result = composed(inner)
        # Each mode is right by itself. Their sum is right if it never carries from one digit of `outer` to the next.
        if any(most >= extent for most, (extent, _) in zip(reach[:-1], modes, strict=False)):
            raise LayoutError("its modes together overflow a mode of the first")
    except LayoutError as error:
        raise LayoutError(f"{outer} after {inner} is no layout: {error}") from None
    return result


def _walk(modes: Sequence[tuple[int, int]], count: int, step: int, reach: list[int]) -> list[tuple[int, int]]:
    """The modes that `count` steps make through `modes`. Adds to `reach` the greatest digit that they give each."""
    if step < 0:
        raise LayoutError("the second has a negative stride")
    if count == 1 or step == 0:
        return [(count, 0)]
    found: list[tuple[int, int]] = []
    for position, (extent, stride) in enumerate(modes):
        if position == len(modes) - 1 or (count - 1) * step < extent:
            reach[position] += (count - 1) * step
            return [*found, (count, step * stride)]
        if step % extent == 0:
            step //= extent
            continue
        taken = extent // step
        if extent % step or count % taken:
            raise LayoutError(f"{count} steps of {step} do not divide an extent of {extent}")
        reach[position] += extent - step
        found.append((taken, step * stride))
        count, step = count // taken, 1
    raise AssertionError("the last mode takes all that is left")


def complement(layout: Layout, size: int | None = None) -> Layout:
    """What fills the gaps, in rising order: with it, the layout gives each index below `size` or more once."""
    found, covered = [], 1
    for extent, stride in _by_stride(layout):
        if stride < 0 or stride % covered:
            raise LayoutError(f"{layout} has no complement: its stride {stride} is no multiple of {covered}")
        found.append((stride // covered, covered))
        covered = extent * stride
    return _of(_merged([*found, (max(-(-(size or 1) // covered), 1), covered)]))


def divide(layout: _Either, tiler: Tiler) -> _Either:
    """The same elements, as (within a tile, which tile). If the tiles do not fit, the last one overhangs."""
    if isinstance(layout, Swizzled):
        return Swizzled(layout.swizzle, divide(layout.layout, tiler))
    if isinstance(tiler, tuple):
        return _by_mode(divide, layout, tiler)
    tile = _as_layout(tiler)
    return compose(layout, concatenate(tile, complement(tile, _checked(layout).size)))


def zipped_divide(layout: _Either, tiler: Tiler) -> _Either:
    """As `divide`, but for a tuple it gathers the modes too: ((within tiles...), (which tiles...))."""
    if isinstance(layout, Swizzled):
        return Swizzled(layout.swizzle, zipped_divide(layout.layout, tiler))
    if not isinstance(tiler, tuple):
        return divide(layout, tiler)
    modes = _by_mode(zipped_divide, layout, tiler).modes
    within, which = zip(*(mode.modes for mode in modes[: len(tiler)]), strict=True)
    return concatenate(concatenate(*within), concatenate(*which, *modes[len(tiler) :]))


def product(tile: Layout, pattern: Tiler) -> Layout:
    """Copies of the tile that do not overlap, arranged by the pattern: (within a copy, which copy)."""
    if isinstance(pattern, tuple):
        return _by_mode(product, tile, pattern)
    places = _as_layout(pattern)
    return concatenate(tile, compose(complement(tile, _checked(tile).size * places.cosize), places))


def blocked_product(tile: Layout, pattern: Layout) -> Layout:
    """As `product`, mode by mode, with each copy in one piece."""
    return concatenate(*(concatenate(within, which) for within, which in _paired_modes(tile, pattern)))


def raked_product(tile: Layout, pattern: Layout) -> Layout:
    """As `product`, mode by mode, with the copies interleaved."""
    return concatenate(*(concatenate(which, within) for within, which in _paired_modes(tile, pattern)))


def _paired_modes(tile: Layout, pattern: Layout) -> Iterable[tuple[Layout, Layout]]:
    if len(_checked(tile).modes) != len(_checked(pattern).modes):
        raise LayoutError(f"{tile} and {pattern} have different numbers of modes")
    return zip(tile.modes, product(tile, concatenate(*pattern.modes)).modes[1].modes, strict=True)


def right_inverse(layout: Layout) -> Layout:
    """`layout(result(i)) == i`, for as many indices from 0 as its modes cover without a gap."""
    found, covered, units = [], 1, _units(layout)
    for extent, stride, unit in sorted(units, key=lambda mode: mode[1]):
        if stride == covered:
            found.append((extent, unit))
            covered *= extent
    return _of(_merged(found))


def left_inverse(layout: Layout) -> Layout:
    """`result(layout(i)) == i`. Each stride must be a multiple of the next smaller, and leave room for that mode."""
    modes = sorted(_units(layout), key=lambda mode: mode[1])
    found = [(modes[0][1], 0)] if modes and modes[0][1] > 0 else []
    for position, (extent, stride, unit) in enumerate(modes):
        following = modes[position + 1][1] if position + 1 < len(modes) else extent * stride
        if stride <= 0 or following % stride or following < extent * stride:
            raise LayoutError(f"no left inverse: in {layout}, the mode of stride {stride} must fit in the next, evenly")
        found.append((following // stride, unit))
    return _of(_merged(found))


def _units(layout: Layout) -> list[tuple[int, int, int]]:
    """Each mode's extent and stride, and what a step in it adds to the coordinate."""
    unit, found = 1, []
    for extent, stride in _merged(_checked(layout).flat):
        found.append((extent, stride, unit))
        unit *= extent
    return found


def _by_stride(layout: Layout) -> list[tuple[int, int]]:
    return sorted(
        ((extent, stride) for extent, stride in _checked(layout).flat if extent > 1 and stride),
        key=lambda mode: mode[1],
    )


def _merged(modes: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for extent, stride in modes:
        if merged and merged[-1][0] * merged[-1][1] == stride:
            merged[-1] = merged[-1][0] * extent, merged[-1][1]
        elif extent > 1:
            merged.append((extent, stride))
    return merged


def _of(modes: Sequence[tuple[int, int]]) -> Layout:
    if len(modes) > 1:
        return Layout(*zip(*modes, strict=True))
    return Layout(*modes[0]) if modes else Layout(1, 0)


def _by_mode(apply: Callable[[Layout, Tiler], Layout], layout: Layout, tilers: tuple[Tiler, ...]) -> Layout:
    if not 0 < len(tilers) <= len(_checked(layout).modes):
        raise LayoutError(f"{layout} has {len(layout.modes)} modes, and cannot take {len(tilers)} tiles")
    return concatenate(*map(apply, layout.modes, tilers), *layout.modes[len(tilers) :])


def _as_layout(tiler: Tiler) -> Layout:
    return Layout(tiler) if isinstance(tiler, SupportsIndex) else _checked(tiler)


def _checked(layout: object) -> Layout:
    if not isinstance(layout, Layout):
        raise LayoutError(f"expected a layout with no swizzle, but got {layout}")
    return layout
