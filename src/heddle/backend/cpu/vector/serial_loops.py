"""Finds loops that run faster one lane after another, and moves each into a function of its own.

A gather costs about three cycles a lane, where a scalar load costs a third of one. So a loop that does little but
follow each thread's own indices, as a walk along a row or down a tree does, loses by being widened. Running the
lanes in turn is a legal schedule for any loop in which they do not talk to each other.
"""

from __future__ import annotations

from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.scattered import first_equal_lanes, fixed_index, is_computed_index
from heddle.backend.cpu.vector.windows import find_windows
from heddle.ir.builder import Builder
from heddle.ir.cfg import Loop, clone_blocks
from heddle.ir.nodes import Block, Const, Function, Instr, Param, Value, is_op, moved_type, undef
from heddle.ir.types import I32, results
from heddle.llvm.call_site import unpack
from heddle.passes.pointers import Spaces, strip_constant_offsets
from heddle.passes.uniformity import Uniformity

# Cycles for one lane, roughly.
_SCALAR_OP = 0.3
_GATHER = 3.0
_CACHE_MISS = 3.0
_MISPREDICTION = 3.0
_SHORTEST_ROUND = 3.0

_IDLE_LANES = 1.4
_INNER_ROUNDS = 8
_MAX_LIVE_VALUES = 24


def outline_serial_loops(kernel: Function, uniformity: Uniformity, target: CpuTarget) -> bool:
    """The kernel must be in loop form, and needs analysing again if this returns True."""
    costs = _Costs(kernel, uniformity, target)
    work = [loop for loop in uniformity.schedule.loops.all if not loop.parent]
    chosen = []
    while work:
        loop = work.pop()
        if costs.favour_serial(loop):
            chosen.append(loop)
        else:
            work += loop.children
    return any([_outline(kernel, loop, uniformity) for loop in chosen])  # noqa: C419


class _Costs:
    def __init__(self, kernel: Function, uniformity: Uniformity, target: CpuTarget) -> None:
        self.uniformity = uniformity
        self.target = target
        self.spaces = Spaces(kernel)

    def favour_serial(self, loop: Loop) -> bool:
        body = [instr for block in loop.blocks for instr in block.body]
        if not all(map(self._can_run_alone, body)):
            return False
        widened, serial = self._of_round(loop)
        return widened > 1.2 * serial

    def _can_run_alone(self, instr: Instr) -> bool:
        if instr.op in ("atomic", "cas"):
            return self.spaces[instr.args[0]] not in ("shared", "local")
        if instr.op == "call":
            return instr.is_pure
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
        return widened * idle, max(serial, _SHORTEST_ROUND)

    def _of_instruction(self, instr: Instr, loop: Loop) -> tuple[float, float]:
        in_vectors = instr.type.size / self.target.vector_bytes
        if instr.op in ("atomic", "cas"):
            is_shared_target = self.uniformity.is_uniform(instr.args[0])
            return (1 if is_shared_target else 20), 20
        if instr.op not in ("load", "store"):
            return (in_vectors if self.uniformity.shape(instr) is None else 0), _SCALAR_OP * (instr.op != "offset")
        pointer, _ = strip_constant_offsets(instr.args[0])
        shape = self.uniformity.shape(pointer)
        is_on_chip = self.spaces[pointer] in ("shared", "local")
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
        return _GATHER + _CACHE_MISS * (moves and not is_on_chip) / 2, _SCALAR_OP


def _outline(kernel: Function, loop: Loop, uniformity: Uniformity) -> bool:
    """The function returns which exit it took, then a value for each phi of every exit."""
    schedule = uniformity.schedule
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
    if not exits or len(inputs) + len(outputs) > _MAX_LIVE_VALUES:
        return False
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
    return True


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
