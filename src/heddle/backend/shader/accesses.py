"""Reads and writes of one known space, in the sizes that a printer has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import F32, I32, I64, Type, integer


def read(builder: Builder, space: str, address: Value, type: Type, align: int = 0, **attrs: Any) -> Value:
    bits = integer(8 * type.size)
    whole: Value = Const(bits, 0)
    for at, size, known in _pieces(space, type, align):
        place = builder.op("add", address, at)
        moved = type if type is F32 and size == 4 else I64 if size == 8 else I32
        if space == "local" and size < 4:
            word, start = _local_word(builder, place)
            piece = builder.op("lshr", read(builder, space, word, I32), start)
        else:
            piece = builder.op("read", place, type=moved, space=space, bytes=size, align=known, **attrs)
        if moved is F32:
            return piece
        piece = builder.resize(builder.resize(piece, integer(8 * size)), bits)
        whole = builder.op("or", whole, builder.op("shl", piece, 8 * at))
    return builder.resize(whole, type) if type.is_int else builder.bitcast(whole, type)


def write(builder: Builder, space: str, address: Value, value: Value, align: int = 0, **attrs: Any) -> None:
    bits = integer(8 * value.type.size)
    for at, size, known in _pieces(space, value.type, align):
        place, piece = builder.op("add", address, at), value
        if value.type is not F32 or size < 4:
            whole = builder.resize(value, bits) if value.type.is_int else builder.bitcast(value, bits)
            piece = builder.resize(builder.op("lshr", whole, 8 * at), I64 if size == 8 else I32)
        if space == "local" and size < 4:
            word, start = _local_word(builder, place)
            old = read(builder, space, word, I32)
            write(builder, space, word, with_field(builder, old, piece, start, size))
        else:
            builder.op("write", place, piece, space=space, bytes=size, align=known, **attrs)


def update(builder: Builder, space: str, operation: str, address: Value, *values: Value) -> Value:
    return builder.op("update", address, *values, space=space, operation=operation)


def with_field(builder: Builder, word: Value, field: Value, start: Value, size: int) -> Value:
    """The word with `size` bytes replaced, from the bit `start`. It is used once, since it may be undefined."""
    ones = (1 << 8 * size) - 1
    kept = builder.op("and", word, builder.invert(builder.op("shl", ones, start, bounded=True)))
    return builder.op("or", kept, builder.op("shl", builder.op("and", field, ones), start, bounded=True))


def _local_word(builder: Builder, offset: Value) -> tuple[Value, Value]:
    return builder.op("and", offset, -4), builder.op("shl", builder.op("and", offset, 3), 3)


def _pieces(space: str, type: Type, align: int) -> Iterator[tuple[int, int, int]]:
    """Each piece's place, size and alignment."""
    at, align = 0, align or type.size
    while left := type.size - at:
        known = min(align, at & -at or align)
        size = min(known, 1 << left.bit_length() - 1, 4 if space == "local" else 8)
        yield at, size, known
        at += size
