"""`mma`, `load_matrix` and `store_matrix`, exactly: the lanes publish their registers, and each takes what it needs.

Sums are made in the order of the CPU's engines, so that all devices without tensor cores give the same bits.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.launch import lane
from heddle.backend.shader.routines import Routines, by_feature
from heddle.backend.shader.warps import publish, received
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.ops import MATRIX_OPS, WARP_SIZE
from heddle.ir.types import F16, F32, F64, I16, I32
from heddle.layout.fragments import MMA, Fragment, Place, matrix_rows
from heddle.passes.matrix_terms import decode_register, factor_holders, order_of_k
from heddle.passes.pointers import Spaces

_WHOLE_WARP = Const(I32, -1)
_ROWS = 8


def lower_matrix_ops(function: Function, routines: Routines) -> None:
    ops = [instr for instr in function.instructions() if instr.op in MATRIX_OPS]
    if not ops:
        return
    spaces = Spaces(function)
    in_shared = {instr for instr in ops if instr.op != "mma" and spaces[instr.args[0]] == "shared"}
    results: dict[Value, Sequence[Value]] = {}

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "field" and instr.args[0] in results:
            return results[instr.args[0]][int(instr.attrs["index"])]
        if instr.op not in MATRIX_OPS:
            return None
        found = (
            _multiply(builder, instr, routines) if instr.op == "mma" else _move_rows(builder, instr, instr in in_shared)
        )
        results[instr] = found
        return found[0] if len(found) == 1 else instr

    rewrite(function, lower)


def _by_lane(builder: Builder, numbers: Sequence[int]) -> Value:
    """Each lane's own number. In every lane map, each bit of the lane adds its own amount."""
    masks: dict[int, int] = {}
    for bit in range(WARP_SIZE.bit_length() - 1):
        if step := numbers[1 << bit] - numbers[0]:
            shift = step.bit_length() - 1 - bit
            masks[shift] = masks.get(shift, 0) | 1 << bit
    terms = (
        builder.op("shl" if shift > 0 else "lshr", builder.op("and", lane(builder), mask), abs(shift))
        for shift, mask in masks.items()
    )
    return reduce(partial(builder.op, "add"), [*terms, Const(I32, numbers[0])])


@cache
def _row_places(transposed: bool, element: int) -> list[Place]:
    return [matrix_rows(1, transposed).place(each, element) for each in range(WARP_SIZE)]


@cache
def _holders(form: str, factor: str, element: int, k: int) -> tuple[list[int], list[int]]:
    """For each lane, which lane and which of its elements have that step's factor for that element of D."""
    found = [factor_holders(form, each, element, k)["ab".index(factor)] for each in range(WARP_SIZE)]
    return [source for source, _ in found], [position for _, position in found]


def _move_rows(builder: Builder, instr: Instr, is_shared: bool) -> Sequence[Value]:
    (pointer, *registers), transposed = instr.args, "transposed" in instr.attrs
    count = len(registers) or len(instr.type.members) or 1
    offered = builder.op("shared_offset", pointer) if is_shared else pointer
    token = publish(builder, _WHOLE_WARP, instr.op, [offered])

    def address(matrix: int, element: int) -> Value:
        places = _row_places(transposed, element)
        owner = _by_lane(builder, [_ROWS * matrix + place.row for place in places])
        column = _by_lane(builder, [place.column for place in places])
        row = received(builder, token, owner, 0, offered.type)
        return builder.offset(builder.op("shared_pointer", row) if is_shared else row, column, I16.size)

    if not registers and transposed:
        return [_packed(builder, *(builder.load(I16, address(m, half)) for half in range(2))) for m in range(count)]
    if not registers:
        return [builder.load(I32, address(matrix, 0)) for matrix in range(count)]
    for matrix, register in enumerate(registers):
        for half in range(1 + transposed):
            part = builder.resize(builder.op("lshr", register, 16 * half), I16 if transposed else I32)
            builder.store(address(matrix, half), part)
    builder.op("sync_warp", _WHOLE_WARP)
    return []


def _packed(builder: Builder, low: Value, high: Value) -> Value:
    low, high = (builder.resize(builder.bitcast(half, I16), I32) for half in (low, high))
    return builder.op("or", low, builder.op("shl", high, 16))


def _multiply(builder: Builder, instr: Instr, routines: Routines) -> Sequence[Value]:
    form = instr.attrs["form"]
    mma, factors = MMA[form], MMA[form].a.registers + MMA[form].b.registers
    token = publish(builder, _WHOLE_WARP, "mma", instr.args[:factors])
    taken: dict[tuple[Value, int], Value] = {}

    def register(source: Value, index: int) -> Value:
        if (source, index) not in taken:
            taken[source, index] = received(builder, token, source, index, instr.args[index].type)
        return taken[source, index]

    def factor(name: str, element: int, k: int) -> Value:
        """The register with that factor, shifted so that it comes first."""
        fragment, first = (mma.a, 0) if name == "a" else (mma.b, mma.a.registers)
        sources, positions = _holders(form, name, element, k)
        source, position, run = _by_lane(builder, sources), _by_lane(builder, positions), fragment.elements_a_register
        index, *others = sorted({each // run for each in positions})
        word = register(source, first + index)
        for index in others:
            is_there = builder.compare("eq", builder.op("udiv", position, run), index)
            word = builder.op("select", is_there, register(source, first + index), word)
        start = builder.op("mul", builder.op("urem", position, run), fragment.bits)
        return builder.op("lshr", word, start, bounded=True) if word.type is I32 else word

    addends = instr.args[factors:]
    if mma.c.type != "s32":
        addends = [term for each in addends for term in decode_register(builder, mma.c, each)]
    sums = []
    for element, addend in enumerate(addends):
        words = [factor(name, element, k) for name in "ab" for k in range(0, mma.a.columns, _run(form))]
        name = ".".join(["dot", *map(str, instr.attrs.values())])
        body = partial(_dot, instr.attrs)
        sums.append(routines.call(builder, name, addend.type, [addend, *words], body, pure=True))
    if mma.d.type != "f16":
        return [builder.bitcast(each, type) for each, type in zip(sums, instr.type.members, strict=True)]
    halves = [builder.op("fptrunc", each, type=F16) for each in sums]
    return [_packed(builder, low, high) for low, high in zip(halves[::2], halves[1::2], strict=True)]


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
    if addend.type is F32:
        return builder.op("fadd", total, addend)
    if total.type is F32:
        total = builder.op("fptosi", total, type=I32, bounded=True)
    return builder.op("sadd_sat" if "saturate" in attrs else "add", total, addend)
