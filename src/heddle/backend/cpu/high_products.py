"""Keeps LLVM's x86 code generator (22) from mistaking the upper bits of a wide product of small numbers.

When both factors fit in 16 signed bits and the result is cut to 16, it takes any right shift of their product for
`pmulhw` and a logical shift. Past 16 places, that loses the sign which a product of over 32 bits would shift in.
"""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Function, Instr, Module, Value, is_op, signed, unsigned
from heddle.ir.types import F32


def fence_high_products(function: Function, module: Module) -> None:
    def fenced(builder: Builder, instr: Instr) -> Value | None:
        if not _may_be_mistaken(instr):
            return None
        product, places = instr.args
        # The fence costs no instruction, but takes only floats.
        floats = F32.vector(product.type.lanes * product.type.bits // 32)
        fence = module.declare(f"llvm.arithmetic.fence.v{floats.lanes}f32", [floats], floats, pure=True)
        hidden = builder.bitcast(builder.call(fence, builder.bitcast(product, floats)), product.type)
        return builder.like(instr, [hidden, places])

    if any(map(_may_be_mistaken, function.instructions())):
        rewrite(function, fenced)


def _may_be_mistaken(shift: Instr) -> bool:
    if shift.op not in ("lshr", "ashr") or not shift.type.lanes or shift.type.bits not in (64, 128):
        return False
    product = is_op(shift.args[0], "mul")
    if not product or (unsigned(shift.args[1]) or 0) <= 16:
        return False
    return all(-(1 << 15) <= (signed(factor) or 0) < 1 << 15 for factor in product.args)
