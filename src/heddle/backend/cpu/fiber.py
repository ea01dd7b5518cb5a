"""The fiber engine: scalar code for one thread, which calls the runtime's scheduler wherever it must wait.

The functions that the vector engine calls lane by lane are made the same way.
"""

from __future__ import annotations

import zlib

from heddle.backend.cpu import abi
from heddle.backend.cpu.debugging import declare_indices
from heddle.backend.cpu.environment import (
    bind_parameters,
    call_from_thread,
    lower_environment,
    read_field,
    takes_thread,
)
from heddle.backend.cpu.matrix.fibers import outline_matrix_ops
from heddle.backend.cpu.matrix.warpgroups import lower_warpgroup_products
from heddle.ir.builder import Builder, Operand, at_start, rewrite
from heddle.ir.nodes import Function, Instr, Module, Param, Value
from heddle.ir.types import I32, I64, PTR
from heddle.ir.warp import shuffle_source
from heddle.passes.totality import make_total

_THREAD_FIELDS = {"tid.x": "index[0]", "tid.y": "index[1]", "tid.z": "index[2]"}


def lower_to_thread_code(function: Function, module: Module, may_yield: bool, debug: bool = False) -> None:
    """With `may_yield`, other threads get a turn at each access that they could be waiting on."""
    for outlined in outline_matrix_ops(function, module):
        lower_to_thread_code(outlined, module, may_yield)
    thread = Param(PTR)
    block = None
    if takes_thread(function):
        with at_start(function) as builder:
            block = read_field(builder, abi.THREAD, thread, "block")
            if debug:
                declare_indices(builder, thread, block)
    rewrite(function, _ThreadLowering(function, module, thread, may_yield).lower)
    lower_warpgroup_products(function, module, thread)
    for ending in function.blocks:
        builder = Builder(function, ending)
        if ending.terminator.op == "exit":
            builder.call(abi.entry_point(module, "cpu_exit_thread"), thread)
            builder.end("unreachable")
        elif ending.terminator.op == "unreachable":
            builder.end("trap", reason="instruction")
    lower_environment(function, module, block)
    make_total(function)
    if function.is_kernel:
        bind_parameters(function, thread)
    elif takes_thread(function):
        function.params = [thread, *function.params]


class _ThreadLowering:
    def __init__(self, function: Function, module: Module, thread: Value, may_yield: bool) -> None:
        self.module = module
        self.thread = thread
        self.may_yield = may_yield
        self.site = zlib.crc32(function.name.encode())

    def lower(self, builder: Builder, instr: Instr) -> Value | None:
        op, args = instr.op, instr.args

        def scheduler(name: str, *operands: Operand) -> Value:
            return builder.call(abi.entry_point(self.module, f"fiber_{name}"), self.thread, *operands)

        if self.may_yield and (instr.is_ordered or op in ("atomic", "cas", "fence", "sleep")):
            scheduler("yield")
        match op:
            case "special":
                return self._special(builder, instr.attrs["name"])
            case "call":
                return call_from_thread(builder, self.module, instr, self.thread, args)
            case "barrier":
                return scheduler("barrier", *args, 0)
            case "barrier_count":
                return scheduler("barrier", *args[:2], builder.resize(args[2], I32))
            case "barrier_arrive" | "cluster_arrive" | "cluster_wait":
                return scheduler(op, *args)
            case "active_mask":
                self.site += 1
                return scheduler("active_mask", self.site)
            case "sync_warp":
                return scheduler("ballot", args[0], 0)
            case "ballot":
                return scheduler("ballot", args[0], builder.resize(args[1], I32))
            case "match":
                return scheduler("match", args[0], builder.resize(args[1], I64))
            case "warp_reduce":
                return scheduler("reduce", *args, abi.REDUCTIONS.index(instr.attrs["operation"]))
            case "shuffle":
                lane = self._special(builder, "laneid")
                assert lane is not None
                source, _ = shuffle_source(builder, instr.attrs["mode"], lane, *args[2:])
                return builder.bitcast(scheduler("shuffle", args[0], builder.bitcast(args[1], I32), source), instr.type)
        return None

    def _special(self, builder: Builder, name: str) -> Value | None:
        if name in _THREAD_FIELDS:
            return read_field(builder, abi.THREAD, self.thread, _THREAD_FIELDS[name])
        if name in ("laneid", "warpid"):
            rank = read_field(builder, abi.THREAD, self.thread, "rank")
            return builder.op("and", rank, 31) if name == "laneid" else builder.op("lshr", rank, 5)
        return None
