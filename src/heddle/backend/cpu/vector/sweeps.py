"""Finds the accesses that sweep through global memory, each block taking the stretch after the last one's."""

from __future__ import annotations

from functools import partial, reduce

from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.runs import items_in_runs
from heddle.ir.nodes import Function, Instr, Value, is_special
from heddle.ir.types import I64
from heddle.passes.addresses import values_computed_from
from heddle.passes.pointers import Spaces


class Sweeps:
    def __init__(self, gang: Gang, kernel: Function, spaces: Spaces) -> None:
        self.gang = gang
        loops, instructions = gang.uniformity.schedule.loops, list(kernel.instructions())
        self.loop_of = loops.innermost
        self._items = {loop: items for loop in loops.all if (items := items_in_runs(kernel, loop))}
        by_block = values_computed_from(kernel, (i for i in instructions if is_special(i, "ctaid")))
        plain = (i for i in instructions if i.op in ("load", "store") and not i.is_ordered)
        self.accesses = [i for i in plain if i.args[0] in by_block and spaces[i.args[0]] == "global"]

    def is_counted(self, access: Instr) -> bool:
        """Whether the number of times that it runs in a launch is known, or nearly."""
        loop = self.loop_of.get(access.block)
        return not loop or (loop in self._items and self.gang.uniformity.is_uniform(self._items[loop]))

    def overflows_caches(self, access: Instr, bytes_each: int) -> Value:
        """Whether this many bytes for each time that a counted access runs are more than the caches hold."""
        builder, loop = self.gang.builder, self.loop_of.get(access.block)
        sides = (builder.special(f"{name}.{axis}") for name in ("ntid", "nctaid") for axis in "xyz")
        factors = (builder.resize(each, I64) for each in ([self.gang.scalar(self._items[loop])] if loop else sides))
        total = builder.op("mul", reduce(partial(builder.op, "mul"), factors), bytes_each)
        return builder.compare("ugt", total, builder.op("context", type=I64, name="cached_bytes"))
