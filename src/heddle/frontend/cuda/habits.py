"""Respells what nvcc accepts and clang refuses.

It works on tokens and only inserts text, so line numbers hold. It is tried on the files in which clang found
errors, so code that is valid as it stands never meets it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

Token = re.Match[bytes]
Insertion = tuple[int, bytes]

_TOKEN = re.compile(
    rb"""(?P<comment> //[^\n]* | /\*.*?\*/ )
       | (?P<string> R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)" | "(?:\\.|[^"\\\n])*" )
       | '(?:\\.|[^'\\\n])*' | \d[\w'.]* | \w+ | <<< | >>> | [^\s\\]""",
    re.VERBOSE | re.DOTALL,
)

# `%%` is matched so as to be skipped. One letter before a digit or a name is an operand's modifier.
_PERCENT = re.compile(rb"%%|(?P<lone>%)(?=[A-Za-z_](?![0-9\[]))")


def respell(source: bytes) -> bytes:
    tokens = [token for token in _TOKEN.finditer(source) if not token["comment"]]
    insertions = [
        insertion
        for index, token in enumerate(tokens)
        if token[0] in _HABITS
        for insertion in _HABITS[token[0]](tokens[index + 1 :])
    ]
    result = bytearray(source)
    for offset, text in sorted(insertions, reverse=True):
        result[offset:offset] = text
    return bytes(result)


def _lone_percent(following: Sequence[Token]) -> Iterator[Insertion]:
    """`asm("mov.u32 %0, %laneid;" : ...)`: in a statement with operands, a register needs `%%`."""
    template = []
    for token in following:
        if token[0] == b";":
            return
        if token[0] == b":":
            break
        if token["string"]:
            template.append(token)
    for string in template:
        for percent in _PERCENT.finditer(string[0]):
            if percent["lone"]:
                yield string.start() + percent.start(), b"%"


def _braced_launch_size(following: Sequence[Token]) -> Iterator[Insertion]:
    """`kernel<<<{2, 2}, {8, 8}>>>`: each list is a `dim3`."""
    depth, previous = 0, b","
    for token in following:
        if token[0] == b";" or (token[0] == b">>>" and depth == 0):
            return
        if token[0] == b"{" and previous == b"," and depth == 0:
            yield token.start(), b"dim3"
        depth += (token[0] in (b"(", b"[", b"{")) - (token[0] in (b")", b"]", b"}"))
        previous = token[0]


_HABITS = {
    b"asm": _lone_percent,
    b"__asm": _lone_percent,
    b"__asm__": _lone_percent,
    b"<<<": _braced_launch_size,
}
