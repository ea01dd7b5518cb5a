"""NVRTC has no standard headers, so its programs freely define names that the host's headers have, such as `div`.

A macro gives each such name a stand-in while clang reads the program, and the result gets the name back.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from heddle.frontend.cuda import diagnostics

_PREFIX = "__heddle_own_"
_STAND_IN = re.compile(rf"(\d*){_PREFIX}(\w+)")
_CLASH = re.compile(r"redefinition|conflicting types|different language linkage|cannot overload|cannot be overloaded")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def stand_in_macros(names: Collection[str]) -> list[str]:
    """The standard types are declared first, or a later header would declare the stand-ins again."""
    return ["#include <cstdint>", *(f"#define {name} {_PREFIX}{name}" for name in sorted(names))]


def clashing_names(errors: str) -> set[str]:
    """Those that clang says a program has declared after a system header did."""
    names = set()
    for finding in diagnostics.parse(errors):
        earlier = (note.places[0].file for note in finding.notes_saying("previous"))
        if _CLASH.search(finding.remark.message) and any("/include/" in file for file in earlier):
            _, line, column = finding.remark.places[0]
            excerpt = re.search(rf"{re.escape(finding.remark.message)}\n *{line} \| (.*)", errors)
            if excerpt and (name := _IDENTIFIER.match(excerpt[1], column - 1)):
                names.add(name[0])
    return names


def with_own_names(text: str) -> str:
    """In a mangled name, the length comes first."""

    def restore(found: re.Match[str]) -> str:
        digits, rest = found.groups()
        for start in range(len(digits)):
            if 0 < (length := int(digits[start:]) - len(_PREFIX)) <= len(rest):
                return f"{digits[:start]}{length}{with_own_names(rest)}"
        return digits + with_own_names(rest)

    return _STAND_IN.sub(restore, text)
