"""The errors that Heddle raises, and the source locations they point at."""

from __future__ import annotations

import linecache
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class HeddleError(Exception):
    """Something the user can put right. Commands print it without a traceback."""


class CompileError(HeddleError):
    """A program that cannot be compiled, shown with its source line, a caret and a remedy."""

    def __init__(self, message: str, location: Location | None = None, remedy: str | None = None) -> None:
        super().__init__(message, location, remedy)
        self.message = message
        self.location = location
        self.remedy = remedy

    def __str__(self) -> str:
        return _shown(self.message, self.location, self.remedy)


class LaunchError(HeddleError):
    """A launch's arguments or shape were refused. Nothing has run."""


class KernelError(HeddleError):
    """A kernel failed as it ran. The details are known where it was one of a Python kernel's own checks."""

    def __init__(
        self,
        message: str,
        location: Location | None = None,
        kernel: str | None = None,
        block: tuple[int, ...] | None = None,
        thread: tuple[int, ...] | None = None,
    ) -> None:
        super().__init__(message, location, kernel, block, thread)
        self.message = message
        self.location = location
        self.kernel = kernel
        self.block = block
        self.thread = thread

    def __str__(self) -> str:
        where = self.kernel and f"in kernel `{self.kernel}`, block {self.block}, thread {self.thread}"
        return _shown(self.message, self.location, where)


class InternalError(HeddleError):
    """A fault in Heddle itself, not in the user's program."""

    def __str__(self) -> str:
        return f"internal compiler error: {self.args[0]}\nnote: this is a bug in Heddle; please report it"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name[:80], list(known), 3)
    return f"unknown {kind} '{name[:80]}'" + f"; the nearest are {', '.join(nearest)}" * bool(nearest)


def _shown(message: str, location: Location | None, note: str | None) -> str:
    lines = [f"error: {message}"]
    if location:
        column = f":{location.column}" if location.column else ""
        lines = [f"{location}{column}: {lines[0]}", *_excerpt(location)]
    return "\n".join([*lines, f"note: {note}"] if note else lines)


def _excerpt(location: Location) -> list[str]:
    # Python keeps notebook cells, and the text that a file had when its kernels were defined.
    kept = linecache.getlines(location.file) if location.file in linecache.cache else []
    try:
        text = "".join(kept).encode(errors="replace") or Path(location.file).read_bytes()
        line = text.splitlines()[location.line - 1]
    except (OSError, IndexError):
        return []
    before = line[: max(location.column - 1, 0)].decode("utf-8-sig", "replace")
    indent = "".join(c if c == "\t" else " " for c in before)
    return [f"{location.line:5} | {line.decode('utf-8-sig', 'replace')}", f"{'':5} | {indent}^"]
