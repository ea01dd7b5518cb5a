"""Python's builtins that take a loop. The front end calls these."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from heddle.language.marks import builtin


@builtin()
def total(items: Iterable[Any], start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


@builtin()
def product(items: Iterable[Any], start: Any) -> Any:
    for item in items:
        start = start * item
    return start


@builtin()
def common_divisor(left: int, right: int) -> int:
    while right:
        left, right = right, left % right
    return abs(left)


@builtin()
def extreme(items: Iterable[Any], better: Callable[[Any, Any], Any]) -> Any:
    best, is_empty = 0, True
    for item in items:
        best, is_empty = item if is_empty else better(best, item), False
    assert not is_empty, "there is no least or greatest of no items"
    return best


@builtin()
def includes(items: Iterable[Any], wanted: bool) -> bool:
    for item in items:  # noqa: SIM110  (this is `any`)
        if bool(item) == wanted:
            return True
    return False
