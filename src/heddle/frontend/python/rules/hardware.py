"""Inline PTX, and the primitives that the language's own functions are written with."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from heddle.frontend.python import iteration
from heddle.frontend.python.checks import contained
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import as_number, convert, fits, is_bool, is_float, is_integer
from heddle.frontend.python.emitter import Formula
from heddle.frontend.python.memory import position
from heddle.frontend.python.rules.storage import element_type
from heddle.frontend.python.values import NONE, Group, Number, Static, Value, View, describe, is_number, llvm_type
from heddle.language import primitives
from heddle.language.marks import Level
from heddle.language.scalars import F32, I32, I64, Scalar
from heddle.llvm.syntax import quote

_CONSTRAINTS = {"i1": "b", "i16": "h", "i32": "r", "i64": "l", "ptr": "l", "float": "f", "double": "d"}
_STEADY_REGISTER = re.compile(r"llvm\.nvvm\.read\.ptx\.sreg\.(n?(tid|ctaid)\.[xyz]|laneid)")


def _text(context: Context, value: Value) -> str:
    if isinstance(value, Static) and isinstance(value.value, str):
        return value.value
    raise context.error(f"a constant string is needed, not {describe(value)}", "pass numbers as operands")


def _scalar(context: Context, value: Value) -> Scalar:
    if isinstance(type := element_type(context, value), Scalar):
        return type
    raise context.error(f"{describe(value)} is not a type of number", "name one such as `hd.u32`")


def _constraint(context: Context, type: Scalar) -> str:
    if llvm_type(type) not in _CONSTRAINTS:
        raise context.error(f"PTX has no register for {type}", "use 16 bits or more")
    return _CONSTRAINTS[llvm_type(type)]


def _operands(context: Context, value: Value) -> Iterator[tuple[str, str]]:
    """Each with its constraint."""
    if isinstance(value, Group):
        for item in value.items:
            yield from _operands(context, item)
    elif isinstance(value, Static) and is_integer(value) and not is_bool(value):
        yield "n", convert(context, value, I32 if fits(value.value, I32) else I64).typed
    else:
        is_literal = isinstance(value, Static) and is_float(value)
        given = value.pointer if isinstance(value, View) else convert(context, value, F32) if is_literal else value
        number = as_number(context, given)
        yield _constraint(context, number.type), number.typed


def _ptx(
    context: Context, template: Value, *operands: Value, result: Value = NONE, updates: Value = NONE, pure: Value = NONE
) -> Value:
    out, inputs = context.out, list(_operands(context, Group(operands)))
    if updates != NONE:
        if result != NONE or not isinstance(updates, Group) or not all(map(is_number, updates.items)):
            raise context.error("`updates` is a tuple of numbers, and takes the place of `result`", "give one of them")
        tied = [
            convert(context, n, F32) if isinstance(n, Static) and is_float(n) else as_number(context, n)
            for n in updates.items
        ]
        inputs += [(str(position), number.typed) for position, number in enumerate(tied)]
        result = Group(tuple(Static(number.type) for number in tied))
    wanted = result.items if isinstance(result, Group) else () if result == NONE else (result,)
    types = [_scalar(context, each) for each in wanted]
    outputs = (("=&" if updates == NONE else "=") + _constraint(context, type) for type in types)
    constraints = [*outputs, *(constraint for constraint, _ in inputs)]

    def respell(match: re.Match[str]) -> str:
        if match[1] and int(match[1]) >= len(constraints):
            raise context.error(f"this PTX has no operand {match[0]}", "results come first, and count from %0")
        return f"${{{int(match[1])}}}" if match[1] else {"%%": "%", "$": "$$", "%=": "${:uid}"}[match[0]]

    text = quote(re.sub(r"%(\d+)|%[%=]|\$", respell, _text(context, template)).encode())
    is_pure = pure == Static(True)
    context.meetings += not is_pure
    returned = ", ".join(map(llvm_type, types))
    returned = f"{{{returned}}}" if len(types) > 1 else returned or "void"
    listed = ",".join(constraints if is_pure else [*constraints, "~{memory}"])
    statement = f'call {returned} asm {"sideeffect " * (not is_pure)}{text}, "{listed}"'
    statement += f"({', '.join(typed for _, typed in inputs)}) nounwind {'memory(none)' if is_pure else 'convergent'}"
    if not types:
        out.do(statement)
        return result
    whole = out.value(statement)
    refs = [out.value(f"extractvalue {returned} {whole}, {at}") for at in range(len(types))] if types[1:] else [whole]
    numbers = tuple(Number(ref, type, Level.THREAD) for ref, type in zip(refs, types, strict=True))
    return Group(numbers) if isinstance(result, Group) else numbers[0]


def _intrinsic(context: Context, name: Value, result: Value, *operands: Value) -> Value:
    symbol, type = _text(context, name), None if result == NONE else _scalar(context, result)
    numbers = [as_number(context, operand) for operand in operands]
    ref = context.out.call(symbol, llvm_type(type) if type else "void", [(llvm_type(n.type), n.ref) for n in numbers])
    if _STEADY_REGISTER.fullmatch(symbol):
        context.out.formulas[ref] = Formula("call", f"i32 @{symbol}()", ())
    else:
        context.meetings += 1
    return Number(ref, type, Level.THREAD) if type else NONE


def _global_index(context: Context, axis: Value) -> Value:
    block, size, thread = (
        as_number(
            context, _intrinsic(context, Static(f"llvm.nvvm.read.ptx.sreg.{name}.{_text(context, axis)}"), Static(I32))
        ).ref
        for name in ("ctaid", "ntid", "tid")
    )
    first = context.out.integer("mul", "i32", block, size, "nuw nsw")
    return Number(context.out.integer("add", "i32", first, thread, "nuw nsw"), I32, Level.THREAD)


def _owned_index(context: Context, owner: Value, index: Value) -> Value:
    return replace(convert(context, index, I32), owner=_text(context, owner))


def _owned_position(context: Context, owner: Value, row: Value, column: Value) -> Value:
    return position(_text(context, owner), convert(context, row, I32), convert(context, column, I32))


RULES: dict[object, Callable[..., Value]] = {
    primitives.ptx: _ptx,
    primitives.contained: contained,
    primitives.intrinsic: _intrinsic,
    primitives.global_index: _global_index,
    primitives.owned_index: _owned_index,
    primitives.owned_position: _owned_position,
    primitives.owned_range: iteration.owned_range,
    primitives.type_of: lambda context, value: Static(as_number(context, value).type),
    primitives.is_tuple: lambda context, value: Static(isinstance(value, Group)),
    primitives.bits_of: lambda context, value: Static(as_number(context, value).type.bits),
}
