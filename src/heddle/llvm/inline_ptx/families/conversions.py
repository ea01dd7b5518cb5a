"""`mov` and `cvt` (PTX manual, "Data Movement and Conversion Instructions")."""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import F16, F32, I8, I16, I32, I64
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.rounding import (
    ROUNDINGS,
    flush,
    from_integer,
    infinity_bits,
    is_nan,
    limit,
    narrow,
    round_off,
    widen,
)
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import BITS, FLOATS, INTEGERS, S32, TYPES, U32, PtxType, clamp, join, split

_WHOLE = f"u8|s8|{INTEGERS}"
_REAL = f"f16|bf16|{FLOATS}"
_TO_WHOLE = {"rni": "rint", "rzi": "ftrunc", "rmi": "floor", "rpi": "ceil"}
_WHOLE_ROUNDINGS = "|".join(_TO_WHOLE)
_SINGLE, _HALF = TYPES["f32"], TYPES["f16"]


@computes(f"mov pred|b128|{BITS}|{INTEGERS}|{FLOATS}|f16|f16x2")
def _move(ptx: Instruction, type: PtxType) -> None:
    """A vector on either side packs or unpacks."""
    targets, sources = map(ptx.elements, ptx.operands(2))

    def part(count: int) -> PtxType:
        if count > 1 and (count not in (2, 4) or type.bits < 8 * count):
            raise ptx.fault(f"{type.bits} bits do not divide into {count} registers")
        return type if count == 1 else PtxType("b", type.bits // count)

    whole = join(ptx.builder, [ptx.read(source, part(len(sources))) for source in sources])
    for target, value in zip(targets, split(ptx.builder, whole, part(len(targets)).ir), strict=True):
        ptx.write(target, value)


@computes(f"mov v2|v4 {BITS}|{INTEGERS}|{FLOATS}")
def _move_vector(ptx: Instruction, vector: str, type: PtxType) -> None:
    targets, sources = (ptx.vector(operand, vector) for operand in ptx.operands(2))
    for target, source in zip(targets, sources, strict=True):
        ptx.write(target, ptx.read(source, type))


def _source(ptx: Instruction, type: PtxType) -> Value:
    return ptx.read(ptx.operands(2)[1], type, relaxed=True)


def _real_source(ptx: Instruction, type: PtxType, ftz: str) -> Value:
    """In `cvt`, `.ftz` concerns f32 alone."""
    return widen(ptx.builder, _source(ptx, type), type, ftz if type == _SINGLE else "")


def _write_real(ptx: Instruction, real: Value, type: PtxType, mode: str, ftz: str, sat: str) -> None:
    result = narrow(ptx.builder, limit(ptx.builder, real, sat), type, mode)
    ptx.write(ptx.destination, flush(ptx.builder, result, type) if ftz and type == _SINGLE else result, type)


@computes(f"cvt {_WHOLE} {_WHOLE} sat?")
def _integer_to_integer(ptx: Instruction, to: PtxType, of: PtxType, sat: str) -> None:
    value = _source(ptx, of)
    if sat:
        value = clamp(ptx.builder, value, to, of.is_signed)
    ptx.write(ptx.destination, ptx.builder.resize(value, to.ir, of.is_signed), to)


@computes(f"cvt {_WHOLE_ROUNDINGS} {_WHOLE} {_REAL} ftz? sat?")
def _float_to_integer(ptx: Instruction, mode: str, to: PtxType, of: PtxType, ftz: str, _: str) -> None:
    builder, real = ptx.builder, _real_source(ptx, of, ftz)
    whole = real if mode == "rzi" else builder.op(_TO_WHOLE[mode], real)
    result = builder.op(f"fpto{to.sign}i", whole, type=I64 if to.bits == 64 else I32)
    result = builder.resize(clamp(builder, result, to, to.is_signed), to.ir)
    if of.bits == 64 and to.bits < 32:
        result = builder.op("select", is_nan(builder, real), 1 << to.bits - 1, result)
    ptx.write(ptx.destination, result, to)


@computes(f"cvt {ROUNDINGS} {_REAL} {_WHOLE} ftz? sat?")
def _integer_to_float(ptx: Instruction, mode: str, to: PtxType, of: PtxType, _: str, sat: str) -> None:
    _write_real(ptx, from_integer(ptx.builder, _source(ptx, of), of.is_signed, to, mode), to, mode, "", sat)


@computes(f"cvt {ROUNDINGS}|{_WHOLE_ROUNDINGS}? {_REAL} {_REAL} ftz? sat?")
def _float_to_float(ptx: Instruction, mode: str, to: PtxType, of: PtxType, ftz: str, sat: str) -> None:
    if to.bits < of.bits and mode not in ROUNDINGS.split("|"):
        raise ptx.fault("a conversion that loses precision needs `.rn`, `.rz`, `.rm` or `.rp`")
    real = _real_source(ptx, of, ftz)
    if mode in _TO_WHOLE:
        real, mode = ptx.builder.op(_TO_WHOLE[mode], real), "rn"
    _write_real(ptx, real, to, mode or "rn", ftz, sat)


def _keep_finite(builder: Builder, real: Value, greatest: Const) -> Value:
    too_big = builder.op("fcmp", builder.op("fabs", real), greatest, predicate="ogt")
    return builder.op("select", too_big, builder.op("copysign", greatest, real), real)


@computes("cvt rn|rz f16|bf16|f16x2|bf16x2 f32 relu? satfinite?")
def _to_halves(ptx: Instruction, mode: str, to: PtxType, of: PtxType, relu: str, finite: str) -> None:
    """The first source goes to the upper half."""
    builder, halves = ptx.builder, []
    greatest = Const(F32, 0x7F7F0000) if to.kind == "bf" else Const.of_float(F32, 65504)
    for real in reversed(ptx.sources(*[of] * to.count)):
        real = limit(builder, _keep_finite(builder, real, greatest) if finite else real, relu)
        halves.append(narrow(builder, real, to.element, mode))
    ptx.write(ptx.destination, join(builder, halves), to)


@computes("cvt rna|rn|rz tf32 f32 relu? satfinite?")
def _to_tf32(ptx: Instruction, mode: str, _: str, of: PtxType, relu: str, finite: str) -> Value:
    builder, (real,) = ptx.builder, ptx.sources(of)
    dropped = 13
    if mode == "rna":
        return _to_tf32_away(builder, builder.bitcast(limit(builder, real, relu), I32), finite)
    if finite:
        real = _keep_finite(builder, real, Const(F32, infinity_bits(of) - (1 << dropped)))
    bits = builder.bitcast(limit(builder, real, relu), I32)
    if mode == "rn":
        bits = round_off(builder, bits, dropped)
    return builder.op("and", builder.op("select", is_nan(builder, real), 0x7FFFFFFF, bits), -1 << dropped)


def _to_tf32_away(builder: Builder, bits: Value, finite: str) -> Value:
    """The card does this with integers, so a NaN keeps its sign and payload, and `satfinite` lowers it a step too."""
    exponent, step = 0x7F800000, 1 << 13

    def is_special(word: Value) -> Value:
        return builder.compare("eq", builder.op("and", word, exponent), exponent)

    bits = builder.op("and", builder.op("select", is_special(bits), bits, builder.op("add", bits, step // 2)), -step)
    return builder.op("select", is_special(bits), builder.op("sub", bits, step), bits) if finite else bits


# The 8-bit floats: digits of the fraction, bias of the exponent, greatest value
_QUARTERS = {"e4m3x2": (3, 7, 448), "e5m2x2": (2, 15, 57344)}
_QUARTER_NAN = 0x7F


@computes("cvt rn satfinite e4m3x2|e5m2x2 f32|f16x2 relu?")
def _to_quarters(ptx: Instruction, _mode: str, _finite: str, to: str, of: PtxType, relu: str) -> None:
    builder = ptx.builder
    if of == _SINGLE:
        reals = ptx.sources(of, of)[::-1]
    else:
        reals = [widen(builder, half, _HALF) for half in split(builder, ptx.sources(of)[0], I16)]
    quarters = [_round_to_quarter(builder, limit(builder, real, relu), *_QUARTERS[to]) for real in reals]
    ptx.write(ptx.destination, join(builder, quarters), U32)


def _round_to_quarter(builder: Builder, real: Value, digits: int, bias: int, greatest: int) -> Value:
    op, dropped = builder.op, 23 - digits
    magnitude = op("fabs", _keep_finite(builder, real, Const.of_float(F32, greatest)))
    rounded = op("lshr", round_off(builder, builder.bitcast(magnitude, I32), dropped), dropped)
    normal = op("sub", rounded, 127 - bias << digits)
    # Adding a number whose last place is the smallest subnormal leaves their count in the low bits.
    aligned = op("fadd", magnitude, Const.of_float(F32, 2.0 ** (1 - bias + dropped)))
    is_subnormal = op("fcmp", magnitude, Const.of_float(F32, 2.0 ** (1 - bias)), predicate="olt")
    code = op("select", is_subnormal, builder.bitcast(aligned, I32), normal)
    code = op("or", code, op("and", op("lshr", builder.bitcast(real, I32), 24), 0x80))
    return builder.resize(op("select", is_nan(builder, real), _QUARTER_NAN, code), I8)


@computes("cvt rn f16x2 e4m3x2|e5m2x2 relu?")
def _from_quarters(ptx: Instruction, _: str, to: PtxType, of: str, relu: str) -> Value:
    builder, op, halves = ptx.builder, ptx.builder.op, []
    digits, bias, _greatest = _QUARTERS[of]
    for quarter in split(builder, _source(ptx, TYPES["b16"]), I8):
        code = builder.resize(quarter, I16)
        magnitude = op("and", code, 0x7F)
        half = op("or", op("shl", magnitude, 10 - digits), op("shl", op("and", code, 0x80), 8))
        real = op("fpext", builder.bitcast(half, F16), type=F32)
        real = op("fmul", real, Const.of_float(F32, 2.0 ** (15 - bias)))
        real = op("select", builder.compare("eq", magnitude, _QUARTER_NAN), Const(F32, -1), real)
        halves.append(narrow(builder, limit(builder, real, relu), to.element))
    return join(builder, halves)


@computes("cvt pack sat u16|s16 s32")
@computes("cvt pack sat u8|s8|u4|s4|u2|s2 s32 b32")
def _pack(ptx: Instruction, _pack: str, _sat: str, to: PtxType | str, _of: PtxType, *rest: PtxType) -> Value:
    """Shifts two saturated fields into the third source."""
    builder, field = ptx.builder, PtxType(to[0], int(to[1])) if isinstance(to, str) else to
    a, b, *others = ptx.sources(S32, S32, *rest)
    packed = others[0] if others else Const(I32, 0)
    for value in (a, b):
        bits = builder.op("and", clamp(builder, value, field), (1 << field.bits) - 1)
        packed = builder.op("or", builder.op("shl", packed, field.bits), bits)
    return packed
