"""`mma` as multiply-adds on whole registers.

The sums stay in the lanes where the instruction has them. Each factor is first unpacked into a buffer, in an order
that makes a step of `k` cost one broadcast load of B, or one permute within 16 bytes of A, for every few
multiply-adds. Those are a function of their own, since a kernel may hold hundreds of `mma`.

Products of the small types are exact in float32, and so are the sums of one instruction's integer products. Floats
are summed from zero in a fixed order, and then added to C. Doubles are a chain from C, as on the card.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

from heddle.ir.builder import Builder
from heddle.ir.nodes import Function, Module, Param, Value
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import F16, F32, F64, I32, PTR, Type
from heddle.layout.fragments import MMA, Fragment
from heddle.passes.matrix_terms import decode_register, elements_a_term, factor_holders, order_of_k
from heddle.passes.totality import make_total

Factor = Literal["a", "b"]
FACTORS: tuple[Factor, ...] = ("a", "b")

SUM_BYTES = 1024
"""Holds the C or the D of any form."""

_SUMS_IN_FLIGHT = 8
"""Vector registers of sums: enough to hide the latency of two multiply-add units, and few enough for AVX2."""


class Product:
    """One form of `mma`."""

    def __init__(self, attrs: Mapping[str, Any]) -> None:
        self.attrs = attrs
        self.form: str = attrs["form"]
        self.mma = MMA[self.form]
        self.term = {"f64": F64, "b1": I32}.get(self.mma.a.type, F32)
        """What the factors are unpacked to. A word of single bits stays whole."""

    def operands(self, registers: Sequence[Value]) -> tuple[Sequence[Value], Sequence[Value], Sequence[Value]]:
        """The registers of A, B and C."""
        a, b = self.mma.a.registers, self.mma.b.registers
        return registers[:a], registers[a : a + b], registers[a + b :]

    def factor_bytes(self, factor: Factor) -> int:
        fragment: Fragment = getattr(self.mma, factor)
        return fragment.elements // elements_a_term(fragment) * WARP_SIZE * self.term.size

    def unpack(self, builder: Builder, factor: Factor, registers: Sequence[Value], buffer: Value) -> None:
        if factor == "b":
            registers = [builder.permute(register, _order_of_b(self.form)) for register in registers]
        terms = [
            term for register in registers for term in decode_register(builder, getattr(self.mma, factor), register)
        ]
        store_registers(builder, buffer, terms)

    def function(self, module: Module, vector_bytes: int) -> Function:
        """Takes a buffer with C's registers, which it replaces by D's, and the buffers of the factors."""
        variant = "".join(f".{value}" for value in self.attrs.values())
        lanes = min(WARP_SIZE, _SUMS_IN_FLIGHT * vector_bytes // self.term.size // self.mma.d.elements)
        name = f"heddle.mma{variant}.{lanes}"
        if name not in module.functions:
            function = module.functions[name] = Function(name, [Param(PTR) for _ in range(3)], library=True)
            builder = Builder(function)
            for first in range(0, WARP_SIZE, lanes):
                self._accumulate(builder, range(first, first + lanes), *function.params)
            builder.end("return")
            make_total(function)
        return module.functions[name]

    def _accumulate(self, builder: Builder, lanes: range, sums: Value, a: Value, b: Value) -> None:
        mma, word = self.mma, (F64 if self.term is F64 else I32).vector(len(lanes))

        def register(index: int) -> Value:
            return builder.offset(sums, index * WARP_SIZE + lanes.start, word.scalar.size)

        def addends() -> list[Value]:
            registers = [builder.load(word, register(index)) for index in range(mma.c.registers)]
            if mma.c.type == "s32":
                return registers
            return [term for value in registers for term in decode_register(builder, mma.c, value)]

        totals: list[Value | None] = [*addends()] if self.term is F64 else [None] * mma.d.elements
        for k in order_of_k(self.form):
            loaded: dict[tuple[Value, Type], Value] = {}
            for element, total in enumerate(totals):
                from_a, from_b = zip(*(_sources(self.form, lane, element, k) for lane in lanes), strict=True)
                left, right = self._fetch(builder, a, from_a, loaded), self._fetch(builder, b, from_b, loaded)
                totals[element] = self._add_product(builder, left, right, total)
        results = [total for total in totals if total]
        if self.term is not F64:
            results = [self._add(builder, *pair) for pair in zip(results, addends(), strict=True)]
        for index, value in enumerate(_pack_halves(builder, results) if mma.d.type == "f16" else results):
            builder.store(register(index), value)

    def _fetch(
        self, builder: Builder, buffer: Value, positions: Sequence[int], loaded: dict[tuple[Value, Type], Value]
    ) -> Value:
        """Loads the smallest aligned window that has all the positions."""
        size = 1 << (min(positions) ^ max(positions)).bit_length()
        start = positions[0] - positions[0] % size
        key = builder.offset(buffer, start, self.term.size), self.term.vector(size)
        if key not in loaded:
            loaded[key] = builder.load(key[1], key[0])
        return builder.permute(loaded[key], [position - start for position in positions])

    def _add_product(self, builder: Builder, left: Value, right: Value, total: Value | None) -> Value:
        if operation := self.attrs.get("operation"):
            count = builder.op("popcount", builder.op(operation, left, right))
            return builder.op("add", total, count) if total else count
        return builder.op("fma", left, right, total) if total else builder.op("fmul", left, right)

    def _add(self, builder: Builder, total: Value, addend: Value) -> Value:
        if addend.type.is_float:
            return builder.op("fadd", total, addend)
        if total.type.is_float:
            total = builder.op("fptosi", total, type=addend.type, bounded=True)
        return builder.op("sadd_sat" if "saturate" in self.attrs else "add", total, addend)


def store_registers(builder: Builder, buffer: Value, registers: Sequence[Value]) -> None:
    for index, register in enumerate(registers):
        builder.store(builder.offset(buffer, index, register.type.size), register)


def load_registers(builder: Builder, buffer: Value, types: Sequence[Type]) -> list[Value]:
    vectors = [type.vector(WARP_SIZE) for type in types]
    return [builder.load(type, builder.offset(buffer, index, type.size)) for index, type in enumerate(vectors)]


@cache
def _order_of_b(form: str) -> list[int]:
    """B's lanes, as they are first needed. What a step needs for one element of D is then consecutive."""
    steps = ((k, element) for k in order_of_k(form) for element in range(MMA[form].d.elements))
    return list(dict.fromkeys(factor_holders(form, lane, e, k)[1][0] for k, e in steps for lane in range(WARP_SIZE)))


def _sources(form: str, lane: int, element: int, k: int) -> tuple[int, int]:
    """Where those two factors lie in their buffers."""
    (a_lane, a_element), (b_lane, b_element) = factor_holders(form, lane, element, k)
    step = elements_a_term(MMA[form].a)
    return a_element // step * WARP_SIZE + a_lane, b_element // step * WARP_SIZE + _order_of_b(form).index(b_lane)


def _pack_halves(builder: Builder, floats: Sequence[Value]) -> list[Value]:
    lanes = floats[0].type.lanes
    halves = [builder.op("fptrunc", value, type=F16.vector(lanes)) for value in floats]
    interleaved = [lane + lanes * half for lane in range(lanes) for half in range(2)]
    return [builder.permute(low, interleaved, high) for low, high in zip(halves[::2], halves[1::2], strict=True)]
