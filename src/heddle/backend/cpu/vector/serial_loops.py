"""Finds loops that run faster one lane after another, and moves each into a function of its own.

A gather costs about three cycles a lane, where a scalar load costs a third of one. So a loop that does little but
follow each thread's own indices, as a walk along a row or down a tree does, loses by being widened. So does the end
of a loop that only a few lanes are still in. Running the lanes in turn is a legal schedule for any loop in which they
do not talk to each other.
"""

from __future__ import annotations

from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.divisions import DIVISIONS
from heddle.backend.cpu.vector.memory import OWNED_SPACES
from heddle.backend.cpu.vector.prefetch import prefetch_walks
from heddle.backend.cpu.vector.records import LARGEST_RECORD
from heddle.backend.cpu.vector.scattered import first_equal_lanes, fixed_index, is_computed_index
from heddle.backend.cpu.vector.windows import find_windows
from heddle.ir.builder import Builder
from heddle.ir.cfg import Loop, clone_beside
from heddle.ir.nodes import Block, Const, Function, Instr, Value, is_op, moved_type
from heddle.passes.loop_form import put_in_loop_form
from heddle.passes.outline import outline_loop
from heddle.passes.pointers import Spaces, strip_constant_offsets
from heddle.passes.schedule import Schedule
from heddle.passes.uniformity import Uniformity

# Cycles for one lane, roughly.
_SCALAR_OP = 0.3
_GATHER = 3.0
_DIVISION = 7.0
_CACHE_MISS = 3.0
_MISPREDICTION = 3.0
_SHORTEST_ROUND = 3.0
_LOAD_LATENCY = 5.0
_FIELD = 0.4

_IDLE_LANES = 1.4
_FEWEST_STRAGGLERS = 4
_INNER_ROUNDS = 8
_MAX_LIVE_VALUES = 24


def outline_serial_loops(kernel: Function, uniformity: Uniformity, target: CpuTarget) -> bool:
    """The kernel must be in loop form, and needs analysing again if this returns True."""
    costs = LoopCosts(kernel, uniformity, target)
    work = [loop for loop in uniformity.schedule.loops.all if not loop.parent]
    chosen: list[tuple[Loop, int]] = []
    while work:
        loop = work.pop()
        if costs.favour_serial(loop):
            chosen.append((loop, 0))
        elif lanes := costs.stragglers(loop):
            chosen.append((loop, lanes))
        else:
            work += loop.children
    if not chosen:
        return False
    # Only now may the kernel change, since the analysis knows nothing of the copies.
    headers = [
        _copy_for_stragglers(kernel, loop, uniformity.schedule, lanes) if lanes else loop.header
        for loop, lanes in chosen
    ]
    put_in_loop_form(kernel)
    schedule = Schedule(kernel)
    for header in headers:
        prefetch_walks(outline_loop(kernel, schedule.loops.headed_by[header], schedule))
    return True


def _copy_for_stragglers(kernel: Function, loop: Loop, schedule: Schedule, lanes: int) -> Block:
    """Once no more than `lanes` are left in the loop, they go on in a copy of it. Returns the copy's header."""
    copies = clone_beside(kernel, sorted(loop.blocks, key=schedule.position.__getitem__), {})
    latch, header = loop.latches[0], copies[loop.header]
    for phi, copy in zip(loop.header.phis, header.phis, strict=True):
        copy.remove_incoming(schedule.dominators.parent[loop.header])
        copy.add_incoming(latch, phi.incoming(latch))
    builder = Builder(kernel, latch)
    builder.branch(
        builder.compare("ugt", builder.op("popcount", builder.op("active_mask")), lanes), loop.header, header
    )
    return header


