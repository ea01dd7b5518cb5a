"""Prefetches for what the hardware's prefetcher cannot foresee. A wrong guess costs only time.

A tile of a large array is many short runs, but a worker takes blocks in order of `blockIdx.x`, so the same runs of
the next tile lie a fixed distance on. A loop down a column likewise takes a short run in each round. Either distance
is a derivative of the address, taken through the arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from heddle.backend.cpu.vector.grid_strides import GridStride, find_grid_strides
from heddle.backend.cpu.vector.lines import CACHE_LINE, PAGE
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.cfg import Dominators, Loop, Loops
from heddle.ir.nodes import Const, Function, Instr, Value, is_op, is_special, signed, unsigned
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I64
from heddle.passes.addresses import lane_dependent_values
from heddle.passes.pointers import Spaces, strip_constant_offsets

STEPS_AHEAD = 4
MAX_PREFETCHED_POINTERS = 16
_SHORT_LOOP = 20  # The processor itself looks many rounds of such a loop ahead.
_INSTRUCTIONS_A_PREFETCH = 8
_MAX_DERIVED = 64
_WALK_AHEAD = (1024, 1088)
_ZERO = Const(I64, 0)

_Ahead = Callable[[Builder, Instr, Value, Loop | None], Value | None]
"""What to prefetch for an access, given its pointer less any constant offset, and its loop."""


def is_tiled(kernel: Function) -> bool:
    return any(is_special(instr, "tid.y") for instr in kernel.instructions())


def add_prefetches(kernel: Function) -> None:
    """For 2D tiles outside loops, and for long loops that have no prefetch yet."""
    loops, dependent = Loops(Dominators(kernel.blocks[0])), lane_dependent_values(kernel)
    allowances: dict[Loop | None, int] = {None: MAX_PREFETCHED_POINTERS * is_tiled(kernel)}
    for loop in loops.all:
        is_covered = any(instr.op == "prefetch" for block in loop.blocks for instr in block.body)
        size = 0 if loop.children or is_covered else sum(len(block.body) for block in loop.blocks)
        allowances[loop] = min(size // _INSTRUCTIONS_A_PREFETCH, MAX_PREFETCHED_POINTERS) if size > _SHORT_LOOP else 0

    def ahead(builder: Builder, access: Instr, pointer: Value, loop: Loop | None) -> Value | None:
        if loop and (access.op != "load" or pointer not in dependent):
            return None
        step = _Derivative(builder, loop, dependent).of(pointer)
        is_near = isinstance(step, Const) and abs(signed(step) or 0) < (PAGE if loop else 1)
        return None if step is None or is_near else builder.offset(access.args[0], step, STEPS_AHEAD)

    _prefetch_each_pointer(kernel, loops, allowances, ahead)


def prefetch_grid_strides(kernel: Function) -> None:
    """A gang asks for its later rounds, and towards the end for the next gang's first."""
    strides = [each for each in find_grid_strides(Loops(Dominators(kernel.blocks[0]))) if not each.loop.children]
    dependent = lane_dependent_values(kernel) if strides else set()
    distances = {each.counter: _distance_ahead(kernel, each) for each in strides if each.bound.limit not in dependent}
    if distances:
        prefetch_by_counter(kernel, distances, dependent)


def prefetch_by_counter(
    kernel: Function, distances: Mapping[Instr, Value], dependent: set[Value], *operands: Value, **attrs: Any
) -> None:
    """In the loop of each of these counters, asks for what it will touch once the counter has gone that far on."""
    loops = Loops(Dominators(kernel.blocks[0]))

    def ahead(builder: Builder, access: Instr, pointer: Value, loop: Loop | None) -> Value | None:
        step = _Derivative(builder, loop, dependent, distances).of(pointer)
        return None if step is None or step == _ZERO else builder.offset(access.args[0], step)

    counted: list[Loop | None] = [loops.headed_by[counter.block] for counter in distances]
    _prefetch_each_pointer(kernel, loops, dict.fromkeys(counted, MAX_PREFETCHED_POINTERS), ahead, *operands, **attrs)


def _prefetch_each_pointer(
    kernel: Function, loops: Loops, allowances: dict[Loop | None, int], ahead: _Ahead, *operands: Value, **attrs: Any
) -> None:
    """Once for each pointer to global memory, until its loop's allowance is spent."""
    spaces = Spaces(kernel)
    accesses = {
        instr: loops.innermost.get(instr.block)
        for instr in kernel.instructions()
        if instr.op in ("load", "store") and spaces[instr.args[0]] == "global"
    }
    done: set[Value] = set()

    def add(builder: Builder, instr: Instr) -> None:
        if instr not in accesses or not allowances.get(loop := accesses[instr]):
            return
        pointer = strip_constant_offsets(instr.args[0])[0]
        if pointer not in done and (address := ahead(builder, instr, pointer, loop)):
            done.add(pointer)
            allowances[loop] -= 1
            builder.op("prefetch", address, *operands, **attrs, **_purpose(instr))

    rewrite(kernel, add)


