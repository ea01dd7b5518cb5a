"""Joins what clang says in its two passes, so that the user reads each finding once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HEADLINE = re.compile(r"(\S.*: )?(fatal error|error|warning): ")
_PLACE = re.compile(r"^(\S.*?):\d+:\d+: (?:error|note): ", re.MULTILINE)
_TALLY = re.compile(r"\d+ (warning|error)s?( and \d+ errors?)? generated")


def merge(outputs: Iterable[str]) -> str:
    """All of the first output, and from each later one the findings that are new."""
    seen: set[str] = set()
    lines: list[str] = []
    for output in outputs:
        findings = list(_findings(output))
        lines += [line for headline, text in findings if headline not in seen for line in text]
        seen.update(headline for headline, _ in findings)
    return "\n".join(lines)


def files_named(output: str) -> set[str]:
    """Notes count too: an error in a macro's expansion is put right where the macro is defined."""
    return set(_PLACE.findall(_COLOUR.sub("", output)))


def _findings(output: str) -> Iterator[tuple[str, list[str]]]:
    """Each error or warning: its headline, and its lines from the include stack to the last note."""
    headline = ""
    text: list[str] = []
    include_stack: list[str] = []
    for line in output.splitlines():
        plain = _COLOUR.sub("", line)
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
