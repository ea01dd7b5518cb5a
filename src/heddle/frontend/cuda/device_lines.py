"""Finds the lines that only a device compiles.

nvcc hides them from the host compiler, so that compiler's warning flags do not apply to them. The markers are often
behind a project's own macros, so this reads preprocessed text.
"""

from __future__ import annotations

import re

from heddle.frontend.cuda.tokens import Tokens

Line = tuple[str, int]
"""A file as clang names it, and a line number."""

_LINE_MARKER = re.compile(rb'# (\d+) "(.*)"([ \d]*)')
_SYSTEM_HEADER = b"3"
_DEVICE_MARKERS = (b"device", b"global", b"constant")


def device_lines(preprocessed: bytes) -> set[Line]:
    text, origins = _users_text(preprocessed)
    tokens = Tokens(text)
    lines: set[Line] = set()
    for index in range(len(tokens)):
        if tokens[index] == b"__attribute__" and tokens[index + 3] in _DEVICE_MARKERS:
            first, head_end = tokens.statement_start(index), tokens.next_of(index, b"{", b";") or index
            if b"__attribute__((host))" not in tokens.text(first, head_end):
                lines.update(origins[tokens.line(first) - 1 : tokens.line(_declaration_end(tokens, head_end))])
    return lines


def _declaration_end(tokens: Tokens, index: int) -> int:
    """A constructor's initialisers may have braces of their own, ahead of its body."""
    while tokens[index] == b"{":
        is_initialiser = tokens[index - 2] in (b":", b",") and tokens.is_name(index - 1)
        index = tokens.partner(index)
        if is_initialiser:
            index = tokens.next_of(index, b"{", b";") or index
    return index


def _users_text(preprocessed: bytes) -> tuple[bytes, list[Line]]:
    """Without system headers and directives, and with the origin of each line that is left."""
    kept: list[bytes] = []
    origins: list[Line] = []
    file, number, is_system = "", 0, False
    for line in preprocessed.splitlines():
        if marker := _LINE_MARKER.fullmatch(line):
            file = marker[2].decode("unicode_escape").encode("latin-1").decode(errors="replace")
            number, is_system = int(marker[1]), _SYSTEM_HEADER in marker[3].split()
            continue
        if not is_system and not line.lstrip().startswith(b"#"):
            kept.append(line)
            origins.append((file, number))
        number += 1
    return b"\n".join(kept), origins
