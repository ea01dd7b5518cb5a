"""Prefetches for the blocks that a worker will run next.

A worker takes blocks in order of `blockIdx.x`. A tile of a large array is many short runs, too short for the
hardware's prefetcher, but the same runs of the next tile lie a fixed distance on. That distance is the derivative
of the address by `blockIdx.x`, taken through the arithmetic. A wrong guess costs only time.
"""

from __future__ import annotations

from heddle.backend.cpu.vector.gang import Gang
from heddle.ir.builder import Builder, rewrite
from heddle.ir.cfg import Dominators, Loops
from heddle.ir.nodes import Const, Function, Instr, Value, unsigned
from heddle.ir.types import I64
from heddle.passes.pointers import Spaces, strip_constant_offsets

_BLOCKS_AHEAD = 4
_MAX_PREFETCHED_POINTERS = 16
_MAX_LINES = 4
_CACHE_LINE = 64
_ZERO = Const(I64, 0)


def add_prefetches(kernel: Function) -> None:
    """Only for 2D tiles, outside loops. Elsewhere prefetching was measured to gain nothing, or to lose."""
    if not any(i.op == "special" and i.attrs["name"] == "tid.y" for i in kernel.instructions()):
        return
    spaces, loops = Spaces(kernel), Loops(Dominators(kernel.blocks[0]))
    accesses = {
        instr
        for instr in kernel.instructions()
        if instr.op in ("load", "store") and instr.block not in loops.innermost and spaces[instr.args[0]] == "global"
    }
    done: set[Value] = set()

    def add(builder: Builder, instr: Instr) -> None:
        pointer = strip_constant_offsets(instr.args[0])[0] if instr in accesses else None
        if pointer and pointer not in done and len(done) < _MAX_PREFETCHED_POINTERS:
            step = _step(builder, pointer, {})
            if step is not None and step != _ZERO:
                done.add(pointer)
                builder.op("prefetch", builder.offset(instr.args[0], step, _BLOCKS_AHEAD))

    rewrite(kernel, add)


def _step(builder: Builder, value: Value, known: dict[Value, Value | None]) -> Value | None:
    """How much `value` grows from one block to the next, or None if that is not plain."""
    if not isinstance(value, Instr):
        return _ZERO
    if value not in known:
        known[value] = None
        known[value] = _derive(builder, value, known) if len(known) < 64 and value.is_pure else None
    return known[value]


def _derive(builder: Builder, instr: Instr, known: dict[Value, Value | None]) -> Value | None:
    if instr.op == "special":
        return Const(I64, instr.attrs["name"] == "ctaid.x")
    steps = [step for arg in instr.args if (step := _step(builder, arg, known)) is not None]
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
        return builder.op("mul", steps[1 - fixed], builder.resize(instr.args[fixed], I64, signed=True))
    return None


def emit_prefetch(gang: Gang, instr: Instr) -> None:
    """One for each cache line that the gang covers, unless those are many."""
    if form := gang.form(instr.args[0]):
        lines = sorted(
            {(group, at // _CACHE_LINE) for group, at in zip(form.shape.groups, form.shape.offsets, strict=True)}
        )
        for group, line in lines if len(lines) <= _MAX_LINES else ():
            gang.builder.op("prefetch", gang.builder.offset(form.bases[group], line * _CACHE_LINE))
