"""Lines of assembly, and the errors that point at them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heddle.errors import HeddleError, unknown_name

LONGEST_LINE = 1000


class Line(NamedTuple):
    file: str
    number: int
    text: str


class SimulationError(HeddleError):
    """A program that cannot be read, or that goes wrong as it runs."""

    def __init__(self, message: str, line: Line | None = None) -> None:
        super().__init__(message, line)
        self.message, self.line = message, line

    def __str__(self) -> str:
        if self.line is None:
            return self.message
        return f"{self.line.file}:{self.line.number}: {self.message}\n{self.line.number:5} | {self.line.text[:200]}"


def lines_of(text: str, file: str, comment: str) -> Iterator[Line]:
    """Those that have more than what the pattern `comment` matches."""
    comments = re.compile(comment)
    for number, whole in enumerate(re.split(r"\r\n?|\n", text), 1):
        if kept := " ".join(comments.sub("", whole[: 10 * LONGEST_LINE]).split()):
            line = Line(file, number, kept)
            if len(kept) > LONGEST_LINE and not kept.startswith("."):
                raise SimulationError(f"a line may have {LONGEST_LINE} characters", line)
            yield line


def unknown(kind: str, name: str, known: Iterable[str]) -> SimulationError:
    return SimulationError(unknown_name(kind, name, known))


def chosen_kernel(names: list[str], wanted: str | None, file: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is not None and wanted in names:
        return wanted
    if not names:
        raise SimulationError(f"'{file}' has no kernel")
    raise SimulationError(f"'{file}' has {', '.join(names[:20])}; choose one with --kernel")
