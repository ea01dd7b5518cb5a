"""`hd.thread`: where this thread is, and the elements that it owns."""

from __future__ import annotations

from collections.abc import Iterator

from heddle.language import grid
from heddle.language.marks import builtin
from heddle.language.memory import Index, Position
from heddle.language.primitives import global_index, owned_index, owned_position, owned_range
from heddle.language.registers import special


@builtin()
def index_1d() -> Index:
    return owned_index("thread", global_index("x"))


@builtin()
def index_2d() -> Position:
    """Its column follows x, and its row y."""
    return owned_position("thread_2d", global_index("y"), global_index("x"))


@builtin()
def grid_stride(count: int) -> Iterator[Index]:
    """This thread's share of the indices below `count`, whatever the size of the grid."""
    return owned_range("thread", global_index("x"), count, grid.size_x() * special("ntid.x"))


@builtin()
def x() -> int:
    """`threadIdx.x`."""
    return special("tid.x")


@builtin()
def y() -> int:
    return special("tid.y")


@builtin()
def z() -> int:
    return special("tid.z")


@builtin()
def rank() -> int:
    """The thread's number in its block, of any shape."""
    return x() + special("ntid.x") * (y() + special("ntid.y") * z())
