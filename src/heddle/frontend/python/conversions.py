"""The type in which numbers meet, and conversions between types."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from heddle.frontend.python.context import Context
from heddle.frontend.python.values import NONE, Group, Number, Static, Value, View, describe, is_number, llvm_type
from heddle.language import arithmetic
from heddle.language.annotations import Declared, OrNone
from heddle.language.marks import Level
from heddle.language.scalars import BF16, BOOL, E4M3, E5M2, F16, F32, F64, I32, I64, U8, U32, U64, Scalar
from heddle.language.types import Plain, SliceType, StructType

_FLOAT8 = {E4M3: (3, 7, 0x7E), E5M2: (2, 15, 0x7B)}
"""Bits of mantissa, the bias, and the code of the greatest number."""


class Common(NamedTuple):
    type: Scalar
    is_plain: bool = False


def is_float(value: Value) -> bool:
    return value.type.is_float if isinstance(value, Number) else isinstance(getattr(value, "value", None), float)


def is_integer(value: Value) -> bool:
    return is_number(value) and not is_float(value)


def is_bool(value: Value) -> bool:
    return value.type is BOOL if isinstance(value, Number) else isinstance(getattr(value, "value", None), bool)


def fits(number: int, type: Scalar) -> bool:
    return type.limits[0] <= number <= type.limits[1]


def common_type(values: Sequence[Value], wraps: bool = False) -> Common | None:
    """None if no integer type holds them all. An operation that `wraps` needs only its operands' low bits."""
    stated = {value.type for value in values if isinstance(value, Number) and not value.is_plain} - {BOOL}
    if any(map(is_float, values)):
        floats = {type if type.bits > 8 else F32 for type in stated if type.is_float}
        if not floats:
            return Common(F64, is_plain=True)
        return Common(floats.pop() if len(floats) == 1 else F64 if F64 in floats else F32)
    literals = [value.value for value in values if isinstance(value, Static)]
    plain_bits = max((value.type.bits for value in values if isinstance(value, Number) and value.is_plain), default=0)
    has_sign = any(type.kind == "signed" for type in stated)
    bits = max([32, *(type.bits for type in stated)])
    # Who states u32 or u64 wants arithmetic that wraps. Otherwise a plain integer keeps all its bits.
    is_modular = wraps and not stated.isdisjoint((U32, U64))
    is_small = plain_bits == 32 and stated.isdisjoint((U32, U64))
    if stated and (is_modular or is_small or not plain_bits):
        choices = (I32, U32, I64, U64) if bits == 32 else (I64, U64)
        for choice in choices if U32 in stated or bits == 64 else (I32, I64, U64):
            if all(fits(n, choice) for n in (*literals, *(limit for type in stated for limit in type.limits))):
                return Common(choice)
    if U64 in stated:
        return Common(U64) if wraps or not (has_sign or any(not fits(n, U64) for n in literals)) else None
    if not all(fits(n, I64) for n in literals) and all(fits(n, U64) for n in literals) and (wraps or not has_sign):
        return Common(U64)
    is_held = all(fits(n, I64) for n in literals) or (wraps and (has_sign or plain_bits))
    return Common(I64, is_plain=I64 not in stated) if is_held else None


def meet(context: Context, values: Sequence[Value], what: str, wraps: bool = False) -> list[Number]:
    """The operands of `what`, in their common type."""
    if not all(map(is_number, values)):
        raise context.error(f"{what} cannot take {' and '.join(map(describe, values))}", "it takes numbers")
    if (common := common_type(values, wraps)) is None:
        message = f"no integer type holds both {' and '.join(map(describe, values))}"
        raise context.error(message, "convert one, as in `hd.u64(x)` or `hd.i64(x)`")
    return [replace(convert(context, value, common.type), is_plain=common.is_plain) for value in values]


def as_number(context: Context, value: Value) -> Number:
    """In its own type."""
    if isinstance(value, Number):
        return value
    return convert(context, value, BOOL) if is_bool(value) else meet(context, [value], "this")[0]


def integer_literal(number: int, type: Scalar) -> Number:
    half = 1 << type.bits - 1
    return Number(str((number + half) % (2 * half) - half), type, Level.BLOCK)


def _float_literal(number: float, type: Scalar) -> Number:
    """LLVM spells both `float` and `double` by a double's bits."""
    try:
        number = struct.unpack("<f", struct.pack("<f", number))[0] if type is F32 else float(number)
    except (OverflowError, struct.error):
        number = math.inf if number > 0 else -math.inf
    return Number(f"0x{struct.pack('>d', number).hex()}", type, Level.BLOCK)


def convert(context: Context, value: Value, to: Scalar) -> Number:
    """Integers wrap. Floats round to nearest, or toward zero and with saturation if they become integers."""
    if not is_number(value):
        raise context.error(f"{describe(value)} cannot become {to}", "only numbers convert")
    if isinstance(value, Static):
        if to is BOOL:
            return Number("true" if value.value else "false", BOOL, Level.BLOCK)
        if to.is_integer and not isinstance(value.value, float):
            return integer_literal(int(value.value), to)
        value = _float_literal(value.value, F32 if to is F32 else F64)
    assert isinstance(value, Number)
    return Number(_converted(context, value, to), to, value.level)


