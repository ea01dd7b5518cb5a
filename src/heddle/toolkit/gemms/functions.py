"""Writes a recovered expression as a function, for the library's kernels to call."""

from __future__ import annotations

from collections.abc import Mapping

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Function, Module, Param, Value
from heddle.ir.types import I1, I8, Type, integer
from heddle.passes.float_modes import flush_denormals
from heddle.passes.totality import make_total
from heddle.recovery.expressions import Expression

Inputs = Mapping[tuple[str, int], Type]
"""The parameters, in order: each one's kind of step and index, and its type."""


def add_function(
    module: Module, name: str, expression: Expression, inputs: Inputs, result: Type, flushes: bool
) -> None:
    params = {key: Param(type) for key, type in inputs.items()}
    function = module.functions[name] = Function(name, params.values(), result, exported=True)
    builder = Builder(function)
    values: list[Value] = []
    for (op, type, operand_types, pairs), positions in expression:
        attrs, operands = dict(pairs), [values[position] for position in positions]
        if op in ("sum", "element", "scalar"):
            value = _read_as(builder, params[op, attrs.get("index", 0)], type)
        elif op == "constant":
            value = Const(type, attrs["bits"])
        elif op == "bytes":
            value = builder.resize(builder.op("lshr", _bits(builder, operands[0]), 8 * attrs["start"]), type)
        elif op == "join":
            value, start = Const(type, 0), 0
            for part in operands:
                value = builder.op("or", value, builder.op("shl", builder.resize(_bits(builder, part), type), start))
                start += 8 * part.type.size
        else:
            args = [_read_as(builder, *pair) for pair in zip(operands, operand_types, strict=True)]
            if op == "call":
                symbol = attrs["callee"].replace("heddle.library.", "__heddle_")
                value = builder.call(module.declare(symbol, operand_types, type), *args)
            else:
                value = builder.op(op, *args, type=type, **attrs)
        values.append(value)
    builder.end("return", _read_as(builder, values[-1], result))
    if flushes:
        flush_denormals(function)
    make_total(function)


def _bits(builder: Builder, value: Value) -> Value:
    return builder.resize(builder.bitcast(value, integer(value.type.bits)), integer(8 * value.type.size))


def _read_as(builder: Builder, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    if type is I1:
        return builder.compare("ne", builder.op("and", builder.resize(value, I8), 1), 0)
    return builder.bitcast(builder.resize(_bits(builder, value), integer(type.bits)), type)
