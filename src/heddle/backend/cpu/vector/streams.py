"""Builds a gang's prefetches. The hardware's prefetcher stops at every page, so a large sweep asks for the next."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.lines import emit_prefetch, prefetch_next_page
from heddle.backend.cpu.vector.prefetch import MAX_PREFETCHED_POINTERS, is_tiled
from heddle.backend.cpu.vector.sweeps import Sweeps
from heddle.ir.cfg import Loop
from heddle.ir.nodes import TRUE, Const, Function, Instr, Value, is_op, is_special, moved_type
from heddle.passes.pointers import strip_constant_offsets

_BLOCK_WIDTHS = range(32, 1025)


class Streams:
    def __init__(self, gang: Gang, kernel: Function, sweeps: Sweeps) -> None:
        self.gang = gang
        self._sweeps = sweeps
        self._bytes_a_thread = sum(moved_type(access).size for access in sweeps.accesses)
        has_tiles = is_tiled(kernel)
        firsts: dict[Value, Instr] = {}
        for access in sweeps.accesses:
            loop = sweeps.loop_of.get(access.block)
            if _steps_by_a_block(loop) if loop else not has_tiles:
                firsts.setdefault(strip_constant_offsets(access.args[0])[0], access)
        self._prefetched = set(list(firsts.values())[:MAX_PREFETCHED_POINTERS])

    def prefetch(self, accesses: Sequence[Instr], form: Form) -> None:
        if not self._prefetched.isdisjoint(accesses):
            with self.gang.builder.when(self._may_miss(accesses[0])):
                prefetch_next_page(self.gang, form)

    def emit_prefetch(self, prefetch: Instr) -> None:
        gang, builder = self.gang, self.gang.builder
        is_wanted = self._may_miss(prefetch) if len(prefetch.args) > 1 else TRUE
        if is_wanted == TRUE:
            emit_prefetch(gang, prefetch)
            return
        with builder.when(builder.op("or", is_wanted, gang.scalar(prefetch.args[1]))):
            emit_prefetch(gang, prefetch)

    def _may_miss(self, access: Instr) -> Value:
        """Asking for what is cached slows a short body by a quarter."""
        sweeps = self._sweeps
        return sweeps.overflows_caches(access, 2 * self._bytes_a_thread) if sweeps.is_counted(access) else TRUE


def _steps_by_a_block(loop: Loop) -> bool:
    """As when a block walks along its row."""
    steps = (is_op(arg, "add") for phi in loop.header.phis for arg in phi.args)
    return not loop.parent and any(
        (isinstance(amount, Const) and amount.bits in _BLOCK_WIDTHS) or is_special(amount, "ntid.x")
        for step in steps
        if step
        for amount in step.args
    )
