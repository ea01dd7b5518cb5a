"""Logic, shifts and bit fields. The IR's shifts clamp as PTX's do, so a field may hang over the end."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value, signed
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import BITS, INTEGERS, PRED, U32, WORDS, PtxType


@computes(f"and|or|xor pred|{BITS}")
def _logic(ptx: Instruction, type: PtxType) -> Value:
    return ptx.builder.op(ptx.opcode, *ptx.sources(type, type))


@computes(f"not pred|{BITS}")
def _complement(ptx: Instruction, type: PtxType) -> Value:
    return ptx.builder.invert(*ptx.sources(type))


@computes(f"cnot {BITS}")
def _is_zero(ptx: Instruction, type: PtxType) -> Value:
    return ptx.builder.resize(ptx.builder.compare("eq", ptx.sources(type)[0], 0), type.ir)


@computes("lop3 or|and? b32")
def _three_way_logic(ptx: Instruction, combine: str, type: PtxType) -> None:
    builder, operands = ptx.builder, ptx.operands(6 if combine else 5)
    inputs = [ptx.read(operand, type) for operand in operands[1:4]]
    result = _from_truth_table(builder, inputs, ptx.constant(operands[4]))
    if combine:
        ptx.write_pair(result, builder.op(combine, builder.compare("ne", result, 0), ptx.read(operands[5], PRED)))
    else:
        ptx.write(ptx.destination, result)


def _from_truth_table(builder: Builder, inputs: Sequence[Value], table: int) -> Value:
    """Shannon's expansion on the first input, which chooses between the halves of the table."""
    if not inputs:
        return Const(I32, -(table & 1))
    first, rest = inputs[0], inputs[1:]
    if_clear = _from_truth_table(builder, rest, table)
    if_set = _from_truth_table(builder, rest, table >> (1 << len(rest)))
    if if_set == if_clear:
        return if_set
    if signed(if_set) == -1:
        return builder.op("or", first, if_clear)
    return builder.op("xor", if_clear, builder.op("and", first, builder.op("xor", if_set, if_clear)))


@computes(f"shl {BITS}")
@computes(f"shr {BITS}|{INTEGERS}")
def _shift(ptx: Instruction, type: PtxType) -> Value:
    builder, (value, amount) = ptx.builder, ptx.sources(type, U32)
    if type.bits < 32:
        amount = builder.op("umin", amount, type.bits)
    op = "shl" if ptx.opcode == "shl" else "ashr" if type.is_signed else "lshr"
    return builder.op(op, value, builder.resize(amount, type.ir))


@computes("shf l|r clamp|wrap b32")
def _funnel_shift(ptx: Instruction, direction: str, mode: str, type: PtxType) -> Value:
    low, high, amount = ptx.sources(type, type, U32)
    if mode == "clamp":
        return ptx.library(f"nvvm_fsh{direction}_clamp_i32", high, low, amount)
    return ptx.builder.op(f"fsh{direction}", high, low, amount)


@computes("popc|clz b32|b64")
def _count(ptx: Instruction, type: PtxType) -> Value:
    op = "popcount" if ptx.opcode == "popc" else "clz"
    return ptx.builder.resize(ptx.builder.op(op, *ptx.sources(type)), I32)


@computes("brev b32|b64")
def _reverse(ptx: Instruction, type: PtxType) -> Value:
    return ptx.builder.op("bitreverse", *ptx.sources(type))


@computes(f"bfind shiftamt? {WORDS}")
def _find_leading(ptx: Instruction, as_shift: str, type: PtxType) -> Value:
    return ptx.library(f"nvvm_flo_{type.sign}_i{type.bits}", *ptx.sources(type), int(bool(as_shift)))


@computes("fns b32")
def _find_nth(ptx: Instruction, type: PtxType) -> Value:
    return ptx.library("nvvm_fns", *ptx.sources(type, type, type))


def _field_extent(builder: Builder, numbers: Sequence[Value], type: PtxType) -> list[Value]:
    """A position and a length count only their low byte."""
    return [builder.resize(builder.op("and", number, 0xFF), type.ir) for number in numbers]


def _low_ones(builder: Builder, count: Value) -> Value:
    return builder.invert(builder.op("shl", -1, count))


@computes(f"bfe {WORDS}")
def _extract_field(ptx: Instruction, type: PtxType) -> Value:
    builder, (value, *extent) = ptx.builder, ptx.sources(type, U32, U32)
    start, length = _field_extent(builder, extent, type)
    if not type.is_signed:
        return builder.op("and", builder.op("lshr", value, start), _low_ones(builder, length))
    spare = builder.op("sub", type.bits, builder.op("umin", length, type.bits))
    return builder.op("ashr", builder.op("shl", builder.op("ashr", value, start), spare), spare)


@computes("bfi b32|b64")
def _insert_field(ptx: Instruction, type: PtxType) -> Value:
    builder, (field, base, *extent) = ptx.builder, ptx.sources(type, type, U32, U32)
    start, length = _field_extent(builder, extent, type)
    mask = builder.op("shl", _low_ones(builder, length), start)
    kept = builder.op("and", base, builder.invert(mask))
    return builder.op("or", kept, builder.op("and", builder.op("shl", field, start), mask))


@computes("bmsk clamp|wrap b32")
def _mask(ptx: Instruction, mode: str, type: PtxType) -> Value:
    return ptx.library(f"nvvm_bmsk_{mode}", *ptx.sources(type, type))


@computes("szext clamp|wrap u32|s32")
def _extend(ptx: Instruction, mode: str, type: PtxType) -> Value:
    return ptx.library(f"nvvm_{'sext' if type.is_signed else 'zext'}_{mode}", *ptx.sources(type, U32))


@computes("prmt b32 f4e|b4e|rc8|ecl|ecr|rc16?")
def _permute_bytes(ptx: Instruction, type: PtxType, mode: str) -> Value:
    low, high, selector = ptx.sources(type, type, type)
    words = [low, high] if mode in ("", "f4e", "b4e") else [low]
    return ptx.library(f"nvvm_prmt_{mode}" if mode else "nvvm_prmt", *words, selector)
