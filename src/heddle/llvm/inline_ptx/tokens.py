"""The tokens of PTX, and its constant expressions (PTX manual, "Syntax")."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

from heddle.errors import CompileError
from heddle.ir.fold import evaluate
from heddle.ir.nodes import to_signed

MAX_NESTING = 64
_QUOTED_LENGTH = 80

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?\*/
    | ( /\*.* | "[^"\n]*"
      | (?:\d+\.\d*|\d+(?=[eE]))(?:[eE][-+]?\d+)?
      | \.\w+(?:::\w+)*
      | %?[\w$]+
      | << | >> | . )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_NAME = re.compile(r"[A-Za-z_$]|%[\w$]")
_INTEGER = re.compile(r"(?:0x0*([\da-f]{1,16})|0b([01]{1,64})|(0[0-7]{0,22})|([1-9]\d{0,19}))u?", re.I)
_FLOAT_BITS = re.compile(r"0f[\da-f]{8}|0d[\da-f]{16}", re.I)
_DECIMAL = re.compile(r"\d+(\.\d*(e[-+]?\d+)?|e[-+]?\d+)", re.I)

_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
_BINARY = {
    symbol: (precedence, op)
    for precedence, level in enumerate(
        [
            {"|": "or"},
            {"^": "xor"},
            {"&": "and"},
            {"<<": "shl", ">>": "ashr"},
            {"+": "add", "-": "sub"},
            {"*": "mul", "/": "sdiv", "%": "urem"},
        ]
    )
    for symbol, op in level.items()
}


@dataclass(frozen=True)
class Real:
    """A floating-point literal, kept as bits so that a NaN keeps its payload."""

    width: int
    bits: int

    @property
    def number(self) -> float:
        data = self.bits.to_bytes(self.width // 8, "little")
        return float(struct.unpack("<f" if self.width == 32 else "<d", data)[0])


def shorten(text: str) -> str:
    """Text that is fit to quote in a message of one line."""
    text = "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
    return text if len(text) <= _QUOTED_LENGTH else text[:_QUOTED_LENGTH] + "..."


def malformed(statement: str, fault: str) -> CompileError:
    return CompileError(f"in the inline PTX `{shorten(statement)}`: {fault}")


def is_name(token: str) -> bool:
    return bool(_NAME.match(token)) and token != "WARP_SZ"


class Tokens:
    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = [match for match in _TOKEN.finditer(text) if match[1]]
        self._position = 0
        self._statement_start = 0

    def peek(self, ahead: int = 0) -> str:
        """The empty string at the end."""
        index = self._position + ahead
        return self._matches[index][1] if index < len(self._matches) else ""

    def take(self) -> str:
        token = self.peek()
        self._position += 1
        return token

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"`{token}`")

    def name(self) -> str:
        if not is_name(self.peek()):
            raise self.expected("a name")
        return self.take()

    def suffixes(self) -> list[str]:
        """A run of `.word`, without the dots."""
        words = []
        while self.peek().startswith(".") and self.peek() != ".":
            words.append(self.take()[1:])
        return words

    def begin_statement(self) -> None:
        self._statement_start = self._matches[self._position].start()

    def statement(self) -> str:
        """The text of the statement being read."""
        end = self._text.find(";", self._statement_start)
        return self._text[self._statement_start : end if end >= 0 else None]

    def fault(self, fault: str) -> CompileError:
        return malformed(self.statement(), fault)

    def expected(self, wanted: str) -> CompileError:
        found = f"`{shorten(self.peek())}`" if self.peek() else "the end"
        return self.fault(f"expected {wanted}, found {found}")

    def integer(self) -> int:
        return self._whole(self.constant())

    def constant(self, precedence: int = 0, depth: int = 0) -> int | Real:
        """A literal, or an expression over 64-bit integers, by precedence climbing."""
        left = self._primary(depth)
        while (entry := _BINARY.get(self.peek())) and entry[0] >= precedence:
            self.take()
            right = self._whole(self.constant(entry[0] + 1, depth + 1))
            if right == 0 and entry[1] in ("sdiv", "urem"):
                raise self.fault("a constant is divided by zero")
            left = to_signed(evaluate(entry[1], [self._whole(left), right], 64, {}), 64)
        return left

    def _primary(self, depth: int) -> int | Real:
        if depth > MAX_NESTING:
            raise self.fault(f"an expression is nested more than {MAX_NESTING} deep")
        if self.accept("("):
            inner = self.constant(0, depth + 1)
            self.expect(")")
            return inner
        if self.peek() in _UNARY:
            symbol, inner = self.take(), self._primary(depth + 1)
            if isinstance(inner, Real) and symbol in "+-":
                return Real(inner.width, inner.bits ^ (symbol == "-") << inner.width - 1)
            return int(_UNARY[symbol](self._whole(inner)))
        if (literal := _literal(self.peek())) is None:
            raise self.expected("a number" if depth else "an operand")
        self.take()
        return literal

    def _whole(self, constant: int | Real) -> int:
        if isinstance(constant, Real):
            raise self.fault("expected an integer, found a float")
        return constant


def _literal(token: str) -> int | Real | None:
    if token == "WARP_SZ":
        return 32
    if _FLOAT_BITS.fullmatch(token):
        return Real(4 * len(token[2:]), int(token[2:], 16))
    if _DECIMAL.fullmatch(token):
        return Real(64, int.from_bytes(struct.pack("<d", float(token)), "little"))
    if (match := _INTEGER.fullmatch(token)) and match.lastindex:
        number = int(match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 1])
        return number if number < 1 << 64 else None
    return None
