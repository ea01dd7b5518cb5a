"""`print`, f-strings, and the messages of `assert` and `raise`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import convert, is_float, is_integer, truth
from heddle.frontend.python.operators import binary, compare
from heddle.frontend.python.values import NONE, Group, Number, Static, Value, describe
from heddle.language.scalars import BOOL, F64, I64

_MAX_ARGUMENTS = 32  # CUDA's limit
_SPECIFICATION = re.compile(r"([<>]?)([+ ]?)(#?0?)(\d{0,3}(?:\.\d{1,3})?)([dxXeEfFgG]?)")
_DIGITS = {8: 4, 16: 4, 32: 7, 64: 16}
_SPACE, _NEWLINE = Static(" "), Static("\n")


class Text:
    """The class of a `Group` that is an f-string."""


class Field:
    """The class of a `Group` of a value and its format."""


def join_text(context: Context, parts: Sequence[Value]) -> Value:
    pieces = list(_pieces(context, Group(tuple(parts), Text), ""))
    return Static("".join(map(str, pieces))) if all(isinstance(p, str) for p in pieces) else Group(tuple(parts), Text)


def _pieces(context: Context, value: Value, specification: str) -> Iterator[str | tuple[Number, str]]:
    match value:
        case Static():
            try:
                yield format(value.value, specification)
            except (TypeError, ValueError) as error:
                raise context.error(f"{describe(value)} cannot be formatted so", str(error)) from None
        case Number():
            yield value, specification
        case Group((inner, Static(str(own)))) if value.cls is Field:
            yield from _pieces(context, inner, own)
        case Group() if value.cls is Text:
            for item in value.items:
                yield from _pieces(context, item, "")
        case Group():
            yield f"{value.cls.__name__}(" if value.names else "("
            for at, item in enumerate(value.items):
                yield ", " * bool(at) + (f"{value.names[at]}=" if value.names else "")
                yield from _pieces(context, item, "")
            yield ",)" if len(value.items) == 1 and not value.names else ")"
        case _:
            raise context.error(f"{describe(value)} cannot be printed", "print its elements")


def fault_message(context: Context, value: Value) -> tuple[str, list[Value]]:
    """For `str.format`, and the integers for its fields."""
    text = ""
    numbers: list[Value] = []
    for piece in _pieces(context, value, ""):
        if isinstance(piece, str):
            text += piece.replace("{", "{{").replace("}", "}}")
        elif is_integer(piece[0]) and not piece[1] and len(numbers) < 2:
            text += "{}"
            numbers.append(piece[0])
        else:
            raise context.error("a message can hold two integers, with no format", "`print` the rest first")
    return text, numbers


def lower_print(
    context: Context, *values: Value, sep: Value = _SPACE, end: Value = _NEWLINE, flush: Value = NONE
) -> Value:
    out = context.out
    spaced = [part for value in values for part in (sep, value)][1:]
    template, arguments = "", []
    for piece in _pieces(context, Group((*spaced, end), Text), ""):
        conversion, operands = (piece.replace("%", "%%"), []) if isinstance(piece, str) else _format(context, *piece)
        template += conversion
        arguments += operands
    if len(arguments) > _MAX_ARGUMENTS:
        raise context.error("one `print` has too many numbers", "split it; 16 always fit")
    buffer = out.alloca(8 * max(len(arguments), 1), 8)
    for at, argument in enumerate(arguments):
        out.do(f"store {argument}, ptr {out.value(f'getelementptr inbounds i64, ptr {buffer}, i64 {at}')}, align 8")
    out.call("vprintf", "i32", [("ptr", out.string(template)), ("ptr", buffer)])
    return NONE


def _format(context: Context, number: Number, specification: str) -> tuple[str, list[str]]:
    """printf's conversion, and its arguments of 8 bytes each."""
    out = context.out

    def either(condition: Value, chosen: str, otherwise: str) -> str:
        return "ptr " + out.select(
            convert(context, condition, BOOL).ref, "ptr", out.string(chosen), out.string(otherwise)
        )

    if number.type is BOOL and not specification:
        return "%s", [either(number, "True", "False")]
    match = _SPECIFICATION.fullmatch(specification)
    if not match or (is_float(number) and match[5] in ("d", "x", "X")):
        remedy = "a format may have `<` or `>`, a sign, `#`, `0`, a width, a precision, and one of `dxXeEfFgG`"
        raise context.error(f"the format `{specification}` is not supported for {describe(number)}", remedy)
    head, kind = f"%{'-' * (match[1] == '<')}{match[2]}{match[3]}{match[4]}", match[5]
    if is_integer(number) and kind in "dxX":
        letter = kind if kind in ("x", "X") else "d" if number.type.kind == "signed" else "u"
        return f"{head}ll{letter}", [convert(context, number, I64).typed]
    wide = convert(context, number, F64)
    if specification:
        return head + (kind or "g"), [wide.typed]
    # Python ends a whole float with ".0", which %g leaves out.
    digits = _DIGITS[number.type.bits]
    is_short = compare(context, "<", context.call_builtin(math.fabs, wide), Static(10.0**digits))
    is_whole = compare(context, "==", context.call_builtin(round, wide, Static(0)), wide)
    return f"%.{digits}g%s", [wide.typed, either(truth(context, binary(context, "&", is_short, is_whole)), ".0", "")]
