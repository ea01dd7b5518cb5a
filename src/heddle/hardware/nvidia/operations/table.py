"""The table of opcodes. The other modules of this package add those that touch only registers.

A row's operands are `results = sources`, as patterns over the kinds of operand, where `v` is a register, a number or
a constant. A function gets the modifiers and the sources, and gives the results. Words past 32 bits are cut off.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

Modifiers = tuple[str, ...]
_Function = TypeVar("_Function", bound=Callable[..., Any])
LANES = np.arange(32)


class Operation(NamedTuple):
    pipe: str
    operands: str
    modifiers: str = ""
    compute: Callable[..., Any] | None = None
    is_float: bool = False
    """Its sources are."""
    takes_signs: bool = False
    widths: Callable[[Modifiers], dict[int, int]] = lambda _: {}
    """The words of each operand that has several, by its place. Predicates are not counted."""


@cache
def access_bytes(modifiers: Modifiers) -> int:
    sizes = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}
    return next((sizes[each] for each in modifiers if each in sizes), 4)


@cache
def cell_type(modifiers: Modifiers) -> np.dtype[Any]:
    """Of each register's part of an access."""
    return np.dtype(f"{'i' if {'S8', 'S16'} & set(modifiers) else 'u'}{min(access_bytes(modifiers), 4)}")


def matrix_count(modifiers: Modifiers) -> int:
    return int(modifiers[2]) if modifiers[2:] else 1


def moved_words(modifiers: Modifiers) -> dict[int, int]:
    return dict.fromkeys((0, 1), max(access_bytes(modifiers) // 4, 1))


_HINT = r"(\.(EF|EL|LU|EU|NA))?(\.LTC(64|128|256)B)?"
_SIZE, _SCOPE = r"(\.([US](8|16)|64|128))?", r"(\.(CONSTANT|STRONG\.(SM|GPU|SYS)))?"
OPERATIONS = {
    "LDG": Operation("global", "r=m", rf"(\.E)?{_HINT}{_SIZE}{_SCOPE}", widths=moved_words),
    "STG": Operation("global", "=mr", rf"(\.E)?{_HINT}{_SIZE}{_SCOPE}", widths=moved_words),
    "LDS": Operation("shared", "r=m", _SIZE, widths=moved_words),
    "STS": Operation("shared", "=mr", _SIZE, widths=moved_words),
    "LDSM": Operation("shared", "r=m", r"\.16\.MT?88(\.[24])?", widths=lambda given: {0: matrix_count(given)}),
    "BAR": Operation("barrier", "=i?", r"(\.SYNC(\.DEFER_BLOCKING)?)?"),
    "BRA": Operation("branch", "=p?[li]"),
    "CALL": Operation("branch", "=[li]", r"\.REL\.NOINC"),
    "RET": Operation("branch", "=r", r"\.REL\.NODEC"),
    "EXIT": Operation("branch", "="),
    "BSSY": Operation("issue", "=b[li]"),
    "BREAK": Operation("issue", "=b"),
    "BSYNC": Operation("branch", "=b"),
}


def row(names: str, pipe: str, operands: str, modifiers: str = "", **rest: Any) -> Callable[[_Function], _Function]:
    """An opcode that starts with U runs on the uniform pipe."""

    def add(compute: _Function) -> _Function:
        for name in names.split():
            OPERATIONS[name] = Operation("uniform" if name[0] == "U" else pipe, operands, modifiers, compute, **rest)
        return compute

    return add
