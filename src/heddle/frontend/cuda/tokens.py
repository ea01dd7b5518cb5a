"""C++ source as unpreprocessed tokens, with the little navigation that respelling it needs.

The body of a `#define` is read as code, between two tokens that end any statement. Every other directive is one
token, and so is `_Pragma("...")`.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<blank> //(?:\\\r?\n|[^\n])* | /\*.*?\*/ | \\\r?\n | \A\xef\xbb\xbf )
       | (?P<newline> \n )
       | (?P<define> \#[ \t]*define[ \t]+\w+ (?:\((?P<parameters>[^)]*)\))? )
       | \#\# | _Pragma\s*\(\s*"[^"\n]*"\s*\)
       | R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
       | \d[\w'.]* | \w+ | <<< | >>> | :: | -> | \+\+ | -- | && | [-+*/%&|^!=<>]= | [^\s\\]""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(rb"(?:\\\r?\n|//[^\n]*|/\*.*?\*/|[^\n])*", re.DOTALL)
_LINE_END = re.compile(rb"\r\n|\n|\r")
_NAME = re.compile(rb"[A-Za-z_]\w*")

_PARTNERS = {b"(": b")", b"[": b"]", b"{": b"}", b")": b"(", b"]": b"[", b"}": b"{"}
OPENERS = (b"(", b"[", b"{")
CLOSERS = (b")", b"]", b"}")
_ANGLES = {b"<": 1, b">": -1, b">>>": -3}
_NOT_OPERANDS = (b"return", b"else", b"do", b"case", b"throw", b"if", b"while", b"for", b"switch")


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def apply_edits(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Line ends that an edit removes are put back after it, so that line numbers hold."""
    result = bytearray(source)
    for start, end, text in sorted(set(edits), reverse=True):
        lost = re.findall(rb"\\?\r?\n", source[start:end])[text.count(b"\n") :]
        result[start:end] = text + b"".join(lost)
    return bytes(result)


class Tokens:
    """Tokens are named by index. One that is out of range is empty, as is the end of a macro's body."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self._spans: list[tuple[int, int]] = []
        self._parameters: set[int] = set()
        self._lines = [0, *(line_end.end() for line_end in _LINE_END.finditer(source))]
        self._read()

    def _read(self) -> None:
        position = 0
        parameters: list[bytes] | None = None
        while match := _TOKEN.search(self.source, position):
            start, position = match.span()
            if match["newline"] and parameters is not None:
                parameters = None
                self._spans.append((start, start))
            if match["newline"] or match["blank"]:
                continue
            if match["define"]:
                parameters = [*_NAME.findall(match["parameters"] or b""), b"__VA_ARGS__"]
            elif parameters is None and match[0] == b"#":
                directive = _DIRECTIVE.match(self.source, start)
                position = directive.end() if directive else position
            elif parameters and match[0] in parameters:
                self._parameters.add(len(self._spans))
            self._spans.append((start, position))

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: int) -> bytes:
        return self.text(index, index)

    def text(self, first: int, last: int) -> bytes:
        return self.source[self._span(first)[0] : self._span(last)[1]]

    def _span(self, index: int) -> tuple[int, int]:
        if 0 <= index < len(self._spans):
            return self._spans[index]
        return (0, 0) if index < 0 else (len(self.source), len(self.source))

    def at(self, line: int, column: int) -> int:
        """The last token that starts at or before a place. Columns count bytes."""
        offset = self._lines[min(max(line, 1), len(self._lines)) - 1] + column - 1
        return bisect_left(self._spans, (offset + 1, 0)) - 1

    def line(self, index: int) -> int:
        return bisect_right(self._lines, self._span(index)[0])

    def is_name(self, index: int) -> bool:
        return bool(_NAME.fullmatch(self[index])) and self[index] not in _NOT_OPERANDS

    def is_directive(self, index: int) -> bool:
        return self[index].startswith((b"#", b"_Pragma")) and self[index] not in (b"#", b"##")

    def is_macro_parameter(self, index: int) -> bool:
        return index in self._parameters

    def partner(self, index: int) -> int:
        """The bracket that matches this one, or the token itself if none does."""
        step, depth = (1 if self[index] in OPENERS else -1), 0
        for other in range(index, len(self) if step > 0 else -1, step):
            depth += (self[other] == self[index]) - (self[other] == _PARTNERS.get(self[index]))
            if depth == 0:
                return other
        return index

    def after(self, index: int) -> Iterator[int]:
        """The later tokens of this level, up to and with the bracket that ends it. A group gives only its opener."""
        while self[index := index + 1]:
            yield index
            if self[index] in CLOSERS:
                return
            if self[index] in OPENERS:
                index = self.partner(index)

    def before(self, index: int) -> Iterator[int]:
        """The same, backwards. A group gives only its closer."""
        while self[index := index - 1]:
            yield index
            if self[index] in OPENERS:
                return
            if self[index] in CLOSERS:
                index = self.partner(index)

    def next_of(self, index: int, *texts: bytes) -> int | None:
        return next((other for other in self.after(index) if self[other] in texts), None)

    def angle_partner(self, index: int) -> int:
        """As `partner`, for the brackets of template arguments."""
        depth = _ANGLES[self[index]]
        for other in self.after(index) if depth > 0 else self.before(index):
            depth += _ANGLES.get(self[other], 0)
            if depth * _ANGLES[self[index]] <= 0:
                return other
            if self[other] == b";":
                break
        return index

    def statement_start(self, index: int) -> int:
        """The first token of the declaration or statement, or of the bracketed list, that holds this one."""
        for other in self.before(index):
            if self[other] in (b";", b":", b"}", *OPENERS) or self.is_directive(other):
                return other + 1
            index = self.partner(other) if self[other] in CLOSERS else other
        return index

    def qualified_start(self, index: int) -> int:
        """From the last part of a name such as `a::B<T>::~B`, its first token."""
        index -= self[index - 1] == b"~"
        while self[index - 1] == b"::":
            scope = index - 2
            if self[scope] in (b">", b">>>"):
                scope = self.angle_partner(scope) - 1
            if not self.is_name(scope):
                return index - 1
            index = scope
        return index

    def enclosing_blocks(self, index: int) -> Iterator[int]:
        """The opening braces around a token, from the inside out."""
        depth = 0
        for other in range(index - 1, -1, -1):
            depth += (self[other] == b"}") - (self[other] == b"{")
            if depth < 0:
                depth = 0
                yield other

    def replace(self, first: int, text: bytes, last: int | None = None) -> Edit:
        return Edit(self._span(first)[0], self._span(first if last is None else last)[1], text)

    def prefix(self, index: int, text: bytes) -> Edit:
        return self.replace(index, text + self[index])

    def wrap(self, first: int, last: int, opening: bytes, closing: bytes) -> Edit:
        return self.replace(first, opening + self.text(first, last) + closing, last)
