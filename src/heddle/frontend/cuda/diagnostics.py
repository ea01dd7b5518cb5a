"""Reads what clang says, and joins its two passes so that the user reads each finding once."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable, Iterator
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_HEADLINE = re.compile(r"(\S.*: )?(fatal error|error|warning): ")
_REMARK = re.compile(r"(\S.*?):(\d+):(\d+): (?:fatal )?(error|warning|note): (.*)")
_TALLY = re.compile(r"\d+ (warning|error)s?( and \d+ errors?)? generated")
_MOST_ERRORS = 20


class Place(NamedTuple):
    file: str
    line: int
    column: int


class Remark(NamedTuple):
    """An error, a warning or a note."""

    kind: str
    message: str
    places: list[Place]
    """Where it is reported, then the way from there through macros."""


class Finding(NamedTuple):
    remark: Remark
    notes: list[Remark]

    @property
    def remarks(self) -> list[Remark]:
        return [self.remark, *self.notes]

    def notes_saying(self, text: str) -> list[Remark]:
        return [note for note in self.notes if text in note.message]


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text)


def parse(output: str) -> list[Finding]:
    findings: list[Finding] = []
    for line in uncoloured(output).splitlines():
        if not (match := _REMARK.fullmatch(line)):
            continue
        file, row, column, kind, message = match.groups()
        place = Place(file, int(row), int(column))
        if kind != "note":
            findings.append(Finding(Remark(kind, message, [place]), []))
        elif findings and message.startswith("expanded from"):
            (findings[-1].notes or [findings[-1].remark])[-1].places.append(place)
        elif findings:
            findings[-1].notes.append(Remark(kind, message, [place]))
    return findings


def for_the_user(output: str, hidden_warning: str) -> str:
    """Without the warning that only guides repairs, and with clang's usual limit on errors."""
    lines: list[str] = []
    errors = 0
    for headline, text in _findings(output):
        errors += "error: " in headline
        if errors > _MOST_ERRORS:
            return "\n".join([*lines, "fatal error: too many errors emitted, stopping now"])
        if not headline.endswith(f"[{hidden_warning}]"):
            lines += text
    return "\n".join(lines)


def without_lines(output: str, lines: Container[tuple[str, int]]) -> str:
    """Drops the findings that are reported on those lines."""
    kept: list[str] = []
    for headline, text in _findings(output):
        remark = _REMARK.fullmatch(headline)
        if not (remark and (remark[1], int(remark[2])) in lines):
            kept += text
    return "\n".join(kept)


def as_errors(output: str, warnings: Collection[str]) -> str | None:
    """The output with the warnings of those names turned into errors, if it has any."""
    endings = tuple(f"[-W{name}]" for name in warnings)
    lines = output.splitlines()
    changed = [
        line.replace("warning: ", "error: ", 1) if uncoloured(line).endswith(endings) else line for line in lines
    ]
    return "\n".join(changed) if changed != lines else None


def merge(outputs: Iterable[str]) -> str:
    """All of the first output, and from each later one the findings that are new."""
    seen: set[str] = set()
    lines: list[str] = []
    for output in outputs:
        findings = list(_findings(output))
        lines += [line for headline, text in findings if headline not in seen for line in text]
        seen.update(headline for headline, _ in findings)
    return "\n".join(lines)


def _findings(output: str) -> Iterator[tuple[str, list[str]]]:
    """Each error or warning: its headline, and its lines from the include stack to the last note."""
    headline = ""
    text: list[str] = []
    include_stack: list[str] = []
    for line in output.splitlines():
        plain = uncoloured(line)
        if plain.startswith("In file included from "):
            if not plain.startswith("In file included from <built-in>"):
                include_stack.append(line)
        elif not _TALLY.match(plain):
            if _HEADLINE.match(plain):
                if text:
                    yield headline, text
                headline, text = plain, []
            headline = headline or plain
            text += [*include_stack, line]
            include_stack = []
    if text:
        yield headline, text
