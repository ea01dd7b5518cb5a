"""The text of functions, kept from when they were defined, since the file may be edited while the program runs."""

from __future__ import annotations

import linecache
from types import CodeType

_FILES: dict[tuple[str, CodeType], list[str]] = {}
"""Code objects of different files may be equal."""


def remember_source(code: CodeType) -> None:
    linecache.checkcache(code.co_filename)
    _FILES[code.co_filename, code] = linecache.getlines(code.co_filename)


def file_lines(code: CodeType) -> list[str]:
    """All of the file or notebook cell that holds the code. Empty if there is none, as under `exec`."""
    if (code.co_filename, code) not in _FILES:
        remember_source(code)
    return _FILES[code.co_filename, code]


def own_lines(code: CodeType) -> list[str]:
    last = max((place[1] or 0 for place in code.co_positions()), default=0)
    return file_lines(code)[code.co_firstlineno - 1 : max(last, code.co_firstlineno)]


def own_text(code: CodeType) -> str:
    """Tells this code from any other: its place, its lines, and its columns, since lambdas may share a line."""
    places = [place for place in code.co_positions() if place[1]]
    lines = own_lines(code)
    return f"{code.co_filename}:{code.co_firstlineno}:{code.co_qualname}:{places[-2:]}\n{''.join(lines)}"
