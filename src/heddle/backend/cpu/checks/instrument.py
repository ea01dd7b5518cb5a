"""The steps that make a module of thread code a checked one."""

from __future__ import annotations

from collections.abc import Container
from functools import partial

from heddle.backend.cpu.checks.accesses import AccessChecks
from heddle.backend.cpu.checks.meetings import check_meeting, meet_round_matrix_op
from heddle.backend.cpu.checks.tables import Tables
from heddle.backend.cpu.checks.traces import add_traces
from heddle.backend.cpu.shared_memory import shared_variables
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import GAP_BYTES, Function, Instr, Module, Value
from heddle.ir.types import I64

_LOCAL_GAP = 32


def instrument(module: Module, polls: Container[Instr], with_traces: bool) -> None:
    """`polls` are the reads that waiting loops go by. Shared variables must not have been placed yet."""
    for variable in module.variables.values():
        if "external" not in variable.flags:
            variable.flags.add("spaced")
            variable.align = max(variable.align, GAP_BYTES)
    tables = Tables(module)
    for function in module.definitions:
        rewrite(function, meet_round_matrix_op)
        if with_traces:
            add_traces(function, tables)
        accesses = AccessChecks(function, tables, polls)
        escaping = accesses.roots.lost_track_of()
        rewrite(function, accesses.lower)
        rewrite(function, partial(check_meeting, tables))
        _declare_variables(function, tables, escaping)
        _mark_ends(function, tables)
    tables.finish()


def _declare_variables(function: Function, tables: Tables, escaping: Container[Value | None]) -> None:
    """And begins a kernel's thread, ahead of that."""
    entry = function.blocks[0]
    slots = [instr for instr in entry.body if instr.op == "alloca"]
    shared = [variable for variable in shared_variables(function) if "external" not in variable.flags]

    def declare_grown(builder: Builder, instr: Instr) -> Value | None:
        if instr.op != "grow_stack":
            return None
        size = builder.resize(instr.args[0], I64)
        grown = builder.like(instr, [builder.op("add", size, _LOCAL_GAP)])
        tables.call(builder, "declare", tables.object(grown), grown, size)
        return grown

    rewrite(function, declare_grown)
    entry.body, rest = slots[:], [instr for instr in entry.body if instr.op != "alloca"]
    builder = Builder(function, entry)
    builder.location = function.location
    if function.is_kernel:
        tables.call(builder, "begin", tables.record)
    for variable in shared:
        tables.call(builder, "declare", tables.object(variable), variable, variable.size)
    for slot in slots:
        if slot in escaping:
            tables.call(builder, "declare", tables.object(slot), slot, slot.attrs["size"])
            slot.attrs["size"] += _LOCAL_GAP
    entry.body += rest


def _mark_ends(function: Function, tables: Tables) -> None:
    for block in function.blocks:
        if block.terminator.op == "exit" or (block.terminator.op == "return" and function.is_kernel):
            builder = Builder(function, block)
            builder.location = block.terminator.location
            tables.call(builder, "end")
