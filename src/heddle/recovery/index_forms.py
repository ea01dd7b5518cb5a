"""Sees through rewritings by LLVM that hide the form of an index."""

from __future__ import annotations

from heddle.ir.nodes import Block, Function, Instr, Value, is_op, unsigned

WRAPS = "wraps"
"""On a remainder whose quotient nothing uses."""
_LARGEST_ALIGNMENT = 128


def restore_index_forms(kernel: Function) -> None:
    for block in kernel.blocks:
        for instr in list(block.body):
            if instr.op == "and":
                _part_alignment_test(block, instr)
    quotients = {(instr.op[0], *instr.args) for instr in kernel.instructions() if instr.op in ("sdiv", "udiv")}
    for instr in kernel.instructions():
        if instr.op in ("srem", "urem") and (instr.op[0], *instr.args) not in quotients:
            instr.attrs[WRAPS] = True


def as_remainder(instr: Instr) -> Instr | None:
    """`x - x / y * y` would scatter a quotient among the terms of an address. The two differ if `y` is 0."""
    product = is_op(instr.args[1], "mul") if instr.op == "sub" else None
    for first, second in (product.args, product.args[::-1]) if product else ():
        if (quotient := is_op(first, "sdiv", "udiv")) and quotient.args == [instr.args[0], second]:
            return Instr(quotient.op[0] + "rem", instr.type, quotient.args)
    return None


def _part_alignment_test(block: Block, instr: Instr) -> None:
    """In `(x | y) & 3`, more may be known of the low bits of each than of the two together."""
    either, mask = is_op(instr.args[0], "or"), instr.args[1]
    if either and 0 < (unsigned(mask) or 0) < _LARGEST_ALIGNMENT and _has_address(either):
        parts = [Instr("and", instr.type, [arg, mask], location=instr.location) for arg in either.args]
        for part in parts:
            part.block = block
            block.body.insert(block.body.index(instr), part)
            _part_alignment_test(block, part)
        instr.op, instr.args, instr.attrs = "or", [*parts], {}


def _has_address(value: Value) -> bool:
    either = is_op(value, "or")
    return any(map(_has_address, either.args)) if either else bool(is_op(value, "ptrtoint"))
