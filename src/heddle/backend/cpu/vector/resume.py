"""Cuts a gang's code at its barriers, so that it can stop at each and be resumed in the next phase.

A value that is used after a barrier is written to the gang's frame once, where it is made, and read where it is
used. Splats, constant offsets and their like are made again instead. A phi shares its place in the frame with
an input that is dead by then, so an accumulator is never copied.
"""

from __future__ import annotations

from heddle.backend.cpu.vector.grid import GangLoop
from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators, Loop, Loops, predecessors, reachable, split_block
from heddle.ir.nodes import Block, Const, Function, Instr, Value
from heddle.ir.types import I1, PTR, Type, integer
from heddle.passes.loop_form import close_loops


def cut_at_barriers(function: Function, gangs: GangLoop) -> None:
    dominators = Dominators(function.blocks[0])
    with_barrier = {block for block in function.blocks if any(instr.op == "barrier" for instr in block.body)}
    inner = [loop for loop in Loops(dominators).all if loop.blocks.isdisjoint(with_barrier)]
    close_loops(function, reversed(inner), dominators)
    resumptions: dict[Block, Block] = {}
    for block in list(function.blocks):
        for position in reversed([index for index, instr in enumerate(block.body) if instr.op == "barrier"]):
            rest = split_block(function, block, position + 1)
            if block in resumptions:
                resumptions[rest] = resumptions[block]
            resumptions[block] = rest
            block.body.pop()
    uncut = {block: block.successors for block in function.blocks}
    for block, rest in resumptions.items():
        gangs.suspend(Builder(function, block), rest)
    _Frame(function, gangs, uncut).repair()


def _is_cheap(instr: Instr) -> bool:
    if instr.op in ("splat", "load"):
        return instr.is_pure
    if instr.op == "bitcast":
        return not instr.args[0].type.lanes
    if instr.op == "permute":
        return all(isinstance(arg, Instr) and _is_cheap(arg) for arg in instr.args)
    if instr.op in ("add", "offset") and isinstance(instr.args[1], Const):
        inner = instr.args[0]
        return not instr.type.lanes or (
            isinstance(inner, Instr) and inner.op in ("splat", "permute") and _is_cheap(inner)
        )
    return False


def _stored_type(type: Type) -> Type:
    if type.scalar is I1 and type.lanes:
        return integer(type.lanes)
    return type.with_scalar(integer(max(8, 1 << (type.bits - 1).bit_length()))) if type.is_int else type


