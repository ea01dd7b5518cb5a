"""Builds each instruction of a thread for a whole gang, under the gang's current mask."""

from __future__ import annotations

from collections.abc import Mapping

from heddle.backend.cpu import abi
from heddle.backend.cpu.environment import call_from_thread, takes_thread
from heddle.backend.cpu.vector.arithmetic import emit_pure
from heddle.backend.cpu.vector.atomic_pairs import Pair, emit_pair, find_pairs
from heddle.backend.cpu.vector.atomics import emit_atomic
from heddle.backend.cpu.vector.copies import emit_short_copy
from heddle.backend.cpu.vector.divisions import DIVISIONS
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.grid import GangLoop
from heddle.backend.cpu.vector.matrices import Matrices
from heddle.backend.cpu.vector.memory import OWNED_SPACES, Memory
from heddle.backend.cpu.vector.quotients import emit_gang_end
from heddle.backend.cpu.vector.warp import emit_warp_op
from heddle.errors import InternalError
from heddle.ir.nodes import Block, Function, Instr, Module, Value
from heddle.ir.ops import MATRIX_OPS, WARP_OPS
from heddle.ir.types import I32, VOID
from heddle.llvm.call_site import unpack
from heddle.passes.bulk_memory import is_short_copy
from heddle.passes.call_graph import callee_of
from heddle.passes.pointers import Spaces


class Instructions:
    def __init__(self, gang: Gang, kernel: Function, module: Module, loop: GangLoop) -> None:
        self.gang = gang
        self.builder = gang.builder
        self.module = module
        self.loop = loop
        self.spaces = Spaces(kernel)
        self.memory = Memory(gang, kernel, self.spaces)
        self.matrices = Matrices(gang, module)
        self.users: Mapping[Value, list[Instr]] = kernel.users()
        self._results: dict[Value, list[Value]] = {}
        self._pairs: dict[Instr, Pair] = {}
        for block in kernel.blocks:
            self._pairs |= {add: pair for pair in find_pairs(gang, block, self.spaces, self.users) for add in pair}
            self.memory.plan(block)
            self.matrices.plan(block)

    def emit(self, instr: Instr) -> None:
        gang, builder, op = self.gang, self.builder, instr.op
        builder.location = instr.location
        if op == "special" and instr.attrs["name"] in self.loop.indices:
            gang.define(instr, self.loop.indices[instr.attrs["name"]])
        elif op == "field" and instr.args[0] in self._results:
            gang.define(instr, self._results[instr.args[0]][instr.attrs["index"]])
        elif op in ("load", "store"):
            self.memory.emit(instr)
        elif is_short_copy(instr):
            emit_short_copy(gang, instr)
        elif op in ("call", "copy", "fill") and not (instr.is_pure and gang.uniformity.is_uniform(instr)):
            self._lane_by_lane(instr)
        elif instr.is_pure:
            emit_pure(gang, instr)
        elif op in ("atomic", "cas"):
            self._atomic(instr)
        elif op in MATRIX_OPS:
            self._define_all(instr, self.matrices.emit(instr))
        elif op in WARP_OPS:
            emit_warp_op(gang, instr)
        elif op == "alloca":
            gang.define(instr, self.loop.reserve(builder, instr.attrs["size"], max(instr.attrs["align"], 64)))
        elif op == "barrier":
            builder.op("barrier", 0, 0)
        elif op == "barrier_count":
            votes = builder.op("popcount", builder.op("and", gang.bits(instr.args[2]), gang.mask))
            gang.define(instr, self.loop.count_at_barrier(builder, builder.resize(votes, I32)))
        elif op == "prefetch":
            if "to_write" not in instr.attrs:  # The others are built with their stores.
                self.memory.streams.emit_prefetch(instr)
        elif op in ("least_of_gang", "greatest_of_gang"):
            emit_gang_end(gang, instr)
        elif op == "clock":
            gang.define(instr, builder.op("clock"))
        elif op in ("fence", "spin", "end_wait"):
            builder.like(instr, [])
        elif op != "sleep":
            raise InternalError(f"the vector engine cannot build {instr}")

    def _atomic(self, instr: Instr) -> None:
        if pair := self._pairs.get(instr):
            if instr is pair[1]:
                emit_pair(self.gang, pair)
        else:
            emit_atomic(self.gang, instr, self.spaces[instr.args[0]] in OWNED_SPACES, bool(self.users[instr]))

    def _lane_by_lane(self, instr: Instr) -> None:
        gang, builder = self.gang, self.builder
        inputs = [gang.compact(arg) for arg in instr.args]
        types = instr.type.members or ([] if instr.type is VOID else [instr.type])
        thread = gang.buffer("thread", abi.THREAD.size)
        identity = self._identity() if instr.op == "call" and takes_thread(instr.args[0]) else {}

        def run(*scalars: Value) -> list[Value]:
            args = list(scalars[: len(inputs)])
            for field, value in zip(identity, scalars[len(inputs) :], strict=True):
                builder.store(builder.offset(thread, abi.THREAD.fields[field][0]), value)
            if instr.op != "call":
                return unpack(builder, builder.like(instr, args))
            return unpack(builder, call_from_thread(builder, self.module, instr, thread, args))

        self._define_all(instr, gang.each_lane([*inputs, *identity.values()], types, run))
        self._explain_lane_by_lane(instr)

    def _define_all(self, instr: Instr, results: list[Value]) -> None:
        if instr.type.members:
            self._results[instr] = results
        if results:
            self.gang.define(instr, results[0])

    def _explain_lane_by_lane(self, instr: Instr) -> None:
        callee = callee_of(instr)
        if instr.op != "call":
            self.gang.note_slow(instr, f"{instr.op} lane by lane", "its size is large or not known")
        elif callee and "outlined" in callee.attrs:
            self.gang.note_slow(
                instr, "loop lane by lane", "scalar code is faster when it mostly gathers, or few lanes are left"
            )
        elif not callee or (callee.blocks and "cold" not in callee.attrs):
            self.gang.note_slow(instr, "call lane by lane", "the function is recursive, indirect or very large")

    def _identity(self) -> dict[str, Value]:
        """The fields of each lane's `HeddleThread`."""
        gang, builder = self.gang, self.builder
        shapes = gang.geometry.index_shapes()
        x, y, z = (
            gang.spread(Form(shape, [self.loop.indices[name]])) if (shape := shapes[name]) else self.loop.indices[name]
            for name in ("tid.x", "tid.y", "tid.z")
        )
        width, height = (builder.splat(builder.special(name), gang.lanes) for name in ("ntid.x", "ntid.y"))
        rank = builder.op("add", x, builder.op("mul", width, builder.op("add", y, builder.op("mul", height, z))))
        return {"index[0]": x, "index[1]": y, "index[2]": z, "rank": rank, "block": self.loop.block_record}


def is_cheap(block: Block) -> bool:
    """Whether running the block for no lane is harmless, and quicker than testing for that."""
    slow = ("call", "fdiv", "sqrt", *DIVISIONS, "load")
    return len(block.body) <= 6 and all(instr.is_pure and instr.op not in slow for instr in block.body)
