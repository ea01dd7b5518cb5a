"""Finds the one scalar expression that made a whole array of elements.

It walks back through the nodes for all the elements at once, and they must agree at every step. What is left at the
leaves says where each element's inputs came from.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from heddle.ir.types import Type, integer
from heddle.recovery.frames import numbers_of_frames
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import Array, Poly
from heddle.recovery.symbols import OF_BLOCK
from heddle.recovery.tags import BYTE_BITS, CONSTANT, GLOBAL, NODE, Operation, Tags, kinds_of, numbers_of, places_of

_MOST_STEPS, _MOST_DEPTH = 400, 120
_UNLIKE = "its elements are not all made by the same expression"


class Step(NamedTuple):
    """An op of Heddle IR on earlier steps, whose bits it reads as its own operands' types; or one of these.

    `sum`, `element` and `scalar` are inputs, the last two with an `index`. A `constant` has `bits`. `bytes` takes its
    operand's from `start` on, and `join` lays its operands end to end.
    """

    operation: Operation
    operands: tuple[int, ...] = ()


Expression: TypeAlias = tuple[Step, ...]
"""Its value is the last step's."""


class Tracer:
    def __init__(self, tags: Tags, on_sum: Callable[[Tracer, Array], int]) -> None:
        self._tags, self._on_sum = tags, on_sum
        self._steps: dict[Step, int] = {}
        self._seen: dict[bytes, int] = {}
        self._depth = 0
        self.elements: list[tuple[Array, int]] = []
        """For each input from global memory: the tag of each element's first byte, and its size."""
        self.scalars: list[tuple[Poly, Type]] = []

    def expression(self, tags: Array) -> Expression:
        """`tags` has a row of bytes for each element."""
        last = self.value(tags)
        return tuple(self._steps)[: last + 1]

    def add(self, op: str, type: Type, *operands: int, types: tuple[Type, ...] = (), **attrs: Any) -> int:
        return self._add(Step(Operation(op, type, types, tuple(attrs.items())), operands))

    def _add(self, step: Step) -> int:
        if len(self._steps) > _MOST_STEPS:
            raise unsupported(f"an element takes over {_MOST_STEPS} operations")
        return self._steps.setdefault(step, len(self._steps))

    def type_of(self, step: int) -> Type:
        return list(self._steps)[step].operation.type

    def value(self, tags: Array) -> int:
        self._tags.refuse_junk(tags)
        first, size = tags[0], tags.shape[1]
        follows = (first[1:] == first[:-1] + 1) & (kinds_of(first[1:]) != CONSTANT)
        follows |= (kinds_of(first[1:]) == CONSTANT) & (kinds_of(first[:-1]) == CONSTANT)
        parts = [self._run(run) for run in np.split(tags, np.flatnonzero(~follows) + 1, axis=1)]
        return parts[0] if len(parts) == 1 else self.add("join", integer(8 * size), *parts)

    def _run(self, tags: Array) -> int:
        """Neighbouring bytes of one value."""
        starts, size = tags[:, 0], tags.shape[1]
        kind, type = kinds_of(starts[0]), integer(8 * size)
        if kind == CONSTANT:
            require((tags == tags[0]).all(), Obligation.EPILOGUE, _UNLIKE)
            return self.add("constant", type, bits=int.from_bytes(bytes(tags[0].tolist()), "little"))
        is_alike = (kinds_of(starts) == kind).all() and (tags == starts[:, None] + np.arange(size)).all()
        require(is_alike, Obligation.EPILOGUE, _UNLIKE)
        if kind == GLOBAL:
            require(not np.ptp(numbers_of_frames(starts)), Obligation.EPILOGUE, _UNLIKE)
            if size not in (1, 2, 4, 8):
                raise unsupported(f"it uses {size} bytes of a number in memory")
            return self._once(tags, lambda: self._input("element", type, self.elements, (starts, size)))
        byte = starts & (1 << BYTE_BITS) - 1
        require(not np.ptp(byte), Obligation.EPILOGUE, _UNLIKE)
        wholes = starts - byte
        whole = self._once(wholes, lambda: self._node(wholes) if kind == NODE else self._on_sum(self, wholes))
        require(byte[0] + size <= self.type_of(whole).size, Obligation.EPILOGUE, _UNLIKE)
        return whole if size == self.type_of(whole).size else self.add("bytes", type, whole, start=int(byte[0]))

    def _once(self, tags: Array, make: Callable[[], int]) -> int:
        if (key := tags.tobytes()) not in self._seen:
            self._seen[key] = make()
        return self._seen[key]

    def _input(self, op: str, type: Type, inputs: list[Any], new: Any) -> int:
        inputs.append(new)
        return self.add(op, type, index=len(inputs) - 1)

    def _node(self, wholes: Array) -> int:
        numbers, which = np.unique(numbers_of(wholes), return_inverse=True)
        nodes = [self._tags.nodes[number] for number in numbers]
        operation, threads = nodes[0].operation, places_of(wholes)
        for node in nodes:
            if node.operation != operation:
                raise Refusal(Obligation.EPILOGUE, _UNLIKE, node.location)
        if nodes[0].number is not None:
            return self._scalar([node.number for node in nodes], operation.type, nodes[0].location)
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise Refusal(
                Obligation.FORM, f"an element takes a chain of over {_MOST_DEPTH} operations", nodes[0].location
            )
        operands = [
            self.value(np.stack([node.operands[index] for node in nodes])[which, threads])
            for index in range(len(operation.operand_types))
        ]
        self._depth -= 1
        return self._add(Step(operation, tuple(operands)))

    def _scalar(self, numbers: list[Any], type: Type, location: Any) -> int:
        number = numbers[0]
        if not all(each.is_uniform and each == number for each in numbers) or number.kinds & (
            OF_BLOCK | {"period", "region"}
        ):
            raise Refusal(Obligation.EPILOGUE, "an element depends on the thread or the block that made it", location)
        if (number, type) not in self.scalars:
            self.scalars.append((number, type))
        return self.add("scalar", type, index=self.scalars.index((number, type)))


class Converted(NamedTuple):
    """Elements that are each a function of one in global memory."""

    expression: Expression
    sources: Array
    size: int


def converted(tags: Tags, elements: Array) -> Converted:
    def on_sum(_: Tracer, __: Array) -> int:
        raise unsupported("a factor is itself a product")

    tracer = Tracer(tags, on_sum)
    try:
        expression = tracer.expression(elements)
    except Refusal as refusal:
        if refusal.obligation is not Obligation.EPILOGUE:
            raise
        raise Refusal(Obligation.FACTORS, "a fragment is not all from one matrix in global memory") from None
    if len(tracer.elements) != 1 or tracer.scalars:
        raise unsupported("a factor is not a function of one element in global memory")
    return Converted(expression, *tracer.elements[0])
