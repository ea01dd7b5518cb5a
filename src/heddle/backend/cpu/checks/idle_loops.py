"""Finds the loops that read plain memory and change nothing, and so can only be waiting for another thread."""

from __future__ import annotations

from heddle.ir.builder import at_start
from heddle.ir.cfg import Dominators, Loops
from heddle.ir.nodes import Function


def pause_in_idle_loops(function: Function) -> None:
    """With a pause in it, such a loop is seen to wait, and ends in a finding rather than a hang."""
    for loop in Loops(Dominators(function.blocks[0])).all:
        body = [instr for block in loop.blocks for instr in block.body if not instr.is_pure]
        if body and not loop.header.phis and all(instr.op == "load" and not instr.is_ordered for instr in body):
            with at_start(function, loop.header) as builder:
                builder.op("sleep", 0)
