"""`hd.block`: where this block is, what it owns, and what its threads do together."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from heddle.language import thread, warp
from heddle.language.marks import Level, builtin
from heddle.language.memory import Index, Position
from heddle.language.primitives import intrinsic, owned_index, owned_range, reduction_scratch, type_of
from heddle.language.registers import special
from heddle.language.scalars import i32

_Number = TypeVar("_Number", int, float)
_collective = builtin(together=Level.BLOCK, result=Level.BLOCK, requires=["whole_warps"])


@builtin(result=Level.BLOCK)
def x() -> int:
    """`blockIdx.x`."""
    return special("ctaid.x")


@builtin(result=Level.BLOCK)
def y() -> int:
    return special("ctaid.y")


@builtin(result=Level.BLOCK)
def z() -> int:
    return special("ctaid.z")


@builtin(result=Level.BLOCK)
def size_x() -> int:
    """`blockDim.x`."""
    return special("ntid.x")


@builtin(result=Level.BLOCK)
def size_y() -> int:
    return special("ntid.y")


@builtin(result=Level.BLOCK)
def size_z() -> int:
    return special("ntid.z")


@builtin()
def index() -> Index:
    """One element for each block. All its threads make the store, and the first one's value is kept."""
    return owned_index("block", x())


@builtin()
def row(columns: int) -> Iterator[Position]:
    """This thread's share of the row whose number is the block's."""
    return owned_range("block_row", thread.x(), columns, size_x(), x())


@builtin(unsafe=True)
def sync() -> None:
    """`__syncthreads()`."""
    intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", None, i32(0))


@builtin(together=Level.BLOCK, result=Level.BLOCK)
def count(condition: bool) -> int:
    return intrinsic("llvm.nvvm.barrier.cta.red.popc.aligned.all", i32, i32(0), bool(condition))


@builtin(together=Level.BLOCK, result=Level.BLOCK)
def any(condition: bool) -> bool:
    return count(condition) != 0


@builtin(together=Level.BLOCK, result=Level.BLOCK)
def all(condition: bool) -> bool:
    return count(not condition) == 0


@_collective
def sum(value: _Number) -> _Number:
    return _reduce(warp.sum(value), lambda left, right: left + right)


@_collective
def min(value: _Number) -> _Number:
    return _reduce(warp.min(value), builtins.min)


@_collective
def max(value: _Number) -> _Number:
    return _reduce(warp.max(value), builtins.max)


@builtin(unsafe=True)
def _reduce(of_warp: _Number, combine: Callable[[Any, Any], Any]) -> _Number:
    """Every thread combines the warps' results in the same order, so all get the same bits."""
    partial = reduction_scratch(type_of(of_warp))
    if warp.lane() == 0:
        partial[thread.rank() >> 5] = of_warp
    sync()
    total = partial[0]
    for other in range(1, size_x() * size_y() * size_z() >> 5):
        total = combine(total, partial[other])
    sync()
    return total
