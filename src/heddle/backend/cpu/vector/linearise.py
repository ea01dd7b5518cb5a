"""Builds a gang's control flow from a thread's, following the schedule.

At each point of the new code it is known at which blocks lanes may be waiting, and for each such block there is
a mask and the values that its phis will have. Taking an edge adds to these; the gang then jumps to the earliest
waiting block. Where jumps meet, the masks and values meet in phis, so SSA form needs no repair.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from heddle.backend.cpu.vector.instructions import Instructions, is_cheap
from heddle.backend.cpu.vector.meetings import MissedMeetings, names_lanes
from heddle.backend.cpu.vector.memory import OWNED_SPACES
from heddle.backend.cpu.vector.mover import tests_mask
from heddle.ir.cfg import Loop
from heddle.ir.nodes import Block, Instr, Undef, Value, undef, unsigned
from heddle.ir.ops import BARRIERS
from heddle.passes.schedule import live_targets

_MAX_VERSIONED_LOOP = 400


class _Waiting(NamedTuple):
    mask: Value
    values: tuple[Value, ...]
    """For each phi in turn, its vector or its bases."""
    is_occupied: bool
    """Whether the mask is sure to have a lane."""


_State = dict[Block, _Waiting]


class Lineariser:
    def __init__(self, instructions: Instructions) -> None:
        self.instructions = instructions
        self.gang = instructions.gang
        self.builder = self.gang.builder
        self.uniformity = self.gang.uniformity
        self.schedule = self.uniformity.schedule
        self.divergence = self.uniformity.divergence
        self._arrivals: dict[Block, list[tuple[Block, _State]]] = {}
        self._entered: dict[Block, _Waiting] = {}
        self._headers: dict[Block, tuple[Block, _State]] = {}
        self._done = self.builder.function.new_block()
        self._meetings = MissedMeetings(self.gang)

    def emit(self, mask: Value) -> None:
        self._go({self.schedule.order[0]: _Waiting(mask, (), True)})
        self._emit_blocks(self.schedule.order)
        self.builder.block = self._done

    def _emit_blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block not in self._arrivals:
                continue
            state = self._merge(self._arrivals.pop(block))
            if loop := self.schedule.loops.headed_by.get(block):
                self._emit_loop(loop, state)
            else:
                self._emit_block(block, state)

    # Jumps

    def _go(self, state: _State) -> None:
        """Leaves the current block open; `_merge` ends it."""
        if state:
            first = min(state, key=self.schedule.position.__getitem__)
            self._arrivals.setdefault(first, []).append((self.builder.block, state))
        else:
            self.builder.jump(self._done)

    def _nobody(self, block: Block) -> _Waiting:
        values: list[Value] = []
        for phi in block.phis:
            shape = self.uniformity.shape(phi)
            values += [undef(phi.type)] * len(shape.leaders) if shape else [undef(phi.type.vector(self.gang.lanes))]
        return _Waiting(self.gang.no_lanes, tuple(values), False)

    def _merge(self, arrivals: Sequence[tuple[Block, _State]]) -> _State:
        builder = self.builder
        if len(arrivals) == 1:
            builder.block = arrivals[0][0]
            return dict(arrivals[0][1])
        sources, meeting = [source for source, _ in arrivals], builder.function.new_block()
        for builder.block in sources:
            builder.jump(meeting)
        builder.block = meeting

        def meet(values: Sequence[Value]) -> Value:
            if all(value == values[0] for value in values):
                return values[0]
            return builder.phi(values[0].type, zip(sources, values, strict=True))

        merged = {}
        for block in dict.fromkeys(block for _, state in arrivals for block in state):
            masks, values, occupied = zip(
                *(state.get(block) or self._nobody(block) for _, state in arrivals), strict=True
            )
            merged[block] = _Waiting(meet(masks), tuple(map(meet, zip(*values, strict=True))), all(occupied))
        return merged

    def _take_edge(self, state: _State, source: Block, target: Block, mask: Value, is_occupied: bool) -> _State:
        gang, earlier = self.gang, state.get(target)
        values: list[Value] = []
        for phi in target.phis:
            value, shape = phi.incoming(source), self.uniformity.shape(phi)
            if shape is None:
                vector = gang.vector(value)
                values.append(gang.blend(mask, vector, earlier.values[len(values)]) if earlier else vector)
            elif isinstance(value, Undef):
                values += [value] * len(shape.leaders)
            else:
                values += [gang.plus(gang.scalar(value, lane), -shape.offsets[lane]) for lane in shape.leaders]
        if earlier:
            mask, is_occupied = self.builder.op("or", earlier.mask, mask), is_occupied or earlier.is_occupied
        return state | {target: _Waiting(mask, tuple(values), is_occupied)}

    # Loops

    def _emit_loop(self, loop: Loop, state: _State) -> None:
        start = self.schedule.position[loop.header]
        blocks = self.schedule.order[start : start + len(loop.blocks)]
        builder, entering = self.builder, state[loop.header]
        self.gang.mask = entering.mask
        versions = [(builder.block, entering)]
        if self._deserves_full_version(loop):
            full, partial = builder.function.new_block(), builder.function.new_block()
            builder.branch(self.gang.is_full(), full, partial, likely=0)
            versions = [(full, entering._replace(mask=self.gang.all_lanes)), (partial, entering)]
        for builder.block, entering in versions:
            self._emit_block(loop.header, self._open_loop(loop, state | {loop.header: entering}))
            self._emit_blocks(blocks[1:])

    def _deserves_full_version(self, loop: Loop) -> bool:
        """An inner loop that all lanes go round together gets a copy without masks, if its accesses test them."""
        if self.gang.is_known_full() or loop.children or self._mask_changes(loop):
            return False
        body = [instr for block in loop.blocks for instr in block.body]
        if len(body) > _MAX_VERSIONED_LOOP or any(instr.op in BARRIERS for instr in body):
            return False
        return any(
            tests_mask(self.gang.target, instr.op == "load", self.instructions.spaces[instr.args[0]] in OWNED_SPACES)
            for instr in body
            if instr.op in ("load", "store") and not self.uniformity.is_uniform(instr.args[0])
        )

    def _mask_changes(self, loop: Loop) -> bool:
        return loop in self.divergence.loops or any(block.terminator.op == "retire" for block in loop.blocks)

    def _open_loop(self, loop: Loop, state: _State) -> _State:
        """Gives phis to all that a round may change: the header's values, and the lanes that have left."""
        builder, before = self.builder, self.builder.block
        header = builder.function.new_block()
        builder.jump(header)
        builder.block = header
        carried = {}
        for block in [loop.header, *(self.schedule.exits[loop] if loop in self.divergence.loops else ())]:
            mask, values, is_occupied = state.get(block) or self._nobody(block)
            if self._mask_changes(loop):
                mask = builder.phi(mask.type, [(before, mask)])
            values = tuple(builder.phi(value.type, [(before, value)]) for value in values)
            carried[block] = _Waiting(mask, values, is_occupied)
        self._headers[loop.header] = (header, carried)
        return state | carried

    def _close_loop(self, target: Block, state: _State) -> None:
        header, carried = self._headers[target]
        for block, waiting in carried.items():
            now = state[block]
            for phi, value in zip([waiting.mask, *waiting.values], [now.mask, *now.values], strict=True):
                if isinstance(phi, Instr) and phi.block is header and phi.op == "phi":
                    phi.add_incoming(self.builder.block, value)
        self.builder.jump(header)

    # Blocks

    def _emit_block(self, block: Block, state: _State) -> None:
        gang, builder, here = self.gang, self.builder, state.pop(block)
        if earlier := self.schedule.same_lanes_as.get(block):
            here = self._entered[earlier]._replace(values=here.values)
        if unsigned(here.mask) == 0:
            return self._go(state)
        if not here.is_occupied and unsigned(here.mask) is None and not self._may_run_empty(block):
            body, skip = builder.function.new_block(), builder.function.new_block()
            builder.branch(builder.compare("ne", here.mask, 0), body, skip)
            builder.block = skip
            self._go(state)
            builder.block, here = body, here._replace(is_occupied=True)
        self._entered[block] = here
        gang.mask = here.mask
        values = iter(here.values)
        for phi in block.phis:
            shape = self.uniformity.shape(phi)
            gang.define(phi, *(next(values) for _ in (shape.leaders if shape else [0])))
        elsewhere = {other: waiting.mask for other, waiting in state.items()}
        for instr in block.body:
            if names_lanes(instr):
                self._meetings.at_warp_op(instr, elsewhere)
            with self._meetings.across(instr) if instr.op in BARRIERS else nullcontext():
                self.instructions.emit(instr)
        builder.location = block.terminator.location
        return self._emit_terminator(block, state, here.is_occupied)

    def _may_run_empty(self, block: Block) -> bool:
        if block.terminator.op == "trap" or any(target in self.schedule.loops.headed_by for target in block.successors):
            return False
        return is_cheap(block) and (block.terminator.op != "branch" or block in self.uniformity.divergent_branches)

    def _emit_terminator(self, block: Block, state: _State, is_occupied: bool) -> None:
        gang, builder, end, targets = self.gang, self.builder, block.terminator, live_targets(block)
        if end.op == "trap":
            builder.end("trap", **end.attrs)
        elif not targets:
            self._go(state)
        elif len(targets) == 1:
            state = self._take_edge(state, block, targets[0], gang.mask, is_occupied)
            if self.schedule.position[targets[0]] <= self.schedule.position[block]:
                self._close_loop(targets[0], state)
            else:
                self._go(state)
        elif block in self.uniformity.divergent_branches:
            holds = gang.bits(end.args[0])
            for target, lanes in zip(targets, (holds, builder.invert(holds)), strict=True):
                state = self._take_edge(state, block, target, builder.op("and", gang.mask, lanes), False)
            self._go(state)
        else:
            arms = builder.function.new_block(), builder.function.new_block()
            builder.branch(gang.scalar(end.args[0]), *arms)
            for builder.block, target in zip(arms, targets, strict=True):
                self._go(self._take_edge(state, block, target, gang.mask, is_occupied))
