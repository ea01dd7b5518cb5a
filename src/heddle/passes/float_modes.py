"""Applies the build's floating-point modes as explicit ops, so that every engine rounds alike."""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Function, Instr, Value, is_op
from heddle.ir.types import F32, I32

_FLUSHING = frozenset("fadd fsub fmul fdiv fma sqrt fmin fmax fcmp floor ceil fptrunc fpext".split())


def fuse_multiply_adds(function: Function) -> None:
    """Fuses as the device's compiler does: of two products, the one with fewer uses, or else the first."""
    users = function.users()

    def product(value: Value) -> Instr | None:
        found = is_op(value, "fmul")
        return found if found and "contract" in found.attrs else None

    def fuse(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in ("fadd", "fsub") or "contract" not in instr.attrs:
            return None
        left, right = map(product, instr.args)
        negate = (lambda value: builder.op("fneg", value)) if instr.op == "fsub" else (lambda value: value)
        if left and (not right or len(users[left]) <= len(users[right])):
            return builder.op("fma", *left.args, negate(instr.args[1]))
        if right:
            return builder.op("fma", negate(right.args[0]), right.args[1], instr.args[0])
        return None

    rewrite(function, fuse)


def flush_denormals(function: Function) -> None:
    """`-ftz=true` in software: float operands and results that are denormal become zero. Doubles are spared."""
    flushed: set[Value] = set()

    def flush(builder: Builder, value: Value) -> Value:
        if value.type is not F32 or value in flushed:
            return value
        bits = builder.bitcast(value, I32)
        is_tiny = builder.compare("eq", builder.op("and", bits, 0x7F800000), 0)
        result = builder.bitcast(builder.op("select", is_tiny, builder.op("and", bits, 1 << 31), bits), F32)
        flushed.add(result)
        return result

    def guard(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in _FLUSHING or F32 not in (instr.type, instr.args[0].type):
            return None
        return flush(builder, builder.like(instr, [flush(builder, arg) for arg in instr.args]))

    rewrite(function, guard)
