"""Data, as where each byte came from.

A value is an array of tags, with a row for each thread and a column for each byte. Loads, stores, shuffles and packing
only move tags. Anything else makes a node, which is looked into only if its bytes reach a product or the output.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from heddle.errors import Location
from heddle.ir.ops import COMMUTATIVE
from heddle.ir.types import Type
from heddle.recovery.obligations import Refusal, unsupported
from heddle.recovery.polynomials import Array, Poly, known

KIND_SHIFT = 60
CONSTANT, JUNK, NODE, SUM, GLOBAL = range(5)
"""A constant's tag is the byte itself. Junk is what no proof may rest on, and its tag says why."""

NUMBER_SHIFT, BYTE_BITS = 16, 3
"""The tag of a node or a sum holds its number, the place in it, and the byte."""
_COMMUTES = COMMUTATIVE | {"fadd", "fmul", "fma"}


def kinds_of(tags: Any) -> Any:
    return tags >> KIND_SHIFT


def numbers_of(tags: Any) -> Any:
    return (tags & (1 << KIND_SHIFT) - 1) >> NUMBER_SHIFT


def places_of(tags: Any) -> Any:
    return (tags & (1 << NUMBER_SHIFT) - 1) >> BYTE_BITS


def first_tag(kind: int, number: int) -> int:
    return kind << KIND_SHIFT | number << NUMBER_SHIFT


class Operation(NamedTuple):
    op: str
    type: Type
    operand_types: tuple[Type, ...] = ()
    attrs: tuple[tuple[str, Any], ...] = ()


class Node(NamedTuple):
    operation: Operation
    operands: tuple[Array, ...]
    number: Poly | None
    """An integer that is used as data has this in place of operands."""
    shape: int
    """A hash of the expression, which orders the operands of ops that commute."""
    location: Location | None


class Tags:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.nodes: list[Node] = []
        self._refusals: list[Refusal] = []
        self._junk: dict[object, int] = {}
        self._pattern = (np.arange(threads)[:, None] << BYTE_BITS) + np.arange(8)

    def junk_tag(self, refusal: Refusal, location: Location | None) -> int:
        key = refusal.obligation, refusal.reason, refusal.location or location
        if key not in self._junk:
            self._junk[key] = first_tag(JUNK, len(self._refusals))
            self._refusals.append(Refusal(*key))
        return self._junk[key]

    def junk(self, refusal: Refusal, location: Location | None, size: int) -> Array:
        return np.broadcast_to(np.int64(self.junk_tag(refusal, location)), (self.threads, size))

    def refuse_junk(self, tags: Array) -> None:
        if len(found := tags[kinds_of(tags) == JUNK]):
            raise self._refusals[numbers_of(found.max())].with_traceback(None)

    def no_number(self, tags: Array, what: str) -> Refusal:
        """The first cause of a value's being data, where a number is needed."""
        work, seen, has_data = [tags], set[int](), False
        while work:
            self.refuse_junk(tags := work.pop())
            has_data |= bool((kinds_of(tags) >= SUM).any())
            numbers = set(numbers_of(tags[kinds_of(tags) == NODE]).tolist()) - seen
            seen |= numbers
            work += (operand for number in sorted(numbers) for operand in self.nodes[number].operands)
        ops = [self.nodes[number].operation.op for number in sorted(seen) if self.nodes[number].operands]
        return unsupported(f"{what} depends on {f'`{ops[0]}`' if ops and not has_data else 'data in memory'}")

    def of_number(self, number: Poly, type: Type, location: Location | None) -> Array:
        if number.is_known and type.size <= 8:
            return np.broadcast_to(
                np.reshape(number.constant, (-1, 1)) >> 8 * np.arange(type.size) & 255, (self.threads, type.size)
            )
        return self._added(Node(Operation("number", type), (), number, zlib.crc32(repr(number).encode()), location))

    def as_number(self, tags: Array, active: Array) -> Poly | None:
        """The integer that was stored, if these are its bytes."""
        first, size = int(tags[active.argmax(), 0]), tags.shape[1]
        if kinds_of(first) == CONSTANT and size <= 8 and not kinds_of(tags[active]).any():
            return known(((tags & 255) << 8 * np.arange(size)).sum(axis=1)).among(active)
        if kinds_of(first) == NODE and (node := self.nodes[numbers_of(first)]).operation.type.size == size:
            return node.number if (tags == self.whole(numbers_of(first)))[active].all() else None
        return None

    def node(self, operation: Operation, operands: Sequence[Array], active: Array, location: Location | None) -> Array:
        first = int(active.argmax())
        if not active.all():
            operands = [np.where(active[:, None], operand, operand[first]) for operand in operands]
        pairs = [(self._shape(int(operand[first, 0])), operand) for operand in operands]
        if operation.op in _COMMUTES:
            pairs[:2] = sorted(pairs[:2], key=lambda pair: pair[0])
        shape = zlib.crc32(repr((operation.op, [shape for shape, _ in pairs])).encode())
        return self._added(Node(operation, tuple(operand for _, operand in pairs), None, shape, location))

    def whole(self, number: int) -> Array:
        return first_tag(NODE, number) + self._pattern[:, : self.nodes[number].operation.type.size]

    def _added(self, node: Node) -> Array:
        if node.operation.type.size > 8:
            return self.junk(unsupported("a number is wider than 64 bits"), node.location, node.operation.type.size)
        self.nodes.append(node)
        return self.whole(len(self.nodes) - 1)

    def _shape(self, tag: int) -> int:
        kind = kinds_of(tag)
        return self.nodes[numbers_of(tag)].shape if kind == NODE else tag >> 55 if kind == GLOBAL else int(kind)


def moved_bytes(op: str, size: int, operands: Sequence[Array], active: Array) -> Array | None:
    """The result of an integer op, if it only moves whole bytes."""
    x, y = operands[0], operands[-1]
    if op == "trunc":
        return x[:, :size]
    if op == "zext":
        return np.concatenate([x, np.zeros((len(x), size - x.shape[1]), np.int64)], axis=1)
    if op in ("or", "xor", "add") and ((x == 0) | (y == 0))[active].all():
        return x | y
    if op == "and" and ((x == 0) | (y == 0) | (x == 255) | (y == 255))[active].all():
        return np.where((x == 0) | (y == 255), x, np.where((y == 0) | (x == 255), y, 0))
    if op == "mul" and (y <= 1).all() and (y == y[0]).all() and y.any():  # as LLVM repeats a half in a word
        copies = np.stack([np.pad(x, ((0, 0), (start, 0)))[:, :size] for start in np.flatnonzero(y[0]).tolist()])
        return np.array(copies.sum(axis=0)) if (np.count_nonzero(copies, axis=0) <= 1)[active].all() else None
    if op in ("shl", "lshr", "fshl", "fshr"):
        bits = y[:, :1]
        if (y[active, 1:] != 0).any() or (bits[active] % 8 != 0).any() or (bits[active] >= 8 * size).any():
            return None
        zeros, count = np.zeros_like(x), np.where(active[:, None], bits // 8, 0)
        low, high = (zeros, x) if op == "shl" else (x, zeros) if op == "lshr" else (operands[1], x)
        start = size - count if op.endswith("shl") else count
        return np.take_along_axis(np.concatenate([low, high], axis=1), start + np.arange(size), axis=1)
    return None
