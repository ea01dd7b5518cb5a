"""The video instructions (PTX manual, "Video Instructions").

Each picks bytes or half-words out of its sources, computes in more bits than it needs, and then saturates,
accumulates or merges. The scalar ones need 34 bits and use 64; the SIMD ones use 32.
"""

from __future__ import annotations

import re
from dataclasses import replace

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value
from heddle.ir.types import I32, I64, integer
from heddle.llvm.inline_ptx.families.comparisons import RELATIONS, integer_predicate
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Name, Operand
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import S32, U32, PtxType, clamp, split

_WORD = "u32|s32"
_RELATION = "|".join(RELATIONS)
_SECONDARY = "add|min|max?"
_PART = r"b[0-3]|h[01]"
_SIMD = "|".join(f"v{name}{count}" for name in ("add", "sub", "avrg", "absdiff", "min", "max") for count in "24")
_PART_BITS = {"b": 8, "h": 16, "": 32}


def _selector(ptx: Instruction, operand: Operand, pattern: str) -> tuple[Operand, str]:
    """Takes `a.b1` apart."""
    if not isinstance(operand, Name) or not operand.selector:
        return operand, ""
    if not re.fullmatch(pattern, operand.selector):
        raise ptx.fault("a selector does not suit the instruction")
    return replace(operand, selector=""), operand.selector


def _read_part(ptx: Instruction, operand: Operand, type: PtxType) -> Value:
    register, selector = _selector(ptx, operand, _PART)
    parts = split(ptx.builder, ptx.read(register, type), integer(_PART_BITS[selector[:1]]))
    return ptx.builder.resize(parts[int(selector[1:] or 0)], I64, type.is_signed)


def _combine(builder: Builder, operation: str, a: Value, b: Value) -> Value:
    if operation in RELATIONS:
        return builder.resize(builder.compare(integer_predicate(operation, is_signed=True), a, b), a.type)
    if operation == "absdiff":
        return builder.op("abs", builder.op("sub", a, b))
    if operation == "avrg":
        # Halves round away from zero.
        total = builder.op("add", a, b)
        bias = builder.resize(builder.compare("sge", total, 0), total.type)
        return builder.op("ashr", builder.op("add", total, bias), 1)
    return builder.op({"min": "smin", "max": "smax", "shr": "ashr"}.get(operation, operation), a, b)


def _merge(builder: Builder, word: Value, part: Value, index: int, bits: int) -> Value:
    mask = (1 << bits) - 1 << index * bits
    placed = builder.op("and", builder.op("shl", part, index * bits), mask)
    return builder.op("or", builder.op("and", word, ~mask), placed)


@computes(f"vadd|vsub|vabsdiff|vmin|vmax {_WORD} {_WORD} {_WORD} sat? {_SECONDARY}")
@computes(f"vshl|vshr {_WORD} {_WORD} u32 sat? {_SECONDARY} clamp|wrap")
def _scalar(
    ptx: Instruction, result: PtxType, left: PtxType, right: PtxType, sat: str, secondary: str, mode: str = ""
) -> None:
    builder, operands = ptx.builder, ptx.operands(3, 4)
    a, b = _read_part(ptx, operands[1], left), _read_part(ptx, operands[2], right)
    if mode:
        b = builder.op("umin", b, 32) if mode == "clamp" else builder.op("and", b, 31)
    value = _combine(builder, ptx.opcode[1:], a, b)
    if ptx.opcode == "vshl":
        value = builder.op("ashr", builder.op("shl", value, 64 - 34), 64 - 34)
    _finish_scalar(ptx, value, result, sat, secondary)


@computes(f"vset {_WORD} {_WORD} {_RELATION} {_SECONDARY}")
def _scalar_compare(ptx: Instruction, left: PtxType, right: PtxType, relation: str, secondary: str) -> None:
    operands = ptx.operands(3, 4)
    a, b = _read_part(ptx, operands[1], left), _read_part(ptx, operands[2], right)
    _finish_scalar(ptx, _combine(ptx.builder, relation, a, b), U32, "", secondary)


