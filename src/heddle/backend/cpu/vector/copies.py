"""Copies of a few 16-byte pieces, such as an `int4`. Each lane's bytes move whole, and are never taken apart."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.scattered import Addresses
from heddle.ir.nodes import Instr, Value, unsigned
from heddle.ir.types import I32
from heddle.passes.pointers import strip_constant_offsets


def emit_short_copy(gang: Gang, copy: Instr) -> None:
    builder, size = gang.builder, unsigned(copy.args[2]) or 0

    def move(target: Value, source: Value, count: int = 1) -> list[Value]:
        builder.store(target, builder.load(I32.vector(count * size // I32.size), source, 1), 1)
        return []

    def by_lane() -> Sequence[Value]:
        target, source = (Addresses(gang, *strip_constant_offsets(pointer)) for pointer in copy.args[:2])
        return gang.each_lane([target.lanes, source.lanes], [], lambda to, at: move(target.of(to), source.of(at)))

    forms = [form for pointer in copy.args[:2] if (form := gang.form(pointer))]
    runs = _runs(forms, size, gang.lanes) if len(forms) == 2 else []
    if not runs or len(runs) > gang.lanes // 4:
        by_lane()
        return

    def by_run() -> Sequence[Value]:
        for run in runs:
            move(gang.scalar(copy.args[0], run.start), gang.scalar(copy.args[1], run.start), len(run))
        return []

    is_regular = builder.op("and", builder.op("and", forms[0].guard, forms[1].guard), gang.is_full())
    builder.either(is_regular, by_run, by_lane, likely=0)


def _runs(forms: Sequence[Form], size: int, lanes: int) -> list[range]:
    """Cuts the gang into stretches whose bytes are consecutive at both ends of the copy."""

    def follows(lane: int) -> bool:
        shapes = (form.shape for form in forms)
        return all(
            s.groups[lane] == s.groups[lane - 1] and s.offsets[lane] == s.offsets[lane - 1] + size for s in shapes
        )

    starts = [lane for lane in range(lanes) if lane == 0 or not follows(lane)]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], lanes], strict=True)]