def _purpose(access: Instr) -> dict[str, Any]:
    """A store's prefetch is built with the store, which may turn out to go past the caches."""
    return {"to_write": True} if access.op == "store" else {}


def _distance_ahead(kernel: Function, stride: GridStride) -> Value:
    """In items, for each round."""
    builder, latch = Builder(kernel, stride.before), stride.loop.latches[0]
    step = stride.step(builder)
    rounds = builder.op("add", builder.op("udiv", builder.op("sub", stride.items(builder), 1), step), 1)
    ahead = builder.op("umin", rounds, STEPS_AHEAD)
    before_end = builder.op("sub", rounds, ahead)
    onward, around = builder.op("mul", ahead, step), builder.op("sub", WARP_SIZE, builder.op("mul", before_end, step))
    left = Builder(kernel, stride.loop.header).phi(I64, [(stride.before, before_end)])
    left.add_incoming(latch, Builder(kernel, latch).op("sub", left, 1))
    with at_start(kernel, stride.loop.header) as builder:
        return builder.op("select", builder.compare("sgt", left, 0), onward, around)


class _Derivative:
    """How much a value grows from one round of the loop to the next, or with no loop from one block to the next."""

    def __init__(
        self, builder: Builder, loop: Loop | None, dependent: set[Value], given: Mapping[Instr, Value] | None = None
    ) -> None:
        self._builder, self._loop, self._dependent = builder, loop, dependent
        self._known: dict[Value, Value | None] = dict((given or {}).items())
        self._follows_inductions = given is None

    def of(self, value: Value) -> Value | None:
        """None if that is not plain."""
        if not isinstance(value, Instr) or (self._loop and value.block not in self._loop.blocks):
            return _ZERO
        if value not in self._known:
            self._known[value] = None
            if value.op == "phi":
                self._known[value] = self._of_induction(value) if self._follows_inductions else None
            elif len(self._known) < _MAX_DERIVED and value.is_pure:
                self._known[value] = self._derive(value)
        return self._known[value]

    def _of_induction(self, phi: Instr) -> Value | None:
        loop = self._loop
        if not loop or phi.block is not loop.header or len(loop.latches) != 1:
            return None
        step = is_op(phi.incoming(loop.latches[0]), "add", "offset")
        if not step or step.args.count(phi) != 1:
            return None
        amount = step.args[1 - step.args.index(phi)]
        if isinstance(amount, Instr) and amount.block in loop.blocks:
            return None
        return self._times(Const(I64, step.attrs.get("scale", 1)), amount)

    def _times(self, step: Value, factor: Value) -> Value | None:
        if self._loop and factor in self._dependent:
            return None
        if self._loop and is_special(factor, "ntid.x"):
            return None  # The block reads on from where it stopped, which the hardware foresees.
        return self._builder.op("mul", step, self._builder.resize(factor, I64, signed=True))

    def _derive(self, instr: Instr) -> Value | None:
        builder = self._builder
        if instr.op == "special":
            return Const(I64, not self._loop and instr.attrs["name"] == "ctaid.x")
        steps = [step for arg in instr.args if (step := self.of(arg)) is not None]
        if len(steps) < len(instr.args):
            return None
        if all(step == _ZERO for step in steps):
            return _ZERO
        if instr.op in ("sext", "zext", "trunc"):
            return steps[0]
        if instr.op in ("add", "sub"):
            return builder.op(instr.op, *steps)
        if instr.op == "offset":
            return builder.op("add", steps[0], builder.op("mul", steps[1], instr.attrs["scale"]))
        if instr.op == "shl" and (amount := unsigned(instr.args[1])) is not None:
            return builder.op("shl", steps[0], amount)
        if instr.op == "mul" and _ZERO in steps:
            fixed = steps.index(_ZERO)
            return self._times(steps[1 - fixed], instr.args[fixed])
        return None


def prefetch_walks(function: Function) -> None:
    """For a loop that lanes take in turn. Where each walks along its own row, the next lanes' rows mostly follow."""
    entry = function.blocks[0]
    builder, header = Builder(function, entry), entry.successors[0]
    starts: dict[Value, Value] = {phi: phi.incoming(entry) for phi in header.phis if _is_counter(phi)}

    def at_first(value: Value) -> Value | None:
        if value in starts or not isinstance(value, Instr):
            return starts.get(value, value)
        args = list(map(at_first, value.args)) if value.op in ("offset", "sext", "zext") else [None]
        return None if None in args else builder.like(value, filter(None, args))

    pointers = (strip_constant_offsets(i.args[0])[0] for i in function.instructions() if i.op == "load")
    walks = [pointer for pointer in dict.fromkeys(pointers) if isinstance(pointer, Instr)]
    for start in filter(None, map(at_first, walks[:MAX_PREFETCHED_POINTERS])):
        for distance in _WALK_AHEAD:
            builder.op("prefetch", builder.offset(start, distance))


def _is_counter(phi: Instr) -> bool:
    steps = (is_op(arg, "add", "offset") for arg in phi.args)
    return any(step and step.args[0] is phi and 0 < (signed(step.args[1]) or 0) <= CACHE_LINE for step in steps)
