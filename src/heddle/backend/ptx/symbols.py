"""Finds what PTX uses but does not define, which NVIDIA's driver would refuse only at run time."""

from __future__ import annotations

import re

from heddle.errors import CompileError
from heddle.names import demangle

_FUNCTION = re.compile(r"^\.extern \.func\s+(?:\([^)]*\)\s*)?([\w$]+)", re.MULTILINE)
_VARIABLE = re.compile(r"^\.extern \.(?:global|const) (?:\.\w+ |\d+ )*([\w$]+)", re.MULTILINE)
_DEFINITION = re.compile(r"^\.visible \.(?:global|const) (?:\.\w+ |\d+ )*([\w$]+)", re.MULTILINE)
_FROM_THE_DRIVER = ("vprintf", "malloc", "free", "__assertfail")


def check_symbols_are_defined(ptx: str) -> None:
    known = {*_FROM_THE_DRIVER, *_DEFINITION.findall(ptx)}  # A variable may be declared ahead of its definition.
    for kind, declaration in (("function", _FUNCTION), ("variable", _VARIABLE)):
        for name in declaration.findall(ptx):
            if name not in known and len(re.findall(rf"{re.escape(name)}(?![\w$])", ptx)) > 1:
                raise CompileError(
                    f"the device {kind} `{demangle(name)}` is used but not defined",
                    remedy="if another file defines it, compile both with -rdc=true and link them together",
                )
