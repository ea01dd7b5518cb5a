"""Builds a pure op for a gang, by the method that uniformity analysis chose for it."""

from __future__ import annotations

from functools import reduce

from heddle.backend.cpu.vector.divisions import DIVISIONS, divide
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.ir.nodes import TRUE, Const, Instr, Value, signed
from heddle.ir.types import I64, Type
from heddle.passes.hoist import without_wrap_flags
from heddle.passes.lane_shape import Shape


def emit_pure(gang: Gang, instr: Instr) -> None:
    shape, method = gang.uniformity.findings[instr]
    if shape is None:
        gang.define(instr, divide(gang, instr) if instr.op in DIVISIONS else gang.widen(instr))
    elif method in ("stepped", "given"):
        # A group may be wholly idle, or stand for a lane that is, so only a uniform op keeps its promises.
        attrs = instr.attrs if shape.is_uniform else without_wrap_flags(instr)
        columns = ([gang.scalar(arg, lane) for arg in instr.args] for lane in shape.leaders)
        gang.define(instr, *(gang.builder.op(instr.op, *args, type=instr.type, **attrs) for args in columns))
    elif method == "known":
        gang.define(instr, Const(instr.type, 0))
    elif method == "bitwise":
        gang.define(instr, *(_bitwise_base(gang, instr, lane) for lane in shape.leaders))
    elif method == "widen":
        gang.values[instr] = _widened(gang, instr.args[0], instr, instr.type, instr.op == "sext")
    else:
        _emit_linear(gang, instr, shape)


def _form(gang: Gang, value: Value) -> Form:
    form = gang.form(value)
    assert form is not None
    return form


def _emit_linear(gang: Gang, instr: Instr, shape: Shape) -> None:
    forms = [_form(gang, arg) for arg in instr.args]
    for index, arg in enumerate(instr.args):
        is_addend = instr.op in ("add", "sub") or (instr.op == "offset" and index == 1)
        if is_addend and isinstance(arg, Const):
            forms[index] = forms[index]._replace(bases=[Const(arg.type, 0)])
        elif is_addend and instr.op == "offset" and arg.type.bits < 64:
            forms[index] = _widened(gang, arg, instr, I64, is_signed=True)
    attrs = without_wrap_flags(instr)
    columns = ([form.bases[form.shape.groups[lane]] for form in forms] for lane in shape.leaders)
    bases = [gang.builder.op(instr.op, *args, type=instr.type, **attrs) for args in columns]
    gang.define(instr, *bases, guard=reduce(lambda a, b: gang.builder.op("and", a, b), (f.guard for f in forms)))


def _bitwise_base(gang: Gang, instr: Instr, lane: int) -> Value:
    shape, bases, _ = _form(gang, instr.args[0])
    low = (1 << min(shape.align, instr.type.bits - 1)) - 1
    operand = signed(gang.scalar(instr.args[1], lane)) or 0
    aligned = gang.plus(bases[shape.groups[lane]], shape.offsets[lane] & ~low)
    return gang.builder.op(instr.op, aligned, operand if instr.op in ("lshr", "ashr") else operand & ~low)


def _widened(gang: Gang, value: Value, user: Instr, type: Type, is_signed: bool) -> Form:
    builder, narrow = gang.builder, _form(gang, value)
    shape, anchors = gang.uniformity.widened(value, user)
    starts = [gang.plus(base, anchor) for base, anchor in zip(narrow.bases, anchors, strict=True)]
    guard = narrow.guard
    largest = (1 << value.type.bits - is_signed) - 1
    for group, start in enumerate(starts) if gang.uniformity.may_wrap(value, user) else ():
        room = largest - max(shape.offsets_in(group))
        guard = builder.op("and", guard, builder.compare("sle" if is_signed else "ule", start, room))
    return Form(shape, [builder.resize(start, type, is_signed) for start in starts], guard if shape.guarded else TRUE)
