"""The errors that Heddle raises, and the source locations they point at."""

from __future__ import annotations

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
        lines = [f"error: {self.message}"]
        if self.location:
            column = f":{self.location.column}" if self.location.column else ""
            lines = [f"{self.location}{column}: {lines[0]}", *_excerpt(self.location)]
        if self.remedy:
            lines.append(f"note: {self.remedy}")
        return "\n".join(lines)


class InternalError(HeddleError):
    """A fault in Heddle itself, not in the user's program."""

    def __str__(self) -> str:
        return f"internal compiler error: {self.args[0]}\nnote: this is a bug in Heddle; please report it"


def _excerpt(location: Location) -> list[str]:
    try:
        line = Path(location.file).read_bytes().splitlines()[location.line - 1]
    except (OSError, IndexError):
        return []
    before = line[: max(location.column - 1, 0)].decode("utf-8-sig", "replace")
    indent = "".join(c if c == "\t" else " " for c in before)
    return [f"{location.line:5} | {line.decode('utf-8-sig', 'replace')}", f"{'':5} | {indent}^"]
