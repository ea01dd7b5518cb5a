"""For `heddle explain --run`: reports each access and branch with a name for that one time that it runs.

Lanes that are in the same round of every loop round an instruction would run it together on a card.
"""

from __future__ import annotations

from itertools import count

from heddle.backend.cpu.checks.abi import SiteFlags
from heddle.backend.cpu.checks.accesses import is_private
from heddle.backend.cpu.checks.roots import Roots
from heddle.backend.cpu.checks.tables import Tables
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.cfg import Dominators, Loop, Loops
from heddle.ir.nodes import Const, Function, Instr, Value, Variable, moved_type, unsigned
from heddle.ir.types import I64

_MIX, _OTHER_MIX = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
_WIDEST_ACCESS, _MOST_PIECES = 16, 16
_READS, _WRITES = SiteFlags.READS, SiteFlags.WRITES


def add_traces(function: Function, tables: Tables) -> None:
    roots, numbers = Roots(function), count(1)
    loops = Loops(Dominators(function.blocks[0]))
    rounds = _count_rounds(function, loops)
    round_at = {instr: rounds[loops.innermost.get(block)] for block in function.blocks for instr in block}

    def trace(builder: Builder, instr: Instr, flags: SiteFlags, size: int, value: Value) -> None:
        name = builder.op("add", round_at[instr], next(numbers) * _OTHER_MIX)
        tables.call(builder, "trace", tables.site(builder, flags, size), name, value)

    def trace_accesses(builder: Builder, instr: Instr) -> None:
        for pointer, flags, size, pieces in _accesses(instr):
            root = roots[pointer]
            if is_private(root) or (isinstance(root, Variable) and root.space == "constant"):
                continue
            for piece in range(min(pieces, _MOST_PIECES)):
                trace(builder, instr, flags, size, builder.bitcast(builder.offset(pointer, piece, size), I64))

    rewrite(function, trace_accesses)
    for block in function.blocks:
        end, builder = block.terminator, Builder(function, block)
        if len(block.successors) > 1 and end.location and end.location.line:
            builder.location = end.location
            trace(builder, end, SiteFlags(0), 0, builder.resize(end.args[0], I64))


def _count_rounds(function: Function, loops: Loops) -> dict[Loop | None, Value]:
    """For each loop, a value that differs in each round of it and of those outside it."""
    rounds: dict[Loop | None, Value] = {None: Const(I64, 0)}
    sources = Dominators(function.blocks[0]).predecessors
    for loop in loops.all:
        with at_start(function, loop.header) as builder:
            before = builder.phi(I64)
            mixed = builder.op("mul", builder.op("add", before, 1), _MIX)
            rounds[loop] = builder.op("xor", mixed, builder.op("lshr", mixed, 29))
        for source in sources[loop.header]:
            outer = rounds[loop.parent]
            first = Builder(function, source).op("xor", outer, _OTHER_MIX)
            before.add_incoming(source, rounds[loop] if source in loop.blocks else first)
    return rounds


def _accesses(instr: Instr) -> list[tuple[Value, SiteFlags, int, int]]:
    """The pointer, the direction, the size of each access, and how many a card would make."""
    if instr.op in ("load", "store") and not instr.is_pure:
        return [(instr.args[0], _READS if instr.op == "load" else _WRITES, moved_type(instr).size, 1)]
    if instr.op in ("atomic", "cas"):
        return [(instr.args[0], _READS | _WRITES, instr.type.size, 1)]
    if instr.op in ("load_matrix", "store_matrix"):
        count = len(instr.args) - 1 or len(instr.type.members) or 1
        return [(instr.args[0], _READS if instr.op == "load_matrix" else _WRITES, 16 * 8 * count, 1)]
    if instr.op in ("copy", "copy_async") and (size := instr.attrs.get("size") or unsigned(instr.args[2])):
        piece = min(instr.attrs.get("align", size), size & -size, _WIDEST_ACCESS)
        return [(instr.args[0], _WRITES, piece, size // piece), (instr.args[1], _READS, piece, size // piece)]
    return []
