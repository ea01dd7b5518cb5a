"""Integer arithmetic, plain and with the carry flag (PTX manual, "Integer Arithmetic Instructions")."""

from __future__ import annotations

from heddle.ir.nodes import FALSE, TRUE, Value
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import INTEGERS, S32, SIGNED, U32, WORDS, PtxType, join, split


def _by_element(ptx: Instruction, op: str, type: PtxType) -> list[Value]:
    a, b = (split(ptx.builder, source, type.element.ir) for source in ptx.sources(type, type))
    return [ptx.builder.op(op, *pair) for pair in zip(a, b, strict=True)]


@computes(f"add|sub {INTEGERS}")
@computes("add u16x2|s16x2")
def _add(ptx: Instruction, type: PtxType) -> Value:
    return join(ptx.builder, _by_element(ptx, ptx.opcode, type))


@computes("add|sub sat s32")
def _add_saturating(ptx: Instruction, _: str, type: PtxType) -> Value:
    return ptx.builder.op(f"s{ptx.opcode}_sat", *ptx.sources(type, type))


@computes(f"min|max {INTEGERS}|u16x2|s16x2")
@computes("min|max s32|s16x2 relu")
def _extreme(ptx: Instruction, type: PtxType, relu: str = "") -> Value:
    parts = _by_element(ptx, type.sign + ptx.opcode, type)
    return join(ptx.builder, [ptx.builder.op("smax", part, 0) if relu else part for part in parts])


@computes(f"div|rem {INTEGERS}")
def _divide(ptx: Instruction, type: PtxType) -> Value:
    return ptx.builder.op(type.sign + ptx.opcode, *ptx.sources(type, type))


@computes(f"abs|neg {SIGNED}")
def _change_sign(ptx: Instruction, type: PtxType) -> Value:
    (a,) = ptx.sources(type)
    return ptx.builder.op("abs", a) if ptx.opcode == "abs" else ptx.builder.op("sub", 0, a)


@computes(f"sad {INTEGERS}")
def _sum_of_difference(ptx: Instruction, type: PtxType) -> Value:
    op, (a, b, c) = ptx.builder.op, ptx.sources(type, type, type)
    return op("add", op("sub", op(type.sign + "max", a, b), op(type.sign + "min", a, b)), c)


def _product(ptx: Instruction, a: Value, b: Value, half: str, type: PtxType) -> Value:
    builder = ptx.builder
    if half == "lo":
        return builder.op("mul", a, b)
    if type.bits == 64:
        return ptx.library("nvvm_mulhi_ll" if type.is_signed else "nvvm_mulhi_ull", a, b)
    wide = builder.op("mul", *(builder.resize(x, type.doubled.ir, type.is_signed) for x in (a, b)))
    return wide if half == "wide" else builder.resize(builder.op("lshr", wide, type.bits), type.ir)


def _product_of_24_bits(ptx: Instruction, a: Value, b: Value, half: str, type: PtxType) -> Value:
    builder, shift_down = ptx.builder, "ashr" if type.is_signed else "lshr"
    a, b = (builder.op(shift_down, builder.op("shl", x, 8), 8) for x in (a, b))
    if half == "lo":
        return builder.op("mul", a, b)
    return builder.resize(builder.op("lshr", _product(ptx, a, b, "wide", type), 16), I32)


@computes(f"mul|mad lo|hi {INTEGERS}")
@computes("mul|mad wide u16|u32|s16|s32")
@computes("mul24|mad24 lo|hi u32|s32")
@computes("mad|mad24 hi s32 sat")
def _multiply(ptx: Instruction, half: str, type: PtxType, sat: str = "") -> Value:
    addend = [type.doubled if half == "wide" else type] if ptx.opcode.startswith("mad") else []
    a, b, *c = ptx.sources(type, type, *addend)
    product = (_product_of_24_bits if ptx.opcode.endswith("24") else _product)(ptx, a, b, half, type)
    return ptx.builder.op("sadd_sat" if sat else "add", product, *c) if c else product


@computes("dp4a u32|s32 u32|s32")
@computes("dp2a u32|s32 u32|s32 lo|hi")
def _dot_product(ptx: Instruction, left: PtxType, right: PtxType, half: str = "") -> Value:
    a, b, c = ptx.sources(U32, U32, S32)
    which = [int(half == "hi")] if half else []
    return ptx.library(f"nvvm_i{ptx.opcode}_{left.sign}_{right.sign}", a, b, *which, c)


def _add_with_carry(ptx: Instruction, a: Value, b: Value, carry: Value, sets_carry: str) -> Value:
    builder = ptx.builder
    partial = builder.op("add", a, b)
    total = builder.op("add", partial, builder.resize(carry, a.type))
    if sets_carry:
        wrapped = builder.compare("ult", partial, a)
        if carry != FALSE:
            wrapped = builder.op("or", wrapped, builder.compare("ult", total, partial))
        ptx.write_carry(wrapped)
    return total


@computes(f"add|sub cc {WORDS}")
@computes(f"addc|subc cc? {WORDS}")
def _extended_add(ptx: Instruction, sets_carry: str, type: PtxType) -> Value:
    """The card subtracts as a + ~b + carry, so the flag then means that nothing was borrowed."""
    a, b = ptx.sources(type, type)
    subtracts = ptx.opcode.startswith("sub")
    carry = ptx.read_carry() if ptx.opcode.endswith("c") else TRUE if subtracts else FALSE
    return _add_with_carry(ptx, a, ptx.builder.invert(b) if subtracts else b, carry, sets_carry)


@computes(f"mad lo|hi cc {WORDS}")
@computes(f"madc lo|hi cc? {WORDS}")
def _extended_multiply_add(ptx: Instruction, half: str, sets_carry: str, type: PtxType) -> Value:
    a, b, c = ptx.sources(type, type, type)
    carry = ptx.read_carry() if ptx.opcode == "madc" else FALSE
    return _add_with_carry(ptx, _product(ptx, a, b, half, type), c, carry, sets_carry)
