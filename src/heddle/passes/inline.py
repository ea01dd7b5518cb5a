"""Inlines calls, callees first, so that a kernel becomes one graph that can be widened.

Recursive and cold functions stay calls. So does any other, once its caller is very large, unless it holds a
barrier or a warp op.
"""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.cfg import clone_blocks, split_block
from heddle.ir.debug import InlinedCall
from heddle.ir.nodes import Function, Instr, Module, Value, is_op
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.ir.types import VOID
from heddle.passes.call_graph import CallGraph, callee_of
from heddle.passes.promote import promote
from heddle.passes.simplify import simplify

_SIZE_LIMIT = 30_000


def inline_calls(module: Module) -> None:
    graph = CallGraph(module)
    sizes: dict[Function, int] = {}
    collective: set[Function] = set()
    for function in graph.bottom_up():
        if not function.blocks:
            continue
        size = sum(1 for _ in function.instructions())
        calls = []
        for call in function.instructions():
            callee = callee_of(call)
            if callee and callee in sizes and (callee in collective or size + sizes[callee] <= _SIZE_LIMIT):
                calls.append(call)
                size += sizes[callee]
        inline_at(function, calls)
        promote(function)
        simplify(function)
        if any(instr.op in BARRIERS | WARP_OPS for instr in function.instructions()):
            collective.add(function)
        if ("cold" not in function.attrs or function in collective) and function not in graph.reachable(function):
            sizes[function] = size


def inline_at(caller: Function, calls: Sequence[Instr]) -> None:
    fields = [instr for instr in caller.instructions() if instr.op == "field"]
    # From the end, so that each split moves only the stretch up to the next call.
    replacements: dict[Value, Value] = {call: _inline(caller, call) for call in reversed(calls)}
    for field in fields:
        if whole := is_op(replacements.get(field.args[0], field), "return"):
            replacements[field] = whole.args[field.attrs["index"]]
    caller.replace(replacements)


def _inline(caller: Function, call: Instr) -> Value:
    """Gives the call's one result, or else a detached `return` of all its results."""
    before, callee = call.block, call.args[0]
    assert isinstance(callee, Function)
    position = before.body.index(call)
    del before.body[position]
    after = split_block(caller, before, position)
    copies = clone_blocks(caller, callee.blocks, dict(zip(callee.params, call.args[1:], strict=True)))
    entry = copies[callee.blocks[0]]
    before.retarget(after, entry)
    for alloca in [instr for instr in entry.body if instr.op == "alloca"]:
        entry.body.remove(alloca)
        caller.add_at_entry(alloca)
    types = callee.result.members or ([] if callee.result is VOID else [callee.result])
    phis = [after.add(Instr("phi", type, location=call.location)) for type in types]
    places = InlinedCall(call.location)
    for block in copies.values():
        for instr in block:
            instr.location = places.place(instr.location)
        if block.terminator.op == "return":
            for phi, value in zip(phis, block.terminator.args, strict=True):
                phi.add_incoming(block, value)
            block.add(Instr("jump", VOID, targets=[after], location=call.location))
    return phis[0] if len(phis) == 1 else Instr("return", VOID, phis)
