"""Finds what PTX uses but does not define, which NVIDIA's driver would refuse only at run time."""

from __future__ import annotations

import re

from heddle.errors import CompileError
from heddle.llvm.syntax import symbol_name
from heddle.names import demangle

_FUNCTION = re.compile(r"^\.extern \.func\s+(?:\([^)]*\)\s*)?([\w$]+)", re.MULTILINE)
_VARIABLE = re.compile(r"^\.extern \.(?:global|const) (?:\.\w+ |\d+ )*([\w$]+)", re.MULTILINE)
_DEFINITION = re.compile(r"^\.visible \.(?:global|const) (?:\.\w+ |\d+ )*([\w$]+)", re.MULTILINE)
_FROM_THE_DRIVER = ("vprintf", "malloc", "free", "__assertfail")
_FOREIGN_NAME = re.compile(
    r'^(?:define (?!internal|private)[^@\n]*)?@("[^"]*\\[89A-F][^"]*")(?! = (?:internal|private))', re.MULTILINE
)


def check_names(llvm_ir: str) -> None:
    """LLVM renames private symbols to suit PTX, and gives up on others."""
    if match := _FOREIGN_NAME.search(llvm_ir):
        raise CompileError(
            f"the name `{demangle(symbol_name('@' + match[1]))}` is not in ASCII, as those of a card's code must be",
            remedy="rename it, or leave cuda out of HEDDLE_TARGETS",
        )


def check_symbols_are_defined(ptx: str) -> None:
    known = {*_FROM_THE_DRIVER, *_DEFINITION.findall(ptx)}  # A variable may be declared ahead of its definition.
    for kind, declaration in (("function", _FUNCTION), ("variable", _VARIABLE)):
        for name in declaration.findall(ptx):
            if name not in known and len(re.findall(rf"{re.escape(name)}(?![\w$])", ptx)) > 1:
                raise CompileError(
                    f"the device {kind} `{demangle(name)}` is used but not defined",
                    remedy="if another file defines it, compile both with -rdc=true and link them together",
                )
