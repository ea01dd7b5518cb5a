"""The tokens and types of LLVM's text form, with the sizes that they have on the NVPTX machine."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from heddle.errors import CompileError, InternalError, Location
from heddle.ir.types import BF16, F16, F32, F64, PTR, VOID, Type, integer

NAME = r'(?:"[^"]*"|[-\w$.]+)'
_TOKEN = re.compile(rf'[%@!#]{NAME}|c?"[^"]*"|-?\d+\.\d*e[-+]\d+|[-\w$.]+|\S')
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
SHARED_SPACE = 3


@contextmanager
def reading(statement: str, location: Location | None) -> Iterator[None]:
    """Gives errors their place, and turns a slip of the parser into a report."""
    try:
        yield
    except CompileError as error:
        raise CompileError(error.message, error.location or location, error.remedy) from None
    except RecursionError:
        raise CompileError("types or constants are nested too deeply; about 200 levels can be read", location) from None
    except (ValueError, ArithmeticError, LookupError, AssertionError, StopIteration, struct.error) as error:
        raise InternalError(f"cannot read `{statement.strip()}`: {error!r}") from error


def unescape(quoted: str) -> bytes:
    text = quoted[quoted.index('"') + 1 : -1].encode()
    return _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), text)


def symbol_name(token: str) -> str:
    return unescape(token).decode(errors="replace") if token[1] == '"' else token[1:]


_QUOTED = [chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in range(256)]


def quote(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_QUOTED) + '"'


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


@dataclass(frozen=True)
class Scalar:
    type: Type
    space: int = 0

    @cached_property
    def align(self) -> int:
        return min(1 << max(self.type.size - 1, 0).bit_length(), 16)

    @cached_property
    def size(self) -> int:
        return round_up(self.type.size, self.align)

    @cached_property
    def leaves(self) -> list[tuple[int, Type]]:
        """The scalars that a value of this type is split into, each with its byte offset."""
        return [] if self.type is VOID else [(0, self.type)]


@dataclass(frozen=True)
class Repeated:
    element: LlvmType
    count: int
    is_vector: bool

    @cached_property
    def align(self) -> int:
        return 1 << (self.element.size * self.count - 1).bit_length() if self.is_vector else self.element.align

    @cached_property
    def size(self) -> int:
        return round_up(self.element.size * self.count, self.align)

    @cached_property
    def leaves(self) -> list[tuple[int, Type]]:
        step = self.element.size
        return [(index * step + at, type) for index in range(self.count) for at, type in self.element.leaves]

    def member(self, index: int) -> tuple[int, LlvmType]:
        return index * self.element.size, self.element

    def leaves_before(self, index: int) -> int:
        return index * len(self.element.leaves)


@dataclass(frozen=True)
class Struct:
    members: tuple[LlvmType, ...]
    packed: bool

    @cached_property
    def align(self) -> int:
        return 1 if self.packed else max((member.align for member in self.members), default=1)

    @cached_property
    def _offsets(self) -> list[int]:
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.packed else round_up(end, member.align))
            end = offsets[-1] + member.size
        return [*offsets, end]

    @cached_property
    def size(self) -> int:
        return round_up(self._offsets[-1], self.align)

    @cached_property
    def leaves(self) -> list[tuple[int, Type]]:
        placed = zip(self._offsets, self.members, strict=False)
        return [(start + at, type) for start, member in placed for at, type in member.leaves]

    def member(self, index: int) -> tuple[int, LlvmType]:
        return self._offsets[index], self.members[index]

    def leaves_before(self, index: int) -> int:
        return sum(len(member.leaves) for member in self.members[:index])


LlvmType = Scalar | Repeated | Struct

_SCALARS = {
    "void": VOID,
    "ptr": PTR,
    "half": F16,
    "bfloat": BF16,
    "float": F32,
    "double": F64,
    "metadata": VOID,
}
_SCALARS |= {f"i{bits}": integer(bits) for bits in range(1, 513)}
_SIMPLE_TYPES = {name: Scalar(type) for name, type in _SCALARS.items()}
_LONG_FLOATS = ("fp128", "x86_fp80", "ppc_fp128")
_TYPE_STARTS = frozenset({*_SCALARS, *_LONG_FLOATS, "[", "<", "{"})


class TypeTable:
    """A module's named structs, parsed when first met."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self._parsed: dict[str, LlvmType] = {}

    def __getitem__(self, name: str) -> LlvmType:
        if name not in self._parsed:
            text = self.definitions[name]
            self._parsed[name] = Struct((), False) if text == "opaque" else Tokens(text, self).type()
        return self._parsed[name]


class Tokens:
    """A cursor over one statement."""

    def __init__(self, text: str, types: TypeTable) -> None:
        self.items: list[str] = _TOKEN.findall(text)
        self.items.append("")
        self.position = 0
        self.types = types

    def peek(self) -> str:
        return self.items[self.position]

    def take(self) -> str:
        self.position += 1
        return self.items[self.position - 1]

    def accept(self, token: str) -> bool:
        found = self.items[self.position] == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected `{token}` before `{self.peek()}`")

    def words(self, allowed: frozenset[str]) -> set[str]:
        found = set()
        while self.peek() in allowed:
            found.add(self.take())
        return found

    def after(self, word: str) -> str | None:
        """The token that follows `word` in the rest of the statement."""
        rest = self.items[self.position :]
        return rest[rest.index(word) + 1] if word in rest else None

    def skip(self) -> None:
        """Passes one token, and the brackets after it."""
        self.position += 1
        depth = 0
        while depth or self.peek() == "(":
            depth += {"(": 1, ")": -1}.get(self.take(), 0)

    def skip_to_type(self) -> None:
        while self.peek() not in _TYPE_STARTS and not self.peek().startswith("%"):
            self.skip()

    def type(self) -> LlvmType:
        token = self.take()
        if token == "ptr" and self.accept("addrspace"):
            self.position += 3
            return Scalar(PTR, int(self.items[self.position - 2]))
        if token in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[token]
        if token == "{":
            return self._struct(packed=False)
        if token == "<" and self.accept("{"):
            packed = self._struct(packed=True)
            self.expect(">")
            return packed
        if token in ("[", "<"):
            count = int(self.take())
            self.expect("x")
            element = self.type()
            self.take()
            return Repeated(element, count, token == "<")
        if token in _LONG_FLOATS:
            raise CompileError("floats wider than `double` are not supported in device code")
        return self.types[token]

    def _struct(self, packed: bool) -> Struct:
        members = []
        while not self.accept("}"):
            members.append(self.type())
            self.accept(",")
        return Struct(tuple(members), packed)
