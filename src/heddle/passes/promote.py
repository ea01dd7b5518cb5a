"""Moves private variables into SSA values, and back.

`promote` takes each alloca that is only loaded and stored, at constant places that match or are disjoint, and
places phis on iterated dominance frontiers (Cytron et al., 1991). `demote` is its inverse: a pass that rewires
the graph demotes first and promotes after, and need not repair SSA itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators
from heddle.ir.nodes import Block, Function, Instr, Value, moved_type, signed, undef
from heddle.ir.types import PTR, VOID, Type
from heddle.passes.simplify import remove_unreachable_blocks

Slot = tuple[Instr, int]
"""An alloca, and a byte offset in it."""


def promote(function: Function) -> None:
    allocas = [instr for instr in function.instructions() if instr.op == "alloca"]
    if not allocas:
        return
    remove_unreachable_blocks(function)
    users = function.users()
    slot_of: dict[Instr, Slot] = {}
    types: dict[Slot, Type] = {}
    for alloca in allocas:
        places = _accesses(alloca, users)
        if places and _are_separable(places) and not ("checked" in function.attrs and _strays(alloca, places)):
            for access, at in places.items():
                slot_of[access] = (alloca, at)
                types.setdefault((alloca, at), moved_type(access))
    if slot_of:
        _convert_types(function, slot_of, types)
        _rename(function, slot_of, types)


def _accesses(alloca: Instr, users: Mapping[Value, list[Instr]]) -> dict[Instr, int] | None:
    places, work = {}, [(alloca, 0)]
    while work:
        pointer, at = work.pop()
        for user in users[pointer]:
            if user.op == "offset" and (index := signed(user.args[1])) is not None:
                work.append((user, at + index * user.attrs["scale"]))
            elif user.op in ("load", "store") and pointer not in user.args[1:]:
                places[user] = at
            else:
                return None
    return places


def _strays(alloca: Instr, places: Mapping[Instr, int]) -> bool:
    return any(not 0 <= at <= alloca.attrs["size"] - moved_type(access).size for access, at in places.items())


def _are_separable(places: Mapping[Instr, int]) -> bool:
    types = ((at, moved_type(access)) for access, at in places.items())
    extents = sorted({(at, type.size, type.bits * (type.lanes or 1)) for at, type in types})
    return all(at + size <= following for (at, size, _), (following, _, _) in pairwise(extents))


def _convert_types(function: Function, slot_of: Mapping[Instr, Slot], types: Mapping[Slot, Type]) -> None:
    """Makes every access to a slot move the same type."""
    odd = {access for access, slot in slot_of.items() if moved_type(access) is not types[slot]}
    # The loads are finished first, since a store must see the final type of what it stores.
    for op in ("load", "store"):
        converted: dict[Value, Value] = {}
        added: set[Instr] = set()
        for block in {access.block: None for access in odd if access.op == op}:
            body, block.body = block.body, []
            for instr in body:
                builder, is_odd = Builder(function, block), instr in odd and instr.op == op
                if is_odd and op == "store":
                    instr.args[1] = builder.bitcast(instr.args[1], types[slot_of[instr]])
                block.add(instr)
                if is_odd and op == "load":
                    wanted, instr.type = instr.type, types[slot_of[instr]]
                    start = len(block.body)
                    converted[instr] = builder.bitcast(instr, wanted)
                    added.update(block.body[start:])
        for instr in function.instructions() if converted else ():
            if instr not in added:
                instr.args = [converted.get(arg, arg) for arg in instr.args]


def _rename(function: Function, slot_of: Mapping[Instr, Slot], types: Mapping[Slot, Type]) -> None:
    dominators = Dominators(function.blocks[0])
    frontiers = dominators.frontiers()
    writers: dict[Slot, list[Block]] = defaultdict(list)
    for access, slot in slot_of.items():
        if access.op == "store":
            writers[slot].append(access.block)
    phis: dict[Block, dict[Slot, Instr]] = defaultdict(dict)
    for slot, work in writers.items():
        while work:
            for block in frontiers[work.pop()]:
                if slot not in phis[block]:
                    phis[block][slot] = block.add(Instr("phi", types[slot]))
                    work.append(block)

    replacements: dict[Value, Value] = {}
    history: dict[Slot, list[tuple[Block, Value]]] = defaultdict(list)

    def current(slot: Slot, block: Block) -> Value:
        stack = history[slot]
        while stack and not dominators.dominates(stack[-1][0], block):
            stack.pop()
        return stack[-1][1] if stack else undef(types[slot])

    for block in dominators.preorder:
        for slot, phi in phis[block].items():
            history[slot].append((block, phi))
        for instr in block.body:
            if instr in slot_of and instr.op == "load":
                replacements[instr] = current(slot_of[instr], block)
            elif instr in slot_of:
                history[slot_of[instr]].append((block, instr.args[1]))
                replacements[instr] = undef(VOID)
        for successor in block.successors:
            for slot, phi in phis[successor].items():
                phi.add_incoming(block, current(slot, block))
    function.replace(replacements)


def demote(function: Function) -> None:
    """Leaves no phi, and no value used outside its block but those of the entry."""
    slots: list[Instr] = []

    def new_slot(type: Type) -> Instr:
        slots.append(Instr("alloca", PTR, (), {"size": max(type.size, 1), "align": 1}))
        return slots[-1]

    for block in function.blocks:
        for phi in block.phis:
            slot = new_slot(phi.type)
            for source, value in zip(phi.targets, phi.args, strict=True):
                source.add(Instr("store", VOID, [slot, value], {"align": 1}))
            phi.op, phi.args, phi.targets, phi.attrs = "load", [slot], [], {"align": 1}
        block.body[:0], block.phis = block.phis, []

    homes: dict[Instr, Instr] = {}
    new = set(slots)
    for block in function.blocks:
        loads: dict[Instr, Instr] = {}
        for instr in block:
            for index, arg in enumerate(instr.args):
                if isinstance(arg, Instr) and arg not in new and arg.block not in (block, function.blocks[0]):
                    if arg not in homes:
                        homes[arg] = new_slot(arg.type)
                    instr.args[index] = loads.setdefault(arg, Instr("load", arg.type, [homes[arg]], {"align": 1}))
        block.body[:0] = loads.values()
    for value, home in homes.items():
        value.block.add(Instr("store", VOID, [home, value], {"align": 1}))
    function.blocks[0].body[:0] = slots
    for block in function.blocks:
        for instr in block.body:
            instr.block = block
