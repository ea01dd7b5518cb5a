"""Spells out how a mask's bits become lanes, for processors that have no mask registers.

Left to itself, LLVM moves the bits one at a time. A broadcast, an `and` and a compare do it for a whole register.
"""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.types import I1


def expand_masks(function: Function) -> None:
    def expand(builder: Builder, instr: Instr) -> Value | None:
        if not _is_expansion(instr):
            return None
        bits = builder.splat(instr.args[0], instr.type.lanes)
        own = Const(bits.type, tuple(1 << lane for lane in range(instr.type.lanes)))
        return builder.compare("eq", builder.op("and", bits, own), own)

    if any(map(_is_expansion, function.instructions())):
        rewrite(function, expand)


def _is_expansion(instr: Instr) -> bool:
    return instr.op == "bitcast" and instr.type.scalar is I1 and not instr.args[0].type.lanes
