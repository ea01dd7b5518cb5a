"""Tells the checker when a thread comes to a barrier or a warp operation, and when it goes on."""

from __future__ import annotations

import re

from heddle.backend.cpu.checks.abi import CLUSTER_BARRIER, GRID_BARRIER, SiteFlags
from heddle.backend.cpu.checks.source import source_line
from heddle.backend.cpu.checks.tables import Tables
from heddle.ir.builder import Builder, Operand
from heddle.ir.nodes import Instr, Value
from heddle.ir.ops import MATRIX_OPS, WARP_SIZE
from heddle.ir.warp import shuffle_source
from heddle.passes.call_graph import callee_of

_WHOLE_WARP = -1
_NO_SOURCE = WARP_SIZE
# PTX lets warps meet at one barrier from different places. CUDA C++ does not.
_ASSEMBLY = re.compile(rb"\b(__)?asm(__)?\b")
_WIDE_BARRIERS = {
    "cluster_arrive": CLUSTER_BARRIER,
    "cluster_wait": CLUSTER_BARRIER,
    "__heddle_grid_arrive": GRID_BARRIER,
    "__heddle_grid_wait": GRID_BARRIER,
}


def check_meeting(tables: Tables, builder: Builder, instr: Instr) -> Value | None:
    """A rule for `rewrite`."""
    op, args = callee.name if (callee := callee_of(instr)) else instr.op, instr.args

    def then(name: str, *operands: Operand) -> Value:
        result = builder.like(instr, args)
        tables.call(builder, name, *operands)
        return result

    def in_warp(flags: SiteFlags, members: Operand, source: Operand = _NO_SOURCE) -> None:
        tables.call(builder, "warp_arrive", tables.site(builder, flags), members, source)

    match op:
        case "barrier" | "barrier_count":
            is_assembly = instr.location and _ASSEMBLY.search(source_line(instr.location) or b"")
            flags = SiteFlags.WAITS | SiteFlags.WANTS_ALL * (not is_assembly)
            tables.call(builder, "arrive", tables.site(builder, flags, is_unique=True), *args[:2])
            return then("leave", args[0])
        case "barrier_arrive":
            tables.call(builder, "arrive", tables.site(builder), *args)
        case "cluster_arrive" | "__heddle_grid_arrive":
            tables.call(builder, "arrive", tables.site(builder), _WIDE_BARRIERS[op], 0)
        case "cluster_wait" | "__heddle_grid_wait":
            tables.call(builder, "wait", tables.site(builder))
            return then("leave", _WIDE_BARRIERS[op])
        case "sync_warp":
            in_warp(SiteFlags.ORDERS_MEMORY, args[0])
            return then("warp_leave")
        case "shuffle":
            source, _ = shuffle_source(builder, instr.attrs["mode"], builder.special("laneid"), *args[2:])
            in_warp(SiteFlags.WANTS_ALL, args[0], source)
            return then("warp_leave")
        case "ballot" | "match" | "warp_reduce":
            in_warp(SiteFlags.WANTS_ALL, args[0])
            return then("warp_leave")
        case "spin":
            tables.call(builder, "spin", tables.site(builder))
        case "clock":
            tables.call(builder, "clock")
    return None


def meet_round_matrix_op(builder: Builder, instr: Instr) -> Value | None:
    """A warp does these as one instruction, so they order its lanes' accesses. A rule for `rewrite`."""
    if instr.op not in MATRIX_OPS:
        return None
    builder.op("sync_warp", _WHOLE_WARP)
    if instr.op == "mma":
        return None
    result = builder.like(instr, instr.args)
    builder.op("sync_warp", _WHOLE_WARP)
    return result
