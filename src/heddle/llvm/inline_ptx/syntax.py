"""Parses PTX text into a flat list of statements. It knows no instruction by name.

The list is flat because braces need not balance: real code opens a scope in one `asm` and ends it in another.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from heddle.llvm.call_site import unsupported
from heddle.llvm.inline_ptx.tokens import MAX_NESTING, Real, Tokens, is_name, shorten
from heddle.llvm.inline_ptx.types import TYPES, PtxType

MAX_REGISTERS = 1 << 16
MAX_NAME_LENGTH = 1024
COMPONENTS = "xyzw"


@dataclass(frozen=True)
class Name:
    """A register or a label. `prefix` is `!` or `-`; `selector` follows the dot in `%tid.x` or `a.b0`."""

    text: str
    selector: str = ""
    prefix: str = ""

    @property
    def dotted(self) -> str:
        return f"{self.text}.{self.selector}" if self.selector else self.text


@dataclass(frozen=True)
class Vector:
    items: tuple[Operand, ...]


@dataclass(frozen=True)
class Pair:
    """`value|predicate`, the two results of one instruction."""

    first: Name
    second: Name


@dataclass(frozen=True)
class Address:
    base: Name | int
    offset: int
    coordinates: tuple[Operand, ...]
    """What follows the base in `[tensor, {x, y}]`."""


Operand = Name | int | Real | Vector | Pair | Address
SINK = Name("_")

ScopePath = tuple[int, ...]
"""Names a scope by the numbers of the braces around it."""


@dataclass(frozen=True)
class Statement:
    guard: Name | None
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[Operand, ...]
    scope: ScopePath
    text: str

    @property
    def mnemonic(self) -> str:
        return shorten(".".join((self.opcode, *self.modifiers)))


@dataclass(frozen=True)
class Declaration:
    type: PtxType
    names: tuple[str, ...]
    scope: ScopePath


@dataclass(frozen=True)
class Label:
    name: str
    scope: ScopePath


class Brace(Enum):
    OPEN = "{"
    CLOSE = "}"


@dataclass
class Program:
    items: list[Statement | Declaration | Label | Brace] = field(default_factory=list)
    labels: set[Label] = field(default_factory=set)
    closed_scopes: set[ScopePath] = field(default_factory=set)


def parse(text: str, open_scopes: int = 0) -> Program:
    """`open_scopes` is how many braces earlier text left open."""
    return _Parser(text, open_scopes).parse()


class _Parser:
    def __init__(self, text: str, open_scopes: int) -> None:
        self.tokens = Tokens(text)
        self.program = Program()
        self.scope: ScopePath = (-1,) * open_scopes
        self.register_count = 0

    def parse(self) -> Program:
        tokens = self.tokens
        while token := tokens.peek():
            tokens.begin_statement()
            if token in ("{", "}"):
                self._brace(Brace(tokens.take()))
            elif token.startswith("."):
                self._directive()
            elif tokens.peek(1) == ":":
                self._label()
            elif not tokens.accept(";"):
                self._statement()
        return self.program

    def _brace(self, brace: Brace) -> None:
        if brace is Brace.OPEN:
            if len(self.scope) == MAX_NESTING:
                raise self.tokens.fault(f"scopes are nested more than {MAX_NESTING} deep")
            self.scope += (len(self.program.items),)
        elif self.scope:
            self.program.closed_scopes.add(self.scope)
            self.scope = self.scope[:-1]
        else:
            raise self.tokens.fault("`}` closes no scope")
        self.program.items.append(brace)

    def _label(self) -> None:
        label = Label(self.tokens.name(), self.scope)
        self.tokens.expect(":")
        if label in self.program.labels:
            raise self.tokens.fault(f"the label `{shorten(label.name)}` is defined twice")
        self.program.labels.add(label)
        self.program.items.append(label)

    def _directive(self) -> None:
        tokens = self.tokens
        if tokens.accept(".reg"):
            self._declaration()
        elif tokens.accept(".pragma"):
            while tokens.peek().startswith('"') or tokens.peek() == ",":
                tokens.take()
        else:
            raise unsupported(f"the PTX directive `{shorten(tokens.peek())}`")
        tokens.expect(";")

    def _declaration(self) -> None:
        tokens = self.tokens
        width = 2 if tokens.accept(".v2") else 4 if tokens.accept(".v4") else 0
        if not tokens.peek().startswith(".") or tokens.peek()[1:] not in TYPES:
            raise tokens.expected("a type")
        type = TYPES[tokens.take()[1:]]
        names = self._declared_names()
        while tokens.accept(","):
            names += self._declared_names()
        if width:
            names = [f"{name}.{component}" for name in names for component in COMPONENTS[:width]]
        self.program.items.append(Declaration(type, tuple(names), self.scope))

    def _declared_names(self) -> list[str]:
        name, count = self.tokens.name(), None
        if self.tokens.accept("<"):
            count = self.tokens.integer()
            self.tokens.expect(">")
        self.register_count += max(count or 1, 1)
        if self.register_count > MAX_REGISTERS:
            raise self.tokens.fault(f"more than {MAX_REGISTERS} registers are declared")
        if len(name) > MAX_NAME_LENGTH:
            raise self.tokens.fault(f"a name is longer than {MAX_NAME_LENGTH} characters")
        return [name] if count is None else [f"{name}{index}" for index in range(count)]

    def _statement(self) -> None:
        tokens = self.tokens
        guard = self._name() if tokens.accept("@") else None
        if not tokens.peek()[:1].isalpha():
            raise tokens.expected("an instruction")
        opcode, modifiers = tokens.take(), tuple(tokens.suffixes())
        if tokens.peek() == "(":
            raise unsupported(f"the PTX instruction `{shorten(opcode)}`")
        operands = self._operands(0) if tokens.peek() not in (";", "") else ()
        tokens.expect(";")
        self.program.items.append(Statement(guard, opcode, modifiers, operands, self.scope, tokens.statement()))

    def _operands(self, depth: int) -> tuple[Operand, ...]:
        operands = [self._operand(depth)]
        while self.tokens.accept(","):
            operands.append(self._operand(depth))
        return tuple(operands)

    def _operand(self, depth: int) -> Operand:
        """Only an address (depth 0) may hold a vector (depth 1), and a vector holds only scalars."""
        tokens = self.tokens
        if depth == 0 and tokens.accept("["):
            return self._address()
        if depth <= 1 and tokens.accept("{"):
            vector = Vector(self._operands(2))
            tokens.expect("}")
            return vector
        if not is_name(tokens.peek(1 if tokens.peek() in ("!", "-") else 0)):
            return tokens.constant()
        name = self._name()
        return Pair(name, self._name()) if tokens.accept("|") else name

    def _name(self) -> Name:
        prefix = self.tokens.take() if self.tokens.peek() in ("!", "-") else ""
        return Name(self.tokens.name(), ".".join(self.tokens.suffixes()), prefix)

    def _address(self) -> Address:
        tokens = self.tokens
        base = self._name() if is_name(tokens.peek()) else tokens.integer()
        offset = tokens.integer() if tokens.peek() in ("+", "-") else 0
        coordinates = self._operands(1) if tokens.accept(",") else ()
        tokens.expect("]")
        return Address(base, offset, coordinates)
