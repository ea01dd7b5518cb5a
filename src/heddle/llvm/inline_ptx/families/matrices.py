"""The warp's matrix instructions: `mma`, `ldmatrix`, `stmatrix` and `movmatrix`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value
from heddle.ir.types import I32, results
from heddle.layout.fragments import MMA, Fragment
from heddle.llvm.call_site import unpack
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Operand
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import TYPES, U32, PtxType

SUMS = "f16|f32|f64|s32"
FACTORS = "f16|bf16|tf32|e4m3|e5m2|f64|s8|u8|s4|u4|b1"
MODES = "satfinite? xor|and? popc? rn?"

_SHAPES = "|".join(sorted({form.partition(".")[0] for form in MMA}))
_ROWS = "sync aligned m8n8 x1|x2|x4 trans? shared|shared::cta? b16"
_SPELLINGS = {type: name for name, type in TYPES.items()}


def spelling(type: PtxType | str) -> str:
    return type if isinstance(type, str) else _SPELLINGS[type]


def register_type(fragment: Fragment) -> PtxType:
    return TYPES[fragment.type] if fragment.type in ("f32", "f64") else U32


def registers(ptx: Instruction, operand: Operand, count: int) -> Sequence[Operand]:
    return ptx.vector(operand, f"v{count}")


def read_fragment(ptx: Instruction, operand: Operand, fragment: Fragment, count: int = 0) -> list[Value]:
    """`count` is the number of registers in the operand, if that is more than the fragment needs."""
    given = registers(ptx, operand, count or fragment.registers)
    return [ptx.read(register, register_type(fragment)) for register in given[: fragment.registers]]


def mma_attributes(ptx: Instruction, form: str, saturate: str, operation: str, counts_bits: str) -> dict[str, Any]:
    mma = MMA.get(form)
    if mma is None or (saturate and mma.d.type != "s32") or {bool(operation), bool(counts_bits)} != {mma.a.bits == 1}:
        raise ptx.unsupported()
    return {"form": form} | ({"saturate": True} if saturate else {}) | ({"operation": operation} if operation else {})


def multiply(builder: Builder, operands: Sequence[Value], attrs: dict[str, Any]) -> list[Value]:
    d = MMA[attrs["form"]].d
    return unpack(builder, builder.op("mma", *operands, type=results((register_type(d).ir,) * d.registers), **attrs))


def load_matrices(builder: Builder, row: Value, count: int, transposed: bool) -> list[Value]:
    attrs: dict[str, Any] = {"transposed": True} if transposed else {}
    return unpack(builder, builder.op("load_matrix", row, type=results((I32,) * count), **attrs))


def store_matrices(builder: Builder, row: Value, values: Sequence[Value], transposed: bool) -> None:
    attrs: dict[str, Any] = {"transposed": True} if transposed else {}
    builder.op("store_matrix", row, *values, **attrs)


@performs(f"mma sync aligned {MODES} {_SHAPES} row|col row|col {SUMS} {FACTORS} {FACTORS} {SUMS}")
def _multiply(
    ptx: Instruction, _sync: str, _aligned: str, saturate: str, operation: str, popc: str, _: str, *form: PtxType | str
) -> None:
    attrs = mma_attributes(ptx, ".".join(map(spelling, form)), saturate, operation, popc)
    mma, (d, *sources) = MMA[attrs["form"]], ptx.operands(4)
    pairs = zip(sources, (mma.a, mma.b, mma.c), strict=True)
    sums = multiply(ptx.builder, [value for pair in pairs for value in read_fragment(ptx, *pair)], attrs)
    for register, value in zip(registers(ptx, d, len(sums)), sums, strict=True):
        ptx.write(register, value)


@performs(f"ldmatrix {_ROWS}")
def _load(ptx: Instruction, _s: str, _a: str, _m: str, count: str, transposed: str, space: str, _: PtxType) -> None:
    destination, address = ptx.operands(2)
    targets = ptx.vector(destination, count)
    values = load_matrices(ptx.builder, ptx.address(address, space), len(targets), bool(transposed))
    for register, value in zip(targets, values, strict=True):
        ptx.write(register, value)


@performs(f"stmatrix {_ROWS}")
def _store(ptx: Instruction, _s: str, _a: str, _m: str, count: str, transposed: str, space: str, _: PtxType) -> None:
    address, sources = ptx.operands(2)
    values = [ptx.read(register, U32) for register in ptx.vector(sources, count)]
    store_matrices(ptx.builder, ptx.address(address, space), values, bool(transposed))


@performs("movmatrix sync aligned m8n8 trans b16")
def _transpose(ptx: Instruction, *_: PtxType | str) -> Value:
    """Lane `4 * row + pair` gets column `row` of the rows `2 * pair` and `2 * pair + 1`."""
    builder, (source,) = ptx.builder, ptx.sources(U32)
    lane = builder.special("laneid")
    first = builder.op("or", builder.op("shl", builder.op("and", lane, 3), 3), builder.op("lshr", lane, 3))
    upper, lower = (builder.op("shuffle", -1, source, builder.op("add", first, n), 31, mode="idx") for n in (0, 4))
    shift = builder.op("shl", builder.op("and", lane, 4), 2)
    low = builder.op("and", builder.op("lshr", upper, shift), 0xFFFF)
    return builder.op("or", low, builder.op("shl", builder.op("lshr", lower, shift), 16))
