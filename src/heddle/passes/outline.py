"""Moves a loop into a function of its own. The loop needs a preheader, and its values must leave through phis."""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.cfg import Loop, clone_blocks
from heddle.ir.nodes import Block, Const, Function, Instr, Param, Value, undef
from heddle.ir.types import I32, results
from heddle.llvm.call_site import unpack
from heddle.passes.schedule import Schedule


def outline_loop(kernel: Function, loop: Loop, schedule: Schedule) -> Function:
    """The function returns which exit it took, then a value for each phi of every exit."""
    blocks = sorted(loop.blocks, key=schedule.position.__getitem__)
    preheader, exits = schedule.dominators.parent[loop.header], schedule.exits[loop]
    outputs = [phi for exit in exits for phi in exit.phis]
    mentioned = [arg for block in blocks for instr in block for arg in instr.args]
    mentioned += [
        arg for phi in outputs for arg, source in zip(phi.args, phi.targets, strict=True) if source in loop.blocks
    ]
    inputs: list[Value] = [
        arg
        for arg in dict.fromkeys(mentioned)
        if isinstance(arg, Param) or (isinstance(arg, Instr) and arg.block not in loop.blocks)
    ]
    result = results((I32, *(phi.type for phi in outputs)))
    function = Function("serial.loop", (Param(value.type) for value in inputs), result, library=True, outlined=True)
    entry = Builder(function)
    values: dict[Value, Value] = dict(zip(inputs, function.params, strict=True))
    copies = clone_blocks(function, blocks, values)
    entry.jump(copies[loop.header])
    copies[loop.header].rename_predecessor(preheader, entry.block)
    for block in blocks:
        for exit in (target for target in block.successors if target not in loop.blocks):
            leaving = Builder(function)
            given = (phi.incoming(block) if phi.block is exit else undef(phi.type) for phi in outputs)
            leaving.end("return", Const(I32, exits.index(exit)), *(values.get(value, value) for value in given))
            copies[block].retarget(exit, leaving.block)
    _call_instead(kernel, function, inputs, preheader, loop, exits)
    return function


def _call_instead(
    kernel: Function, function: Function, inputs: list[Value], preheader: Block, loop: Loop, exits: list[Block]
) -> None:
    builder = Builder(kernel, preheader)
    builder.location = next((instr.location for instr in loop.header if instr.location), None)
    taken, *values = unpack(builder, builder.call(function, *inputs))
    for phi, value in zip((phi for exit in exits for phi in exit.phis), values, strict=True):
        for source in loop.blocks.intersection(phi.targets):
            phi.remove_incoming(source)
        phi.add_incoming(preheader, value)
    builder.end("switch", taken, targets=exits, cases=tuple(range(1, len(exits))))
