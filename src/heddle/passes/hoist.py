"""Runs pure code early: before the loops that it does not depend on, or before the branches that guard it."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators, Loops
from heddle.ir.nodes import Function, Instr, Value

# These hold only where the op stands, and LLVM would build on them anywhere.
_PROMISES = frozenset({"bounded", "nonzero"})


def speculate(builder: Builder, instr: Instr, args: Sequence[Value | None]) -> Value | None:
    """A copy whose result a branch may use, even where the original would not have run. None if there can be none."""
    if None in args or not instr.is_pure or instr.op == "call" or not _PROMISES.isdisjoint(instr.attrs):
        return None
    return builder.op(instr.op, *filter(None, args), type=instr.type, **without_wrap_flags(instr))


def without_wrap_flags(instr: Instr) -> dict[str, object]:
    return {key: value for key, value in instr.attrs.items() if key not in ("nsw", "nuw", "nneg")}


def hoist_invariants(function: Function) -> None:
    """Each op goes before the outermost loop that defines none of its operands."""
    dominators = Dominators(function.blocks[0])
    loops = Loops(dominators)
    for block in dominators.order:
        around = loops.around(block)
        kept = []
        for instr in block.body if around else ():
            home = block
            if instr.is_pure and not instr.type.lanes and instr.op != "call" and _PROMISES.isdisjoint(instr.attrs):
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
