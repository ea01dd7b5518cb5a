"""Floating-point arithmetic in every format (PTX manual, "Floating-Point" and "Half Precision" instructions).

Halves are computed as f32 and rounded once more. That is exact for a sum or a product, since f32 has more
than twice their digits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.registers import function_registers
from heddle.llvm.inline_ptx.rounding import ROUNDINGS, flush, half_multiply_add, limit, narrow, widen
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import FLOATS, HALVES, PtxType, join, split

_APPROXIMATIONS = {
    "sin": "nvvm_sin_approx_f",
    "cos": "nvvm_cos_approx_f",
    "lg2": "nvvm_lg2_approx_f",
    "ex2": "nvvm_ex2_approx_f32",
    "rsqrt": "nvvm_rsqrt_approx_f",
    "div": "nvvm_div_approx_f",
    "tanh": "tanhf",
}


def by_element(
    builder: Builder,
    compute: Callable[..., Value],
    sources: Sequence[Value],
    type: PtxType,
    ftz: str = "",
    bound: str = "",
) -> Value:
    """Applies `compute`, which takes and gives f32 or f64, to each element. `bound` is `sat` or `relu`."""
    element, results = type.element, []
    for column in zip(*(split(builder, source, element.ir) for source in sources), strict=True):
        real = compute(*(widen(builder, value, element, ftz) for value in column))
        result = narrow(builder, limit(builder, real, bound), element)
        results.append(flush(builder, result, element) if ftz else result)
    return join(builder, results)


def _apply(
    ptx: Instruction, compute: Callable[..., Value], arity: int, type: PtxType, ftz: str = "", bound: str = ""
) -> Value:
    return by_element(ptx.builder, compute, ptx.sources(*[type] * arity), type, ftz, bound)


def _suffix(type: PtxType) -> str:
    return "d" if type.element_bits == 64 else "f"


def _rounded(ptx: Instruction, name: str, mode: str, type: PtxType) -> Callable[..., Value]:
    """`name` is PTX's. Only with no rounding mode may a product and a sum be fused."""
    builder = ptx.builder
    if mode in ("", "rn"):
        if name == "rcp":
            return lambda a: builder.op("fdiv", Const.of_float(a.type, 1), a)
        op = name if name in ("fma", "sqrt") else f"f{name}"
        return partial(builder.op, op) if mode else partial(builder.op, op, contract=True)
    if name == "sub":
        return lambda a, b: _rounded(ptx, "add", mode, type)(a, builder.op("fneg", b))
    return partial(ptx.library, f"nvvm_{name}_{mode}_{_suffix(type)}")


@computes(f"add|sub|mul {ROUNDINGS}? f32|f32x2 ftz? sat?")
@computes(f"add|sub|mul {ROUNDINGS}? f64")
@computes(f"div {ROUNDINGS} f32 ftz?")
@computes(f"div {ROUNDINGS} f64")
def _binary(ptx: Instruction, mode: str, type: PtxType, ftz: str = "", sat: str = "") -> Value:
    return _apply(ptx, _rounded(ptx, ptx.opcode, mode, type), 2, type, ftz, sat)


@computes(f"rcp|sqrt {ROUNDINGS}|approx {FLOATS} ftz?")
def _unary(ptx: Instruction, mode: str, type: PtxType, ftz: str) -> Value:
    return _apply(ptx, _rounded(ptx, ptx.opcode, "rn" if mode == "approx" else mode, type), 1, type, ftz)


@computes("div full f32 ftz?")
def _full_range_divide(ptx: Instruction, _: str, type: PtxType, ftz: str) -> Value:
    return _apply(ptx, partial(ptx.builder.op, "fdiv", approximate=True), 2, type, ftz)


@computes(f"fma|mad {ROUNDINGS} f32|f32x2 ftz? sat?")
@computes(f"fma|mad {ROUNDINGS} f64")
def _multiply_add(ptx: Instruction, mode: str, type: PtxType, ftz: str = "", sat: str = "") -> Value:
    return _apply(ptx, _rounded(ptx, "fma", mode, type), 3, type, ftz, sat)


@computes(f"fma rn {HALVES} ftz? sat|relu?")
def _half_multiply_add(ptx: Instruction, _: str, type: PtxType, ftz: str, bound: str) -> Value:
    return _apply(ptx, partial(half_multiply_add, ptx.builder), 3, type, ftz, bound)


@computes("add|sub|mul rn? f16|f16x2 ftz? sat?")
@computes("add|sub|mul rn? bf16|bf16x2")
def _half_binary(ptx: Instruction, mode: str, type: PtxType, ftz: str = "", sat: str = "") -> Value:
    """As on the card, a sum fuses with a product if neither names a rounding mode."""
    builder, element, results = ptx.builder, type.element, []
    products, may_fuse = function_registers(builder).products, not mode and not ftz

    def negated(real: Value) -> Value:
        return builder.op("fneg", real) if ptx.opcode == "sub" else real

    def fused_left(x: Value, y: Value, z: Value) -> Value:
        return half_multiply_add(builder, x, y, negated(z))

    def fused_right(x: Value, y: Value, z: Value) -> Value:
        return half_multiply_add(builder, negated(x), y, z)

    for a, b in zip(*(split(builder, source, element.ir) for source in ptx.sources(type, type)), strict=True):
        compute: Callable[..., Value] = partial(builder.op, f"f{ptx.opcode}")
        operands = [a, b]
        if may_fuse and ptx.opcode != "mul":
            if factors := products.get((a, element)):
                compute, operands = fused_left, [*factors, b]
            elif factors := products.get((b, element)):
                compute, operands = fused_right, [*factors, a]
        results.append(by_element(builder, compute, operands, element, ftz, sat))
        if ptx.opcode == "mul":
            # Equal products are one value, so if any of them must be rounded, none is fused.
            key = results[-1], element
            products[key] = products.get(key, operands) if may_fuse and not sat else []
    return join(builder, results)


@computes(f"abs|neg {FLOATS}|{HALVES} ftz?")
def _change_sign(ptx: Instruction, type: PtxType, ftz: str) -> Value:
    return _apply(ptx, partial(ptx.builder.op, f"f{ptx.opcode}"), 1, type, ftz)


@computes(f"copysign {FLOATS}")
def _copy_sign(ptx: Instruction, type: PtxType) -> Value:
    sign, magnitude = ptx.sources(type, type)
    return ptx.builder.op("copysign", magnitude, sign)


@computes("min|max f64")
@computes(f"min|max f32|{HALVES} ftz? NaN?")
@computes(f"min|max f32|{HALVES} ftz? NaN? xorsign abs")
def _extreme(ptx: Instruction, type: PtxType, ftz: str = "", *variant: str) -> Value:
    name = "_".join(filter(None, ["nvvm", f"f{ptx.opcode}", *variant, _suffix(type)])).lower()
    return _apply(ptx, partial(ptx.library, name), 2, type, ftz)


@computes("sin|cos|lg2|rsqrt|div approx f32 ftz?")
@computes(f"ex2 approx f32|{HALVES} ftz?")
@computes(f"tanh approx f32|{HALVES}")
@computes("rsqrt approx f64 ftz?")
def _approximate(ptx: Instruction, _: str, type: PtxType, ftz: str = "") -> Value:
    name = "nvvm_rsqrt_approx_d" if type.bits == 64 else _APPROXIMATIONS[ptx.opcode]
    return _apply(ptx, partial(ptx.library, name), 2 if ptx.opcode == "div" else 1, type, ftz)
