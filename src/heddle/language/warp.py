"""`hd.warp`: what a warp owns, and what its 32 threads do together."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from heddle.language.marks import Level, builtin, unroll
from heddle.language.memory import Index, Position, bitcast
from heddle.language.primitives import bits_of, global_index, intrinsic, owned_index, owned_range, type_of
from heddle.language.registers import special
from heddle.language.scalars import u8, u16, u32, u64

_Number = TypeVar("_Number", int, float)
_ALL = 0xFFFFFFFF
_collective = builtin(together=Level.WARP, result=Level.WARP, requires=["whole_warps"])


@builtin()
def lane() -> int:
    return special("laneid")


@builtin(result=Level.WARP, requires=["1d", "whole_warps"])
def index() -> Index:
    """One element for each warp of the grid. All its threads make the store, and the first one's value is kept."""
    return owned_index("warp", global_index("x") >> 5)


@builtin()
def row(columns: int) -> Iterator[Position]:
    """This thread's share of the row whose number is the warp's."""
    return owned_range("warp_row", lane(), columns, 32, index())


@_collective
def sum(value: _Number) -> _Number:
    return _reduce(value, lambda left, right: left + right)


@_collective
def min(value: _Number) -> _Number:
    """Which of a NaN and a number is the less depends on their order, so the first lane's answer is everyone's."""
    return shuffle(_reduce(value, builtins.min), 0)


@_collective
def max(value: _Number) -> _Number:
    return shuffle(_reduce(value, builtins.max), 0)


@_collective
def any(condition: bool) -> bool:
    return ballot(condition) != 0


@_collective
def all(condition: bool) -> bool:
    return ballot(not condition) == 0


@builtin(unsafe=True)
def ballot(condition: bool, mask: int = _ALL) -> int:
    return intrinsic("llvm.nvvm.vote.ballot.sync", u32, u32(mask), bool(condition))


@builtin(unsafe=True)
def sync(mask: int = _ALL) -> None:
    intrinsic("llvm.nvvm.bar.warp.sync", None, u32(mask))


@builtin(unsafe=True)
def shuffle(value: _Number, lane: int, width: int = 32, mask: int = _ALL) -> _Number:
    return _shuffle("idx", value, lane, (32 - width) << 8 | 31, mask)


@builtin(unsafe=True)
def shuffle_up(value: _Number, distance: int, width: int = 32, mask: int = _ALL) -> _Number:
    return _shuffle("up", value, distance, (32 - width) << 8, mask)


@builtin(unsafe=True)
def shuffle_down(value: _Number, distance: int, width: int = 32, mask: int = _ALL) -> _Number:
    return _shuffle("down", value, distance, (32 - width) << 8 | 31, mask)


@builtin(unsafe=True)
def shuffle_xor(value: _Number, bits: int, width: int = 32, mask: int = _ALL) -> _Number:
    return _shuffle("bfly", value, bits, (32 - width) << 8 | 31, mask)


@builtin(unsafe=True)
def _shuffle(mode: str, value: _Number, amount: int, control: int, mask: int) -> _Number:
    def word(bits: int) -> int:
        return intrinsic("llvm.nvvm.shfl.sync." + mode + ".i32", u32, u32(mask), u32(bits), u32(amount), u32(control))

    if bits_of(value) == 1:
        return word(u32(value)) != 0
    if bits_of(value) == 64:
        whole = bitcast(value, u64)
        return bitcast(u64(word(whole >> 32)) << 32 | u64(word(whole)), type_of(value))
    container = u32 if bits_of(value) == 32 else u16 if bits_of(value) == 16 else u8
    return bitcast(container(word(bitcast(value, container))), type_of(value))


@builtin(unsafe=True)
def _reduce(value: _Number, combine: Callable[[Any, Any], Any]) -> _Number:
    for distance in unroll((16, 8, 4, 2, 1)):
        value = combine(value, shuffle_xor(value, distance))
    return value
