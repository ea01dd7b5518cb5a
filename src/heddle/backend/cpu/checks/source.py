"""What the checker must learn from the code before it is inlined, when it still has the shape of its source."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cache
from pathlib import Path

from heddle.backend.cpu.checks.tables import NOWHERE, call_checker
from heddle.errors import Location
from heddle.ir.builder import Builder
from heddle.ir.nodes import Function, Module
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.llvm.source_map import is_in_library
from heddle.passes.call_graph import CallGraph

_RETURN = re.compile(rb"return\b|[A-Z][A-Z0-9_]+\b")  # or a macro, which may hold one
_LAST_IN_BRACES = re.compile(rb"return\s*;(\s|//.*)*\}")


def prepare_for_checks(module: Module) -> None:
    graph = CallGraph(module)
    meeting = {f for f in module.definitions if any(instr.op in BARRIERS | WARP_OPS for instr in f.instructions())}
    for function in module.definitions:
        function.attrs["checked"] = True
        is_library = function.attrs.pop("library", False)  # It too must be given the thread.
        if meeting.intersection([function, *graph.reachable(function)]):
            _mark_early_returns(function, module)
        for instr in function.instructions():
            if instr.location and is_in_library(instr.location.file):
                instr.location = None  # Inlining will give it the place of its call.
            if is_library and instr.op in ("branch", "switch"):
                instr.location = NOWHERE  # It is none of the program's.


def _mark_early_returns(function: Function, module: Module) -> None:
    """A thread may leave by `return` while others go on to a barrier. One that merely goes past it is at fault.

    Only the source can tell the two apart, since they give the same graph.
    """
    ends = [block.terminator for block in function.blocks]
    last_lines = {end.location.line for end in ends if end.op == "return" and end.location}
    for end in ends:
        if end.op == "exit" or (end.op == "jump" and end.location and _may_return_early(end.location, last_lines)):
            call_checker(module, Builder(function, end.block), "early_return")


def _may_return_early(location: Location, last_lines: Container[int]) -> bool:
    if source_line(location) is None:
        return True
    lines = _lines_of(location.file)[location.line - 1 : location.line + 9]
    text = b"\n".join(lines)[max(location.column - 1, 0) :]
    if final := _LAST_IN_BRACES.match(text):
        return location.line + final[0].count(b"\n") not in last_lines
    return bool(_RETURN.match(text))


def source_line(location: Location) -> bytes | None:
    lines = _lines_of(location.file)
    return lines[location.line - 1] if 0 < location.line <= len(lines) else None


@cache
def _lines_of(file: str) -> list[bytes]:
    try:
        return Path(file).read_bytes().split(b"\n")
    except OSError:
        return []
