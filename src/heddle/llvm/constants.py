"""Parses LLVM constants into the scalars, and addresses of symbols, that they are made of."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from heddle.errors import CompileError
from heddle.ir.nodes import Const, Symbol, Value, signed, undef
from heddle.ir.types import F32, F64, I8, I64, Type
from heddle.llvm.syntax import SHARED_SPACE, LlvmType, Repeated, Scalar, Struct, Tokens, symbol_name, unescape

GEP_FLAGS = frozenset({"inbounds", "nuw", "nusw"})
CONSTANT_STARTS = frozenset(
    {"true", "false", "null", "undef", "poison", "zeroinitializer", "splat", "getelementptr", "addrspacecast"}
    | {"bitcast", "ptrtoint", "inttoptr", "trunc", "add", "sub", "xor", "[", "<", "{"}
)


class Address(NamedTuple):
    symbol: Symbol
    addend: int


class Expression(NamedTuple):
    """An op that only run time can work out, such as the low half of an address."""

    op: str
    type: Type
    operands: tuple[Leaf, ...]


Leaf = Value | Address | Expression


class ConstantParser:
    def __init__(self, find_symbol: Callable[[str], Symbol]) -> None:
        self.find_symbol = find_symbol

    def parse(self, tokens: Tokens, type: LlvmType) -> list[Leaf]:
        token = tokens.take()
        if token in ("zeroinitializer", "null", "false"):
            return [Const(leaf, 0) for _, leaf in type.leaves]
        if token in ("undef", "poison"):
            return [undef(leaf) for _, leaf in type.leaves]
        if token[0] == "@":
            return [Address(self.find_symbol(symbol_name(token)), 0)]
        if token.startswith('c"'):
            return [Const(I8, byte) for byte in unescape(token)]
        if token in ("[", "<", "{"):
            return self._aggregate(tokens, token)
        if token == "splat":
            tokens.take()
            return self._aggregate(tokens, "(") * len(type.leaves)
        assert isinstance(type, Scalar)
        if token in CONSTANT_STARTS and token != "true":
            return [self._expression(tokens, token, type)]
        return [_number(token, type.type)]

    def placed(self, tokens: Tokens, type: LlvmType, start: int) -> Iterator[tuple[int, Leaf]]:
        """An initialiser's leaves with their byte offsets. Zeroed parts, which may be huge, are passed over."""
        if tokens.peek() in ("zeroinitializer", "undef", "poison"):
            tokens.take()
        elif isinstance(type, Scalar) or tokens.peek() not in ("[", "<", "{"):
            yield from zip((start + at for at, _ in type.leaves), self.parse(tokens, type), strict=True)
        else:
            brackets = 2 if isinstance(type, Struct) and type.packed else 1
            tokens.position += brackets
            for index in range(type.count if isinstance(type, Repeated) else len(type.members)):
                yield from self.placed(tokens, tokens.type(), start + type.member(index)[0])
                tokens.accept(",")
            tokens.position += brackets

    def _aggregate(self, tokens: Tokens, opening: str) -> list[Leaf]:
        if opening == "<" and tokens.accept("{"):
            leaves = self._aggregate(tokens, "{")
            tokens.expect(">")
            return leaves
        leaves = []
        while not tokens.accept({"[": "]", "<": ">", "{": "}", "(": ")"}[opening]):
            leaves += self.parse(tokens, tokens.type())
            tokens.accept(",")
        return leaves

    def _expression(self, tokens: Tokens, op: str, type: Scalar) -> Leaf:
        tokens.words(GEP_FLAGS | {"nsw"})
        if tokens.accept("inrange"):
            while tokens.take() != ")":
                pass
        tokens.expect("(")
        if op == "getelementptr":
            return self._element_address(tokens, type)
        if op in ("add", "sub", "xor"):
            return Expression(op, type.type, tuple(self._aggregate(tokens, "(")))
        source = tokens.type()
        (operand,) = self.parse(tokens, source)
        tokens.expect("to")
        tokens.type()
        tokens.expect(")")
        if op == "addrspacecast":
            return operand
        if isinstance(source, Scalar) and op == "ptrtoint" and source.space == SHARED_SPACE:
            op = "shared_offset"
        elif op == "inttoptr" and type.space == SHARED_SPACE:
            op = "shared_pointer"
        return Expression(op, type.type, (operand,))

    def _element_address(self, tokens: Tokens, result: Scalar) -> Leaf:
        type: LlvmType = Repeated(tokens.type(), 0, False)
        tokens.expect(",")
        base, *indices = self._aggregate(tokens, "(")
        addend = 0
        for index in indices:
            if not isinstance(index, Const) or isinstance(type, Scalar):
                raise CompileError("this constant address is too involved")
            step, type = type.member(signed(index) or 0)
            addend += step
        if isinstance(base, Address):
            return Address(base.symbol, base.addend + addend)
        return Expression("offset", result.type, (base, Const(I64, addend)))


def _number(token: str, type: Type) -> Const:
    if not type.is_float:
        return Const(type, 1 if token == "true" else int(token))
    if token[:3] in ("0xH", "0xR"):
        return Const(type, int(token[3:], 16))
    # Floats are written as the doubles that they widen to.
    bits = int(token, 16) if token.startswith("0x") else struct.unpack("<Q", struct.pack("<d", float(token)))[0]
    if type is F64:
        return Const(type, bits)
    if type is F32 and bits >> 52 & 0x7FF == 0x7FF:
        return Const(type, bits >> 63 << 31 | 0xFF << 23 | bits >> 29 & 0x7FFFFF)
    return Const.of_float(type, struct.unpack("<d", struct.pack("<Q", bits))[0])
