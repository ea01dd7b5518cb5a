"""Decides whether a kernel's warps can run in lockstep."""

from __future__ import annotations

from typing import NamedTuple

from heddle.errors import Location
from heddle.ir.nodes import Function, Instr, unsigned
from heddle.ir.ops import BARRIERS, STACK_OPS, WARP_OPS
from heddle.passes.call_graph import CallGraph

WAITING_LOOP = "a loop that may wait for another thread"
_ON_FIBERS = {"wgmma": "a `wgmma`"} | dict.fromkeys(("cluster_arrive", "cluster_wait"), "a cluster's barrier")


class Obstacle(NamedTuple):
    what: str
    location: Location | None

    def __str__(self) -> str:
        return self.what + (f" at {self.location}" if self.location else "")


def find_obstacle(kernel: Function, graph: CallGraph) -> Obstacle | None:
    """What keeps the kernel off the vector engine."""
    callees = [callee for callee in graph.reachable(kernel) if callee.blocks]
    for instr in kernel.instructions():
        if instr.op in BARRIERS and not _is_whole_block(instr):
            return Obstacle("a barrier for part of the block", instr.location)
        if instr.op in _ON_FIBERS:
            return Obstacle(_ON_FIBERS[instr.op], instr.location)
        if instr.op in STACK_OPS:
            return Obstacle("an `alloca` whose size is only known at run time", instr.location)
    for callee in callees:
        for instr in callee.instructions():
            if instr.op == "spin":
                return Obstacle(WAITING_LOOP, instr.location)
            if instr.op in BARRIERS | WARP_OPS or instr.op == "exit":
                return Obstacle("a barrier, warp operation or exit behind a recursive or indirect call", instr.location)
    return None


def _is_whole_block(barrier: Instr) -> bool:
    return barrier.op != "barrier_arrive" and unsigned(barrier.args[1]) == 0
