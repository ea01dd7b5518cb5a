"""Ways to tell the compiler about a function, a number, a loop or a stretch of code."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from enum import IntEnum
from functools import wraps
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

from heddle.errors import HeddleError
from heddle.language.source import remember_source

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])
_Number = TypeVar("_Number", int, float)

CONST_MARK = "heddle.Const"
Const: TypeAlias = Annotated[_T, "heddle.Const"]
"""`size: Const[int]` compiles the kernel once for each value of that argument."""


class Level(IntEnum):
    """The smallest set of threads across which a value, or the path taken, is sure to be the same."""

    BLOCK = 0
    WARP = 1
    THREAD = 2


Requirement = Literal["1d", "2d", "whole_warps", "small_indices"]
"""What a launch must keep to: no extent in y or z; none in z; a multiple of 32 threads in a block; under 2**31 in x."""


class Builtin(NamedTuple):
    """A function of the language. Its body is trusted kernel code, unless the front end has a rule for it."""

    body: Callable[..., Any]
    unsafe: bool
    together: Level | None
    """Who must all make the call."""
    result: Level | None
    requires: tuple[Requirement, ...]


def builtin(
    *,
    unsafe: bool = False,
    together: Level | None = None,
    result: Level | None = None,
    requires: Iterable[Requirement] = (),
) -> Callable[[_F], _F]:
    def mark(body: _F) -> _F:
        @wraps(body)
        def on_host(*_: object, **__: object) -> NoReturn:
            raise HeddleError(f"`{body.__name__}` can only be called inside a kernel")

        on_host.__dict__["heddle_builtin"] = Builtin(body, unsafe, together, result, tuple(requires))
        return cast(_F, on_host)

    return mark


def builtin_of(value: object) -> Builtin | None:
    found = getattr(value, "heddle_builtin", None) if callable(value) else None
    return found if isinstance(found, Builtin) else None


def when_compiling(function: _F) -> _F:
    """Marks a function that builtins call with constants, and that Python itself runs."""
    function.__dict__["heddle_runs_when_compiling"] = True
    return function


def runs_when_compiling(value: object) -> bool:
    return hasattr(value, "heddle_runs_when_compiling")


def device(function: _F) -> _F:
    """Marks a function that kernels call. It stays an ordinary function, which the host can call too."""
    remember_source(function.__code__)
    return function


class ConstInt(int):
    pass


class ConstFloat(float):
    pass


def const(number: _Number) -> _Number:
    """A number that kernels may use as a size, or unroll by. One without this mark is passed to them as they run."""
    if not isinstance(number, int | float):
        raise HeddleError(f"`const` takes an int or a float, not {type(number).__name__}")
    return ConstInt(number) if isinstance(number, int) else ConstFloat(number)


@builtin()
def unroll(items: Iterable[_T]) -> Iterable[_T]:
    """`for k in unroll(range(4))` copies the loop's body for each item, so `k` is a constant in it."""
    raise NotImplementedError


@builtin()
def unsafe() -> AbstractContextManager[None]:
    """`with unsafe():` allows what may race or go out of bounds."""
    raise NotImplementedError
