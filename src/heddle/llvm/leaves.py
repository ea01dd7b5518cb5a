"""Moves and converts LLVM values that have been split into their scalars, or leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import I32, I64, Type, integer
from heddle.llvm.syntax import LlvmType

Leaves = list[Value]


def load_leaves(builder: Builder, type: LlvmType, pointer: Value, align: int, attrs: dict[str, Any]) -> Leaves:
    leaves = []
    for start, leaf in type.leaves:
        parts = [
            builder.load(part, builder.offset(pointer, start + at), _alignment(align, start + at), **attrs)
            for at, part in _pieces(leaf)
        ]
        leaves += parts if parts[0].type is leaf else repack(builder, parts, [leaf])
    return leaves


def store_leaves(
    builder: Builder, type: LlvmType, pointer: Value, leaves: Leaves, align: int, attrs: dict[str, Any]
) -> None:
    for (start, leaf), value in zip(type.leaves, leaves, strict=True):
        pieces = _pieces(leaf)
        parts = [value] if pieces == [(0, leaf)] else repack(builder, [value], [part for _, part in pieces])
        for (at, _), part in zip(pieces, parts, strict=True):
            builder.store(builder.offset(pointer, start + at), part, _alignment(align, start + at), **attrs)


def _alignment(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def _pieces(type: Type) -> list[tuple[int, Type]]:
    """How a scalar is moved through memory: an integer of an unusual width goes as machine words."""
    if not type.is_int:
        return [(0, type)]
    pieces, at = [], 0
    while at < type.size:
        size = min(8, 1 << (type.size - at).bit_length() - 1)
        pieces.append((at, integer(8 * size)))
        at += size
    return pieces


def repack(builder: Builder, leaves: Leaves, types: Sequence[Type]) -> Leaves:
    """Reads the bits of `leaves`, laid end to end and padded with zeros, as values of `types`."""
    words, position = [], 0
    for leaf in leaves:
        words.append((position, builder.bitcast(leaf, integer(leaf.type.bits))))
        position += leaf.type.bits
    repacked, start = [], 0
    for type in types:
        value: Value = Const(integer(type.bits), 0)
        for position, word in words:
            if position < start + type.bits and start < position + word.type.bits:
                part = builder.resize(builder.op("lshr", word, max(start - position, 0)), value.type)
                value = builder.op("or", value, builder.op("shl", part, max(position - start, 0)))
        repacked.append(builder.bitcast(value, type))
        start += type.bits
    return repacked


def convert(builder: Builder, op: str, value: Value, type: Type, attrs: dict[str, Any]) -> Value:
    if op == "shared_offset":
        return builder.resize(builder.op(op, value), type)
    if op == "shared_pointer":
        return builder.op(op, builder.resize(value, I32))
    if op == "ptrtoint":
        return builder.resize(builder.op(op, value, type=I64), type)
    if op == "inttoptr":
        value = builder.resize(value, I64)
    return builder.op(op, value, type=type, **attrs)
