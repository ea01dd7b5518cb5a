"""The arrays of a launch, and the checks that they must pass whatever the kernel's language."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from heddle.errors import LaunchError
from heddle.host.arrays import ArrayView, view_of


class Use(NamedTuple):
    name: str
    view: ArrayView
    slot: int
    """Which of the launch's values is its address."""
    writes: bool
    is_raw: bool = False
    """A pointer, of which the kernel assumes nothing."""
    is_captured: bool = False
    """Nothing declares its type."""
    declared: object = None


def array_named(name: str, value: object) -> ArrayView | None:
    try:
        return view_of(value)
    except BufferError as error:
        raise LaunchError(f"`{name}` cannot be used by a kernel: {error}") from None


def check_memory(use: Use, alignment: int) -> None:
    name, view = use.name, use.view
    if view.strides is not None:
        raise LaunchError(
            f"`{name}` is not contiguous: it has the shape {view.shape} and, in bytes, the strides {view.strides}\n"
            "note: nothing is copied silently; use `np.ascontiguousarray(...)` or `.contiguous()`"
        )
    if use.writes and view.is_read_only:
        raise LaunchError(f"`{name}` is read-only, but the kernel may write to it")
    if view.address % alignment and 0 not in view.shape:
        raise LaunchError(f"`{name}` is not aligned to {alignment} bytes\nnote: pass a copy")


def may_not_overlap(first: Use, second: Use) -> bool:
    # A kernel and its helper may capture one struct. Under one name, its slices keep to one kind of index.
    is_one = (first.name, first.declared) == (second.name, second.declared) and first.view.owner is second.view.owner
    return not is_one and (first.writes or second.writes) and not (first.is_raw and second.is_raw)


def check_overlaps(uses: Sequence[Use]) -> None:
    for first, second in combinations(uses, 2):
        if may_not_overlap(first, second) and spans_meet(first.view.span, second.view.span):
            written, other = (first, second) if first.writes else (second, first)
            raise LaunchError(
                f"`{written.name}` is written, and overlaps `{other.name}`\n"
                "note: pass a copy, or update in place through one `hd.DisjointSlice`"
            )


def spans_meet(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return max(first[0], second[0]) < min(first[1], second[1])