def _finish_scalar(ptx: Instruction, value: Value, type: PtxType, sat: str, secondary: str) -> None:
    builder, (target, selector) = ptx.builder, _selector(ptx, ptx.destination, _PART)
    if selector:
        # An H200 does not merge as the manual says.
        raise ptx.unsupported("into part of a register")
    operands = ptx.operands(4 if secondary else 3)
    if sat:
        value = clamp(builder, value, type)
    if secondary:
        value = _combine(builder, secondary, value, builder.resize(ptx.read(operands[3], type), I64, type.is_signed))
    ptx.write(target, builder.resize(value, I32))


def _negation(operand: Operand) -> tuple[Operand, bool]:
    if isinstance(operand, Name) and operand.prefix == "-":
        return replace(operand, prefix=""), True
    return operand, False


@computes(f"vmad {_WORD} {_WORD} {_WORD} po? sat? shr7|shr15?")
def _multiply_add(
    ptx: Instruction, _: PtxType, left: PtxType, right: PtxType, plus_one: str, sat: str, scale: str
) -> Value:
    builder = ptx.builder
    (a, minus_a), (b, minus_b), (c, minus_c) = map(_negation, ptx.operands(4)[1:])
    both_unsigned, minus_product = not (left.is_signed or right.is_signed), minus_a != minus_b
    is_signed = not both_unsigned or minus_product or minus_c
    product = builder.op("mul", _read_part(ptx, a, left), _read_part(ptx, b, right))
    if sat and both_unsigned and is_signed:
        # This saturates all the same, and leaves room for a sign.
        product = builder.op("umin", product, 1 << 62)
    if minus_product:
        product = builder.op("sub", 0, product)
    total = builder.op("sub" if minus_c else "add", product, builder.resize(ptx.read(c, U32), I64, is_signed))
    total = builder.op("add", total, int(bool(plus_one)))
    total = builder.op("ashr" if is_signed else "lshr", total, int(scale.removeprefix("shr") or 0))
    return builder.resize(clamp(builder, total, S32 if is_signed else U32, is_signed) if sat else total, I32)


@computes(f"{_SIMD} {_WORD} {_WORD} {_WORD} sat|add?")
def _simd(ptx: Instruction, result: PtxType, left: PtxType, right: PtxType, finish: str) -> None:
    _by_element(ptx, ptx.opcode[1:-1], result, (left, right), finish)


@computes(f"vset2|vset4 {_WORD} {_WORD} {_RELATION} add?")
def _simd_compare(ptx: Instruction, left: PtxType, right: PtxType, relation: str, finish: str) -> None:
    _by_element(ptx, relation, U32, (left, right), finish)


def _by_element(ptx: Instruction, operation: str, result: PtxType, types: tuple[PtxType, PtxType], finish: str) -> None:
    """A source's selector numbers the elements of both sources, and lists the highest result first."""
    builder, count, (destination, *sources, last) = ptx.builder, int(ptx.opcode[-1]), ptx.operands(4)
    bits, letter = 32 // count, "h" if count == 2 else "b"
    target, mask = _selector(ptx, destination, "h1?0?(?<!h)" if count == 2 else "b3?2?1?0?(?<!b)")
    selected = [_selector(ptx, source, f"{letter}[0-{2 * count - 1}]{{{count}}}") for source in sources]
    pool = [part for register, _ in selected for part in split(builder, ptx.read(register, U32), integer(bits))]
    word: Value = ptx.read(last, U32)
    for index in map(int, mask[1:]) if mask else range(count):
        a, b = (
            builder.resize(pool[int(selector[-1 - index]) if selector else side * count + index], I32, type.is_signed)
            for side, ((_, selector), type) in enumerate(zip(selected, types, strict=True))
        )
        value = _combine(builder, operation, a, b)
        if finish == "sat":
            value = clamp(builder, value, PtxType(result.kind, bits))
        word = builder.op("add", word, value) if finish == "add" else _merge(builder, word, value, index, bits)
    ptx.write(target, word)
