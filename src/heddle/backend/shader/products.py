"""`mma`, from the registers that the lanes publish. Each product of two factors is exact as a float.

Where a subgroup multiplies 8 x 8 floats, the factors move to its lane map, and it chooses the order of the sum, as a
tensor core does. Otherwise each lane sums its own elements in the order of the CPU's engines, and gets their bits.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.routines import Routines, by_feature
from heddle.backend.shader.warps import WHOLE_WARP, by_lane, publish, received
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Instr, Value
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import F16, F32, F64, I16, I32, I64
from heddle.layout.fragments import MMA, SIMDGROUP_MATRIX, Fragment, Mma, Place
from heddle.passes.matrix_terms import decode_register, factor_holders, order_of_k

_Holders = tuple[tuple[int, int], ...]
"""For each lane, the lane that has what it needs, and as which of its elements."""
_Fetch = Callable[[str, _Holders], Value]

_SIDE = SIMDGROUP_MATRIX.rows
_MINUS_ZEROS = Const(I64, 0x8000_0000_8000_0000)  # They leave even a sum of -0 as it is.


def multiply(builder: Builder, instr: Instr, routines: Routines) -> Sequence[Value]:
    mma = MMA[instr.attrs["form"]]
    factors = instr.args[: mma.a.registers + mma.b.registers]
    token = publish(builder, WHOLE_WARP, "mma", factors)
    addends = instr.args[len(factors) :]
    if mma.c.type != "s32":
        addends = [term for each in addends for term in decode_register(builder, mma.c, each)]

    def in_lanes() -> list[Value]:
        return _sums_in_lanes(builder, instr.attrs, _fetcher(builder, mma, token, factors), addends, routines)

    def in_subgroup() -> list[Value]:
        totals = _totals_in_subgroup(builder, mma, _fetcher(builder, mma, token, factors))
        return [_added(builder, instr.attrs, *pair) for pair in zip(totals, addends, strict=True)]

    if mma.a.type in ("f64", "b1") or mma.a.columns % _SIDE:
        sums: Sequence[Value] = in_lanes()
    else:
        sums = builder.either(builder.op("feature", bit=int(Feature.SIMD_MATRICES)), in_subgroup, in_lanes)
    if mma.d.type != "f16":
        return [builder.bitcast(each, type) for each, type in zip(sums, instr.type.members, strict=True)]
    halves = [builder.op("fptrunc", each, type=F16) for each in sums]
    return [packed_halves(builder, low, high) for low, high in zip(halves[::2], halves[1::2], strict=True)]


def packed_halves(builder: Builder, low: Value, high: Value) -> Value:
    low, high = (builder.resize(builder.bitcast(half, I16), I32) for half in (low, high))
    return builder.op("or", low, builder.op("shl", high, 16))


def _fetcher(builder: Builder, mma: Mma, token: Value, factors: Sequence[Value]) -> _Fetch:
    """A fetch gives the register with an element of "a" or "b", shifted so that the element comes first."""

    @cache
    def register(sources: tuple[int, ...], index: int) -> Value:
        return received(builder, token, by_lane(builder, sources), index, factors[index].type)

    @cache
    def fetch(name: str, holders: _Holders) -> Value:
        fragment, first = (mma.a, 0) if name == "a" else (mma.b, mma.a.registers)
        sources, positions = zip(*holders, strict=True)
        position, run = by_lane(builder, positions), fragment.elements_a_register
        index, *others = sorted({each // run for each in positions})
        word = register(sources, first + index)
        for index in others:
            is_there = builder.compare("eq", builder.op("udiv", position, run), index)
            word = builder.op("select", is_there, register(sources, first + index), word)
        start = builder.op("mul", builder.op("urem", position, run), fragment.bits)
        return builder.op("lshr", word, start, bounded=True) if word.type is I32 else word

    return fetch


def _added(builder: Builder, attrs: Mapping[str, Any], total: Value, addend: Value) -> Value:
    if addend.type is F32:
        return builder.op("fadd", total, addend)
    if total.type is F32:
        total = builder.op("fptosi", total, type=I32, bounded=True)
    return builder.op("sadd_sat" if "saturate" in attrs else "add", total, addend)


def _totals_in_subgroup(builder: Builder, mma: Mma, fetch: _Fetch) -> list[Value]:
    """The lane's elements of A B."""

    @cache
    def square(name: str, row: int, column: int) -> list[Value]:
        fragment = mma.a if name == "a" else mma.b
        words = (fetch(name, _holders_of_square(fragment, row, column, element)) for element in range(2))
        return [decode_register(builder, fragment, word)[0] for word in words]

    @cache
    def band(row: int) -> Value:
        pair: Value = _MINUS_ZEROS
        for k in range(0, mma.a.columns, _SIDE):
            pair = builder.op("subgroup_product", *square("a", row, k), *square("b", k, 0), pair)
        return pair

    def total(element: int) -> Value:
        places = [mma.d.place(lane, element) for lane in range(WARP_SIZE)]
        sources, halves = zip(*(SIMDGROUP_MATRIX.holders[Place(p.row % _SIDE, p.column)] for p in places), strict=True)
        word = builder.resize(builder.op("lshr", band(places[0].row // _SIDE * _SIDE), 32 * halves[0]), I32)
        return builder.bitcast(builder.op("subgroup_shuffle", word, by_lane(builder, sources)), F32)

    return [total(element) for element in range(mma.d.elements)]


@cache
def _holders_of_square(fragment: Fragment, row: int, column: int, element: int) -> _Holders:
    places = (SIMDGROUP_MATRIX.place(lane, element) for lane in range(WARP_SIZE))
    return tuple(fragment.holders[Place(row + place.row, column + place.column)] for place in places)


def _sums_in_lanes(
    builder: Builder, attrs: Mapping[str, Any], fetch: _Fetch, addends: Sequence[Value], routines: Routines
) -> list[Value]:
    form, routine = attrs["form"], ".".join(["dot", *map(str, attrs.values())])

    def dot(element: int, addend: Value) -> Value:
        steps = range(0, MMA[form].a.columns, _run(form))
        words = [fetch(name, _holders_of_step(form, name, element, k)) for name in "ab" for k in steps]
        return routines.call(builder, routine, addend.type, [addend, *words], partial(_dot, attrs), pure=True)

    return [dot(element, addend) for element, addend in enumerate(addends)]


@cache
def _holders_of_step(form: str, factor: str, element: int, k: int) -> _Holders:
    """Of that step's factor for that element of D."""
    return tuple(factor_holders(form, lane, element, k)["ab".index(factor)] for lane in range(WARP_SIZE))


def _run(form: str) -> int:
    """How many steps of the depth lie together in a register of both factors. Only Volta's may lie across it."""
    mma = MMA[form]
    return 1 if form.startswith("m8n8k4") else mma.a.elements_a_register


def _dot(attrs: Mapping[str, Any], builder: Builder, addend: Value, *words: Value) -> Value:
    """One element of D."""
    form = attrs["form"]
    mma, run = MMA[form], _run(form)

    def term(fragment: Fragment, first: int, k: int) -> Value:
        terms = decode_register(builder, fragment, words[first + k // run])
        return terms[k % run % len(terms)]

    pairs = [(term(mma.a, 0, k), term(mma.b, len(words) // 2, k)) for k in order_of_k(form)]
    total: Value | None
    if addend.type is F64:
        return reduce(lambda total, pair: builder.op("fma", *pair, total), pairs, addend)
    if operation := attrs.get("operation"):
        total = reduce(
            partial(builder.op, "add"), (builder.op("popcount", builder.op(operation, *pair)) for pair in pairs)
        )
    else:
        # The products are exact, so a device that cannot fuse need not.
        first = builder.op("fmul", *pairs[0])
        total = by_feature(
            builder,
            Feature.FUSED_32,
            lambda: reduce(lambda total, pair: builder.op("fma", *pair, total), pairs[1:], first),
            lambda: reduce(lambda total, pair: builder.op("fadd", builder.op("fmul", *pair), total), pairs[1:], first),
        )
    assert total
    return _added(builder, attrs, total, addend)
