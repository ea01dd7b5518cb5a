"""Makes Arm pass over a signalling NaN in a minimum or a maximum, as a card and x86 do.

`fminnm` and `fmaxnm` ignore only a quiet NaN. LLVM uses them for its `minnum` and `maxnum`, and also for a choice
between the two operands of a comparison.
"""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Module, Value, is_op

_OF_NUMBERS = {"fmin": "minimumnum", "fmax": "maximumnum"}


def pass_over_signalling_nans(function: Function, module: Module) -> None:
    def call(builder: Builder, name: str, *args: Value) -> Value:
        type = args[0].type
        suffix = f"v{type.lanes}" * bool(type.lanes) + str(type.scalar)
        return builder.call(module.declare(f"llvm.{name}.{suffix}", [type] * len(args), type, pure=True), *args)

    def replace(builder: Builder, instr: Instr) -> Value | None:
        if instr.op in _OF_NUMBERS:
            return call(builder, _OF_NUMBERS[instr.op], *instr.args)
        if not (comparison := _comparison_of_choices(instr)):
            return None
        # Comparing a quieted copy gives the same answer, and LLVM no longer sees a minimum.
        quiet = [arg if isinstance(arg, Const) else call(builder, "canonicalize", arg) for arg in comparison.args]
        return builder.op("select", builder.like(comparison, quiet), *instr.args[1:])

    if any(instr.op in _OF_NUMBERS or _comparison_of_choices(instr) for instr in function.instructions()):
        rewrite(function, replace)


def _comparison_of_choices(instr: Instr) -> Instr | None:
    comparison = is_op(instr.args[0], "fcmp") if instr.op == "select" else None
    if comparison and any(arg in instr.args[1:] and not isinstance(arg, Const) for arg in comparison.args):
        return comparison
    return None
