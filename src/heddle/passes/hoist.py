"""Moves pure scalar code out of the loops that it does not depend on."""

from __future__ import annotations

from heddle.ir.cfg import Dominators, Loops
from heddle.ir.nodes import Function, Instr

# These hold only where the op stands, and LLVM would build on them anywhere.
PROMISES = frozenset({"bounded", "nonzero"})


def hoist_invariants(function: Function) -> None:
    """Each op goes before the outermost loop that defines none of its operands."""
    dominators = Dominators(function.blocks[0])
    loops = Loops(dominators)
    for block in dominators.order:
        around = loops.around(block)
        kept = []
        for instr in block.body if around else ():
            home = block
            if instr.is_pure and not instr.type.lanes and instr.op != "call" and PROMISES.isdisjoint(instr.attrs):
                for loop in around:
                    if any(isinstance(arg, Instr) and arg.block in loop.blocks for arg in instr.args):
                        break
                    home = dominators.parent[loop.header]
            if home is block:
                kept.append(instr)
            else:
                home.add(instr)
        if around:
            block.body = kept
