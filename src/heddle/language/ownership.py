"""The rules by which the elements of a disjoint slice are shared out. A slice is used under one of them only."""

from __future__ import annotations

from typing import NamedTuple

from heddle.language.marks import Level, Requirement


class Owner(NamedTuple):
    description: str
    holder: Level
    """Who has the index. Unless that is one thread, a store elects the first."""
    requires: tuple[Requirement, ...]


OWNERS = {
    "thread": Owner("a thread's index", Level.THREAD, ("1d",)),
    "thread_2d": Owner("a thread's 2D position", Level.THREAD, ("2d",)),
    "thread_row": Owner("a row for each thread", Level.THREAD, ("1d",)),
    "thread_column": Owner("a column for each thread", Level.THREAD, ("1d",)),
    "warp": Owner("a warp's index", Level.WARP, ("1d", "whole_warps")),
    "block": Owner("a block's index", Level.BLOCK, ("1d",)),
    "warp_row": Owner("a position in a warp's row", Level.THREAD, ("1d", "whole_warps")),
    "block_row": Owner("a position in a block's row", Level.THREAD, ("1d",)),
}
