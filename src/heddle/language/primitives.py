"""What the other builtins are written with. Of these, users have only `ptx`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from heddle.language.marks import builtin
from heddle.language.memory import Index, Pointer, Position

_T = TypeVar("_T")


@builtin(unsafe=True)
def ptx(template: str, *operands: Any, result: Any = None, updates: Any = None, pure: bool = False) -> Any:
    """Inline PTX. `%0` onwards name the results and then the operands, as in CUDA C++; a constant is an immediate.

    `result` is a type or a tuple of types. In its place, `updates` is a tuple of numbers that are read and written, as
    by `"+r"`, and whose new values are the result. A `pure` statement touches no memory and no other thread.
    """
    raise NotImplementedError


@builtin(unsafe=True)
def contained(function: Callable[..., _T], first: _T, /, *others: Any) -> _T:
    """Calls it. If one of its checks fails, this gives `first`, and the fault is reported when the thread ends.

    For a user's function in a kernel whose threads cannot do without each other.
    """
    raise NotImplementedError


@builtin(unsafe=True)
def intrinsic(name: str, result: type[_T] | None, *operands: Any) -> _T:
    """Calls a function of LLVM's."""
    raise NotImplementedError


@builtin(unsafe=True)
def global_index(axis: str) -> int:
    """`blockIdx * blockDim + threadIdx`, which every launch keeps below 2**31."""
    raise NotImplementedError


@builtin(unsafe=True)
def owned_index(owner: str, index: int) -> Index:
    """`owner` names the rule by which elements are shared out; see `heddle.language.ownership`."""
    raise NotImplementedError


@builtin(unsafe=True)
def owned_position(owner: str, row: int, column: int) -> Position:
    raise NotImplementedError


@builtin(unsafe=True)
def owned_range(owner: str, start: int, stop: int, step: int, row: int | None = None) -> Iterator[Any]:
    """Indices, or with `row` the positions in that row. `start` and `step` are in [0, 2**31)."""
    raise NotImplementedError


@builtin(unsafe=True)
def reduction_scratch(element: type[_T]) -> Pointer[_T]:
    """Shared memory for a number from each warp. It is the same for all of a kernel's reductions."""
    raise NotImplementedError


@builtin(unsafe=True)
def type_of(value: _T) -> type[_T]:
    raise NotImplementedError


@builtin(unsafe=True)
def is_tuple(value: object) -> bool:
    raise NotImplementedError


@builtin(unsafe=True)
def bits_of(value: float) -> int:
    """The size of its type."""
    raise NotImplementedError