def _converted(context: Context, value: Number, to: Scalar) -> str:
    source, out = value.type, context.out
    if source == to:
        return value.ref
    if source.is_float and source.bits < 32:
        return _converted(context, Number(_widened(context, value), F32, value.level), to)
    if to.is_float and to.bits < 32:
        return _narrowed(context, value, to)
    if to is BOOL:
        if source.is_float:
            return out.value(f"fcmp une {value.typed}, 0.0")
        return out.integer("icmp ne", llvm_type(source), value.ref, 0)
    sign = "s" if (source if to.is_float else to if source.is_float else source).kind == "signed" else "u"
    if source.is_float or to.is_float:
        floats = "fpext" if to.bits > source.bits else "fptrunc"
        opcode = f"{sign}itofp" if not source.is_float else floats if to.is_float else f"fpto{sign}i"
        return out.value(f"{opcode} {value.typed} to {llvm_type(to)}")
    if source.bits == to.bits:
        return value.ref
    opcode = "trunc" if to.bits < source.bits else "sext" if sign == "s" else "zext"
    return out.formula(opcode, f"{llvm_type(source)} {{}} to {llvm_type(to)}", value.ref)


def _widened(context: Context, value: Number) -> str:
    """To f32."""
    out = context.out
    if value.type is F16:
        return out.value(f'call float asm "cvt.f32.f16 $0, $1;", "=f,h"({value.typed}) nounwind memory(none)')
    if value.type is BF16:
        bits = out.integer("shl", "i32", out.value(f"zext {value.typed} to i32"), 16)
        return out.value(f"bitcast i32 {bits} to float")
    decode = arithmetic.from_e4m3 if value.type is E4M3 else arithmetic.from_e5m2
    return as_number(context, context.call_builtin(decode, Number(value.ref, U8, value.level))).ref


def _narrowed(context: Context, value: Number, to: Scalar) -> str:
    single: Value
    if value.type is F32 or value.type.bits <= 16:
        single = convert(context, value, F32)
    else:
        single = context.call_builtin(arithmetic.round_to_odd, convert(context, value, F64))
    if to in _FLOAT8:
        return as_number(context, context.call_builtin(arithmetic.to_float8, single, *map(Static, _FLOAT8[to]))).ref
    operand = as_number(context, single).typed
    return context.out.value(f'call i16 asm "cvt.rn.{to}.f32 $0, $1;", "=h,f"({operand}) nounwind memory(none)')


def truth(context: Context, value: Value) -> Static | Number:
    match value:
        case Static():
            return Static(bool(value.value))
        case Group() if value.cls is tuple:
            return Static(bool(value.items))
        case Number():
            return convert(context, value, BOOL)
    raise context.error(f"{describe(value)} is neither true nor false", "compare something of it")


def conform(context: Context, value: Value, to: Declared, what: str) -> Value:
    """The implicit conversion of a value that is stored, passed or returned."""
    match to:
        case OrNone():
            return value if value == NONE else conform(context, value, to.type, what)
        case Scalar() if is_number(value):
            if (to is BOOL and not is_bool(value)) or (to.is_integer and is_float(value)):
                remedy = f"convert it: `{'bool' if to is BOOL else f'hd.{to}'}(...)`"
                raise context.error(f"{what} is {to}, and {describe(value)} would lose its meaning there", remedy)
            return convert(context, value, to)
        case Plain() if is_float(value) if to.is_float else is_integer(value):
            return value
        case Plain(is_float=True) if is_number(value):
            return context.call_builtin(float, value)
        case StructType() if isinstance(value, Group) and _is_instance(value, to):
            items = zip(value.items, to.fields, to.names, strict=True)
            fields = (conform(context, item, type, f"`{name}`" if name else what) for item, type, name in items)  # type: ignore[arg-type]
            return replace(value, items=tuple(fields))
        case SliceType() if isinstance(value, View):
            if not isinstance(to.element, Scalar) or to.element == value.element:
                return value
        case Scalar() | Plain() | StructType() | SliceType():
            pass
        case _:
            return value
    raise context.error(f"{what} is {_spell(to)}, not {describe(value)}", "give a value of that type")


def _is_instance(value: Group, type: StructType) -> bool:
    return issubclass(value.cls, type.cls) and len(value.items) == len(type.fields)


def _spell(type: Scalar | Plain | StructType | SliceType) -> str:
    match type:
        case Plain():
            return "a float" if type.is_float else "an int"
        case StructType():
            return f"a tuple of {len(type.fields)}" if type.cls is tuple else f"a {type.cls.__name__}"
        case SliceType():
            return f"a slice of {type.element}" if isinstance(type.element, Scalar) else "a slice"
    return type.name
