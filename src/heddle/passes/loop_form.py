"""The regular form of control flow that lane analysis needs.

Branches have two targets. Each loop has a preheader and a latch that only jump to its header, and exits that
nothing else leads to. A value leaves its loop only through a phi.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators, Loop, Loops, merge_edges, predecessors
from heddle.ir.nodes import FALSE, Block, Function, Instr, Value
from heddle.passes.simplify import is_dead_end, remove_unreachable_blocks


def lower_switches(function: Function) -> None:
    """One test for each target, however many cases lead to it."""
    for block in list(function.blocks):
        switch = block.terminator
        if switch.op != "switch":
            continue
        cases: dict[Block, list[int]] = defaultdict(list)
        for case, target in zip(switch.attrs["cases"], switch.targets[1:], strict=True):
            cases[target].append(case)
        default = switch.targets[0]
        if is_dead_end(default) and cases:
            default = max(cases, key=lambda target: len(cases[target]))
        cases.pop(default, None)
        builder = Builder(function, block)
        builder.location = switch.location
        for target, numbers in cases.items():
            hit: Value = FALSE
            for number in numbers:
                hit = builder.op("or", hit, builder.compare("eq", switch.args[0], number))
            following = function.new_block()
            builder.branch(hit, target, following)
            target.rename_predecessor(block, builder.block)
            builder.block = following
        builder.jump(default)
        default.rename_predecessor(block, builder.block)
    remove_unreachable_blocks(function)


def shape_loops(function: Function) -> None:
    """Adds the preheaders, latches and exits."""
    dominators = Dominators(function.blocks[0])
    for loop in Loops(dominators).all:
        outside = [source for source in dominators.predecessors[loop.header] if source not in loop.blocks]
        merge_edges(function, outside, loop.header)
        merge_edges(function, loop.latches, loop.header)
    loops = Loops(Dominators(function.blocks[0]))
    for target, sources in predecessors(list(function.blocks)).items():
        leaving: dict[Loop, list[Block]] = defaultdict(list)
        for source in sources:
            if (loop_left := loops.innermost.get(source)) and target not in loop_left.blocks:
                leaving[loop_left].append(source)
        for group in leaving.values():
            if len(group) < len(sources):
                merge_edges(function, group, target)


def close_loops(function: Function, loops: Iterable[Loop], dominators: Dominators) -> None:
    """Routes each use outside a loop through phis at its exits. Inner loops must come first."""
    users: dict[Value, list[Instr]] | None = None
    for loop in loops:
        users = users or function.users()
        for block in sorted(loop.blocks, key=dominators.rank.__getitem__):
            for value in [*block.phis, *block.body]:
                _close(value, loop, dominators, users)


def _close(value: Instr, loop: Loop, dominators: Dominators, users: dict[Value, list[Instr]]) -> None:
    phis: dict[Block, Instr] = {}
    unfinished: list[Instr] = []

    def seen_from(block: Block) -> Instr:
        if block in loop.blocks:
            return value
        while dominators.parent[block] not in loop.blocks:
            block = dominators.parent[block]
        if block not in phis:
            phis[block] = block.add(Instr("phi", value.type, location=value.location))
            unfinished.append(phis[block])
        return phis[block]

    for user in list(users[value]):
        for index, arg in enumerate(user.args):
            if arg is value:
                user.args[index] = seen_from(user.targets[index] if user.op == "phi" else user.block)
                if user.args[index] is not value:
                    users[user.args[index]].append(user)
    while unfinished:
        phi = unfinished.pop()
        for source in dominators.predecessors[phi.block]:
            phi.add_incoming(source, seen_from(source))
            users[phi.args[-1]].append(phi)


def put_in_loop_form(function: Function) -> None:
    lower_switches(function)
    shape_loops(function)
    dominators = Dominators(function.blocks[0])
    close_loops(function, reversed(Loops(dominators).all), dominators)
