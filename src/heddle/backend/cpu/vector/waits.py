"""Loops that wait for another warp or block, which a gang can run if it gives way each time round.

Giving way is a barrier's cut, at which the gang votes that it is still waiting. A real barrier then lasts until a
phase has no such vote. What lockstep cannot do is wait for a lane of the same gang.
"""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import FALSE, TRUE, Block, Function, Instr, Value, signed
from heddle.ir.ops import BARRIERS, OPS, WARP_OPS, Effect
from heddle.passes.lone_lanes import blocks_of_one_lane
from heddle.passes.pointers import Spaces
from heddle.passes.schedule import live_targets
from heddle.passes.uniformity import Uniformity

_UNSEEN = frozenset({"fence", "sleep", "clock", "prefetch", "spin", "end_wait"}) | WARP_OPS - {"store_matrix"}


def holds_up_lanes(instr: Instr) -> bool:
    return instr.op == "spin" and instr.attrs["holds_up"]


def find_wait_for_own_gang(kernel: Function, uniformity: Uniformity) -> Instr | None:
    """The `spin` of a loop that holds up lanes which, left to run, would write something."""
    spaces = Spaces(kernel)
    for spin in filter(holds_up_lanes, kernel.instructions()):
        held_up = uniformity.divergence.waiting[spin.block] - blocks_of_one_lane(spin.block, uniformity)
        if _may_write_unaided(held_up, spaces):
            return spin
    return None


def _may_write_unaided(starts: frozenset[Block], spaces: Spaces) -> bool:
    """Whether lanes at `starts` may write before they would have to stop for the rest of their warp."""
    seen, work = set(starts), list(starts)
    while work:
        block = work.pop()
        for instr in block.body:
            if _needs_whole_warp(instr):
                break
            if _is_visible_write(instr, spaces):
                return True
        else:
            onward = set(live_targets(block)) - seen
            seen |= onward
            work += onward
    return False


def _needs_whole_warp(instr: Instr) -> bool:
    return instr.op in BARRIERS or (instr.op in WARP_OPS and bool(instr.args) and signed(instr.args[0]) == -1)


def _is_visible_write(instr: Instr, spaces: Spaces) -> bool:
    if instr.is_pure or instr.op in _UNSEEN or Effect.WRITES not in OPS[instr.op].effect:
        return False
    return instr.op != "store" or spaces[instr.args[0]] != "local"


def give_way_in_waits(kernel: Function) -> None:
    if not any(map(holds_up_lanes, kernel.instructions())):
        return

    def lower(builder: Builder, instr: Instr) -> Value | None:
        def sit_out_phase() -> tuple[Value, Sequence[Value]]:
            return builder.compare("ne", builder.op("barrier_count", 0, 0, FALSE), 0), []

        if holds_up_lanes(instr):
            builder.op("barrier_count", 0, 0, TRUE, gives_way=True)
        elif instr.op in BARRIERS:
            builder.loop([], sit_out_phase)
            # All are here now, so a barrier that counts votes of its own can follow.
            return instr if instr.op == "barrier" else None
        return None

    rewrite(kernel, lower)