class LoopCosts:
    def __init__(self, kernel: Function, uniformity: Uniformity, target: CpuTarget) -> None:
        self.uniformity = uniformity
        self.target = target
        self.spaces = Spaces(kernel)

    def favour_serial(self, loop: Loop) -> bool:
        if not self._can_outline(loop):
            return False
        widened, serial = self._of_round(loop)
        return widened > 1.2 * serial

    def stragglers(self, loop: Loop) -> int:
        """So few lanes are faster one by one than as a gang; 0 if the gang had better go on to the end."""
        if loop.children or loop not in self.uniformity.divergence.loops or not self._can_outline(loop):
            return 0
        widened, serial = self._of_round(loop)
        lanes = min(int(self.uniformity.lanes * widened / _IDLE_LANES / serial), self.uniformity.lanes // 4)
        return lanes if lanes >= _FEWEST_STRAGGLERS else 0

    def _can_outline(self, loop: Loop) -> bool:
        body = [instr for block in loop.blocks for instr in block.body]
        exits = self.uniformity.schedule.exits[loop]
        inputs = {
            arg for instr in body for arg in instr.args if isinstance(arg, Instr) and arg.block not in loop.blocks
        }
        live = len(inputs) + sum(len(block.phis) for block in [loop.header, *exits])
        return bool(exits) and live <= _MAX_LIVE_VALUES and all(map(self._can_run_alone, body))

    def _can_run_alone(self, instr: Instr) -> bool:
        if instr.op in ("atomic", "cas"):
            return self.spaces[instr.args[0]] not in OWNED_SPACES
        if instr.op in ("call", "prefetch"):
            return instr.is_pure or instr.op == "prefetch"
        return (instr.is_pure and instr.op != "special") or (instr.op in ("load", "store") and not instr.is_ordered)

    def _of_round(self, loop: Loop) -> tuple[float, float]:
        """The cycles a lane for one round, as vectors and as scalars."""
        widened = serial = 0.0
        for block in sorted(loop.blocks, key=self.uniformity.schedule.position.__getitem__):
            if self.uniformity.schedule.loops.innermost[block] is not loop:
                continue
            is_inner_choice = block in self.uniformity.divergent_branches and loop.blocks.issuperset(block.successors)
            serial += _MISPREDICTION * is_inner_choice
            for instr in block.body:
                wide, scalar = self._of_instruction(instr, loop)
                widened, serial = widened + wide, serial + scalar
        for wide, scalar in map(self._of_round, loop.children):
            widened, serial = widened + _INNER_ROUNDS * wide, serial + _INNER_ROUNDS * scalar
        idle = _IDLE_LANES if loop in self.uniformity.divergence.loops else 1
        return widened * idle, max(serial, _SHORTEST_ROUND, self._chase(loop))

    def _chase(self, loop: Loop) -> float:
        """How long a round waits for the last, as when it loads its next address. A gang overlaps its lanes' waits."""
        longest = 0.0
        body = [i for block in sorted(loop.blocks, key=self.uniformity.schedule.position.__getitem__) for i in block]
        for phi in loop.header.phis:
            ready: dict[Value, float] = {phi: 0}
            for instr in body:
                if instr is not phi and (times := [ready[arg] for arg in instr.args if arg in ready]):
                    ready[instr] = max(times) + (_LOAD_LATENCY if instr.op == "load" else instr.op != "offset")

            longest = max(longest, *(ready.get(arg, 0) for arg in phi.args))
        return longest

    def _of_instruction(self, instr: Instr, loop: Loop) -> tuple[float, float]:
        if instr.op == "prefetch":
            return 0, _SCALAR_OP
        in_vectors = instr.type.size / self.target.vector_bytes
        if instr.op in ("atomic", "cas"):
            is_shared_target = self.uniformity.is_uniform(instr.args[0])
            return (1 if is_shared_target else 20), 20
        if instr.op in DIVISIONS and not isinstance(instr.args[-1], Const):
            return (_DIVISION / 5 if self.uniformity.shape(instr) is None else 0), _DIVISION
        if instr.op in ("fdiv", "sqrt"):
            return (instr.type.size / 5 if self.uniformity.shape(instr) is None else 0), _DIVISION / 2
        if instr.op not in ("load", "store"):
            return (in_vectors if self.uniformity.shape(instr) is None else 0), _SCALAR_OP * (instr.op != "offset")
        pointer, _ = strip_constant_offsets(instr.args[0])
        shape = self.uniformity.shape(pointer)
        is_on_chip = self.spaces[pointer] in OWNED_SPACES
        moves = isinstance(pointer, Instr) and pointer.block in loop.blocks
        # Where a gang reads whole lines, one lane alone would use a word of each.
        strided_alone = _SCALAR_OP + _CACHE_MISS * (moves and not is_on_chip)
        if shape and (shape.is_stepped or find_windows(shape, (0,), moved_type(instr).size, self.target.vector_bytes)):
            return 0.1, _SCALAR_OP if shape.is_stepped else strided_alone
        if shape and is_on_chip:
            return 1, _SCALAR_OP
        if (step := is_op(pointer, "offset")) and not shape and is_computed_index(self.uniformity, step.args[1]):
            return _GATHER / 3, strided_alone
        if index := fixed_index(self.uniformity, instr):
            distinct = len(set(first_equal_lanes(self.uniformity, index))) / self.uniformity.lanes
            return _GATHER / 2 * distinct, _SCALAR_OP
        visit, fields = _GATHER + _CACHE_MISS * (moves and not is_on_chip) / 2, _fields_loaded_with(instr)
        return (visit if fields < 2 else visit / fields / 2 + _FIELD), _SCALAR_OP


def _fields_loaded_with(access: Instr) -> int:
    pointer, offset = strip_constant_offsets(access.args[0])
    others = (strip_constant_offsets(each.args[0]) for each in access.block.body if each.op == access.op == "load")
    return sum(base is pointer and abs(at - offset) < LARGEST_RECORD for base, at in others)