class _Frame:
    def __init__(self, function: Function, gangs: GangLoop, uncut: dict[Block, list[Block]]) -> None:
        self.function = function
        self.gangs = gangs
        self.uncut = uncut
        self.dominators = Dominators(function.blocks[0])
        self.loops = Loops(self.dominators)
        self.saved: dict[Instr, list[Instr]] = {}
        """The address of each read of a value from the frame; the offsets are filled in last."""
        self.copies: dict[tuple[Instr, Block], Value] = {}
        self.origins: dict[Value, Value] = {}
        """The value that each copy stands for."""

    def repair(self) -> None:
        for block in self.dominators.order:
            body, block.body = block.body, []
            for instr in body:
                instr.args = [self._at(arg, block) for arg in instr.args]
                block.body.append(instr)
            block.terminator.args = [self._at(arg, block) for arg in block.terminator.args]
        originals = {phi: list(phi.args) for block in self.dominators.order for phi in block.phis}
        for phi in originals:
            phi.args = [self._at(arg, source) for arg, source in zip(phi.args, phi.targets, strict=True)]
        self._assign_places(originals)

    def _at(self, value: Value, block: Block) -> Value:
        """The value, as the end of what `block` holds so far can have it."""
        if not isinstance(value, Instr) or block not in self.dominators.rank:
            return value
        if self.dominators.dominates(value.block, block):
            return value
        # Scalars are read once, ahead of any inner loop; a vector is as quick from memory as from a spill.
        for loop in self._inner_loops(block) if not value.type.lanes else ():
            block = self.dominators.parent[loop.header]
        if (value, block) not in self.copies:
            self.copies[value, block] = self._remake(value, block) if _is_cheap(value) else self._read(value, block)
        return self.copies[value, block]

    def _inner_loops(self, block: Block) -> list[Loop]:
        return [loop for loop in self.loops.around(block) if self.gangs.dispatch not in loop.blocks]

    def _remake(self, value: Instr, block: Block) -> Value:
        copy = value.clone()
        copy.args = [self._at(self._original(arg), block) for arg in value.args]
        self.origins[copy] = value
        return block.add(copy)

    def _original(self, value: Value) -> Value:
        return self.origins.get(value, value)

    def _read(self, value: Instr, block: Block) -> Value:
        builder = Builder(self.function, block)
        address = block.add(Instr("offset", PTR, [self.gangs.frame], {"scale": 1}))
        self.saved.setdefault(value, []).append(address)
        read = builder.load(_stored_type(value.type), address)
        if read.type is not value.type:
            convert = "trunc" if read.type.lanes == value.type.lanes else "bitcast"
            read = builder.op(convert, read, type=value.type)
        self.origins[read] = value
        return read

    def _assign_places(self, originals: dict[Instr, list[Value]]) -> None:
        sources = predecessors(self.uncut, self.uncut.__getitem__)
        places: dict[Instr, int] = {}
        shared_with: dict[Instr, Instr] = {}
        for phi, inputs in originals.items():
            for value in inputs if phi in self.saved else ():
                if isinstance(value, Instr) and value in self.saved and shared_with.keys().isdisjoint((phi, value)):
                    edges = [source for source, arg in zip(phi.targets, inputs, strict=True) if arg is value]
                    if self._may_share(phi, value, edges, sources):
                        shared_with[value], shared_with[phi] = phi, phi
        for value, reads in self.saved.items():
            owner, type = shared_with.get(value, value), _stored_type(value.type)
            if owner not in places:
                places[owner] = self.gangs.reserve_offset(type.size, min(type.size, 64))
            for address in reads:
                address.args.append(Const(integer(64), places[owner]))
            if value is owner and value in shared_with:
                self._write_other_inputs(value, originals[value], shared_with, places[owner])
            else:
                position = 0 if value.op == "phi" else value.block.body.index(value) + 1
                self._write(value, value.block, position, places[owner])

    def _may_share(self, phi: Instr, value: Instr, edges: list[Block], sources: dict[Block, list[Block]]) -> bool:
        """Whether the phi is dead once `value` is made, and `value` is wanted by nothing that follows the phi."""
        if value.block is phi.block:
            return False
        if any(len(self.uncut[source]) > 1 for source in phi.targets):
            return False

        def wanted_on_entry(wanted: Instr, uses: list[Block]) -> set[Block]:
            later = [use for use in uses if use is not wanted.block]
            return reachable(later, lambda block: [s for s in sources[block] if s is not wanted.block])

        after_value = value.block.body[value.block.body.index(value) :] if value.op != "phi" else value.block.body
        if not set(after_value).isdisjoint(self.saved[phi]):
            return False
        phi_wanted = wanted_on_entry(phi, [read.block for read in self.saved[phi]])
        value_uses = [read.block for read in self.saved[value]] + edges
        return phi_wanted.isdisjoint(self.uncut[value.block]) and phi.block not in wanted_on_entry(value, value_uses)

    def _write_other_inputs(self, phi: Instr, inputs: list[Value], shared_with: dict[Instr, Instr], place: int) -> None:
        for original, value, source in zip(inputs, phi.args, phi.targets, strict=True):
            if not isinstance(original, Instr) or shared_with.get(original) is not phi:
                self._write(value, source, len(source.body), place)

    def _write(self, value: Value, block: Block, position: int, place: int) -> None:
        rest = block.body[position:]
        del block.body[position:]
        builder, type = Builder(self.function, block), _stored_type(value.type)
        stored = builder.resize(value, type.scalar) if type.is_int and type.lanes == value.type.lanes else value
        builder.store(builder.offset(self.gangs.frame, place), builder.bitcast(stored, type))
        block.body += rest
