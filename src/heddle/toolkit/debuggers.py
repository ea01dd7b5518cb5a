"""The command lines of gdb and lldb, for `heddle debug`."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from heddle.errors import HeddleError


class Breakpoint(NamedTuple):
    file: str
    line: int
    condition: str


class Session(NamedTuple):
    breakpoints: Sequence[Breakpoint]
    commands: Sequence[str]
    shows_source: bool
    is_batch: bool


def breakpoint_at(place: str, source: str, block: str, thread: str) -> Breakpoint:
    if not (found := re.fullmatch(r"(?:(.+):)?([1-9]\d{0,8})", place)):
        raise HeddleError(f"--break takes LINE or FILE:LINE, not '{place}'")
    file = os.path.basename(found[1] or source)
    if re.search(r"""["'\\\n`]""", file):
        raise HeddleError(f"--break cannot name a file with quotes or backslashes in its name: {file}")
    tests = [*_index_tests("--block", "blockIdx", block), *_index_tests("--thread", "threadIdx", thread)]
    return Breakpoint(file, int(found[2]), " && ".join(tests))


def _index_tests(option: str, variable: str, index: str) -> list[str]:
    if not index:
        return []
    if not re.fullmatch(r"\d{1,10}(,\d{1,10}){0,2}", index):
        raise HeddleError(f"{option} takes X, X,Y or X,Y,Z, not '{index}'")
    numbers = [*map(int, index.split(",")), 0, 0]
    return [f"{variable}.{axis} == {number}" for axis, number in zip("xyz", numbers, strict=False)]


def debugger_command(wanted: str, session: Session) -> list[str]:
    """All but the program and its arguments."""
    names = [wanted] if wanted else ["lldb", "gdb"] if sys.platform == "darwin" else ["gdb", "lldb"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        raise HeddleError(f"there is no {' or '.join(names)} to run; install it, or name a debugger with --debugger")
    return [path, *(_for_lldb if "lldb" in os.path.basename(path) else _for_gdb)(session)]


def _for_gdb(session: Session) -> list[str]:
    # A Python program's kernels are loaded as it runs.
    commands = ["set breakpoint pending on", "set print thread-events off"]
    for file, line, condition in session.breakpoints:
        commands.append(f"break -source '{file}' -line {line}" + (f" if {condition}" if condition else ""))
    commands += [*["run"] * bool(session.breakpoints), *session.commands]
    modes = ["-quiet", *["-tui"] * session.shows_source, *["-batch"] * session.is_batch]
    return [*modes, *(word for command in commands for word in ("-ex", command)), "--args"]


def _for_lldb(session: Session) -> list[str]:
    commands = [
        f"breakpoint set --file '{file}' --line {line}" + (f" --condition '{condition}'" if condition else "")
        for file, line, condition in session.breakpoints
    ]
    commands += [*["run"] * bool(session.breakpoints), *session.commands, *["gui"] * session.shows_source]
    return [*["--batch"] * session.is_batch, *(word for command in commands for word in ("--one-line", command)), "--"]
