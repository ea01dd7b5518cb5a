"""The loops that take a block's gangs in turn, and the frame in which each gang keeps its state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from heddle.backend.cpu.abi import VersionKind
from heddle.backend.cpu.vector.geometry import Geometry
from heddle.ir.builder import Builder, at_start
from heddle.ir.cfg import reachable
from heddle.ir.nodes import Block, Const, Function, Instr, Param, Value
from heddle.ir.types import I32, PTR, integer
from heddle.llvm.syntax import round_up

Body = Callable[[Value], None]
"""Builds the kernel for one gang, given the lanes that hold a thread."""

_INDICES = ("tid.x", "tid.y", "tid.z")
_FINISHED = -1
_MAX_GUESSES = 2


class GangLoop:
    """With barriers, the gangs are taken in phases. In each, every gang runs on to its next barrier."""

    def __init__(self, function: Function, geometry: Geometry, has_barriers: bool, specials: set[str]) -> None:
        """`specials` are the registers that tell the kernel's threads apart; along other axes only one runs."""
        self.builder = Builder(function)
        self.geometry = geometry
        self.has_barriers = has_barriers
        self.block_record = Param(PTR)
        self.indices: dict[str, Value] = {}
        """The base of each special register that differs within a block, or its vector if it has no shape."""
        self.frame_bytes = 4 * has_barriers
        self.frame_align = 64
        self.frame: Value
        self.dispatch: Block
        self.suspended: Block
        self._end: Value
        self._identity: dict[str, int] = {}
        self._needed = specials | {"mask"}
        self._frame_size = self.builder.block.add(Instr("context", I32, (), {"name": "frame_bytes"}))
        self._waiting, self._votes, self._tally = (self.builder.alloca(4, 4) for _ in range(3))

    @property
    def landmarks(self) -> list[Value]:
        """What cutting at barriers will use, and so must outlive a sweep for dead code."""
        return [self.frame, self._frame_size, self._waiting]

    def reserve(self, builder: Builder, size: int, align: int) -> Value:
        return builder.offset(self.frame, self.reserve_offset(size, align))

    def reserve_offset(self, size: int, align: int) -> int:
        self.frame_align = max(self.frame_align, align)
        start = round_up(self.frame_bytes, align)
        self.frame_bytes = start + size
        return start

    def count_at_barrier(self, builder: Builder, votes: Value) -> Value:
        builder.store(self._votes, builder.op("add", builder.load(I32, self._votes), votes))
        builder.op("barrier", 0, 0)
        return builder.load(I32, self._tally)

    def suspend(self, builder: Builder, resume_at: Block) -> None:
        """Ends the gang's turn, to go on at `resume_at` in the next phase."""
        switch = self.dispatch.terminator
        number = len(switch.attrs["cases"])
        switch.attrs["cases"] += (number,)
        switch.targets.append(resume_at)
        builder.store(self.frame, Const(I32, number))
        builder.store(self._waiting, Const(I32, 1))
        builder.jump(self.suspended)

    def build(self, body: Body) -> None:
        builder = self.builder
        first = self.frame = builder.op("context", type=PTR, name="scratch")
        if not self.has_barriers:
            self._each_gang(first, lambda frame, mask: body(mask))
        else:
            end = self._end = self._each_gang(first, self._enrol)
            builder.store(self._votes, Const(I32, 0))
            builder.loop([], lambda: self._phase(first, end, body))
        builder.end("return")

    def shorten_dispatch(self) -> None:
        """Nearly always the next gang is where this one was, so test for that before the indirect jump.

        Each piece between barriers then becomes a tight loop over the gangs.
        """
        function, switch, frame = self.builder.function, self.dispatch.terminator, self.frame
        assert isinstance(frame, Instr)
        end, (_, phase_over) = self._end, self.suspended.terminator.targets
        origins: dict[Block, list[tuple[int, Block]]] = defaultdict(list)
        for number, start in zip(switch.attrs["cases"], switch.targets[1:], strict=True):
            for block in reachable([start], lambda b: [s for s in b.successors if s is not self.suspended]):
                origins[block].append((number, start))
        current = self.builder.alloca(8, 8)
        Builder(function, self.dispatch).store(current, frame)
        for block in [block for block in function.blocks if block in origins]:
            with at_start(function, block) as builder:
                here = builder.load(PTR, current)
            for instr in block:
                instr.args = [here if arg is frame else arg for arg in instr.args]
            if block.successors != [self.suspended]:
                continue
            following, builder.location = builder.offset(here, self._frame_size), None
            builder.store(current, following)
            more = function.new_block()
            builder.branch(builder.compare("ne", following, end), more, phase_over)
            builder.block = more
            place = builder.load(I32, following)
            for number, start in origins[block][::-1][:_MAX_GUESSES]:
                other = function.new_block()
                builder.branch(builder.compare("eq", place, number), start, other)
                builder.block = other
            builder.jump(self.dispatch)
            frame.add_incoming(builder.block, following)

    def finish(self) -> None:
        self.frame_bytes = round_up(self.frame_bytes, self.frame_align)
        self.builder.function.replace({self._frame_size: Const(I32, self.frame_bytes * self.has_barriers)})

    def _enrol(self, frame: Value, mask: Value) -> None:
        """Writes a gang's identity to its frame, so that a phase is one flat loop over frames."""
        builder = self.builder
        builder.store(frame, Const(I32, 0))
        for name, value in {**self.indices, "mask": mask}.items():
            if not isinstance(value, Const) and name in self._needed:
                self._identity[name] = self.reserve_offset(value.type.size, min(value.type.size, 64))
                builder.store(builder.offset(frame, self._identity[name]), value)
        self.indices["mask"] = mask

    def _phase(self, first: Value, end: Value, body: Body) -> tuple[Value, Sequence[Value]]:
        builder, function = self.builder, self.builder.function
        builder.store(self._tally, builder.load(I32, self._votes))
        builder.store(self._votes, Const(I32, 0))
        builder.store(self._waiting, Const(I32, 0))

        def take_turn(frame: Value) -> tuple[Value, Sequence[Value]]:
            start, self.suspended, self.dispatch = function.new_block(), function.new_block(), builder.block
            self.frame = frame
            builder.end("switch", builder.load(I32, frame), targets=[self.suspended, start], cases=(0,))
            builder.block = start
            for name, offset in self._identity.items():
                self.indices[name] = builder.load(self.indices[name].type, builder.offset(frame, offset), pure=True)
            body(self.indices.pop("mask"))
            builder.store(frame, Const(I32, _FINISHED))
            builder.jump(self.suspended)
            builder.block = self.suspended
            following = builder.offset(frame, self._frame_size)
            return builder.compare("ne", following, end), [following]

        builder.loop([first], take_turn)
        return builder.compare("ne", builder.load(I32, self._waiting), 0), []

    def _each_gang(self, first: Value, visit: Callable[[Value, Value], None]) -> Value:
        """Calls `visit` with each gang's frame and mask. Returns the end of the frames."""
        builder, geometry = self.builder, self.geometry
        sizes = [builder.special(f"ntid.{axis}") for axis in "xyz"]
        steps = [geometry.columns, geometry.rows, 1]
        if geometry.kind is VersionKind.RANKED_GANGS:
            limits = [builder.op("mul", builder.op("mul", sizes[0], sizes[1]), sizes[2])]
        else:
            limits = [
                size if name in self._needed else Const(I32, 1) for name, size in zip(_INDICES, sizes, strict=True)
            ]

        def nest(axis: int, origin: list[Value], state: Sequence[Value]) -> Sequence[Value]:
            if axis < 0:
                frame, number = state
                visit(frame, self._enter(origin, sizes, limits, number))
                return [builder.offset(frame, self._frame_size), builder.op("add", number, 1)]

            def step(position: Value, *inner: Value) -> tuple[Value, Sequence[Value]]:
                after = nest(axis - 1, [position, *origin], inner)
                following = builder.op("add", position, steps[axis], nsw=True, nuw=True)
                return builder.compare("ult", following, limits[axis]), [following, *after]

            return builder.loop([Const(I32, 0), *state], step)[1:]

        return nest(len(limits) - 1, [], [first, Const(I32, 0)])[0]

    def _enter(self, origin: list[Value], sizes: list[Value], limits: list[Value], number: Value) -> Value:
        """Sets the gang's indices, and gives the lanes that hold a thread."""
        builder, geometry = self.builder, self.geometry
        mask_type, zero = integer(geometry.lanes), Const(I32, 0)
        self.indices = {"lane": zero, "laneid": zero, "warpid": number}
        self.indices.update(zip(_INDICES, origin, strict=False))
        if geometry.kind is VersionKind.WHOLE_WARPS:
            self.indices["tid.x"] = origin[0] if geometry.rows == 1 else zero
            return Const(mask_type, -1)
        if geometry.kind is VersionKind.RANKED_GANGS:
            self._unrank(origin[0], sizes)

        def lowest_bits(count: Value) -> Value:
            unused = builder.resize(builder.op("sub", geometry.lanes, count), mask_type)
            return builder.op("lshr", Const(mask_type, -1), unused, bounded=True)

        columns = builder.op("umin", builder.op("sub", limits[0], origin[0]), geometry.columns)
        if geometry.rows == 1:
            return lowest_bits(columns)
        rows = builder.op("umin", builder.op("sub", limits[1], origin[1]), geometry.rows)
        each_row = sum(1 << row * geometry.columns for row in range(geometry.rows))
        in_width = builder.op("mul", lowest_bits(columns), each_row)
        return builder.op("and", in_width, lowest_bits(builder.op("mul", rows, geometry.columns)))

    def _unrank(self, first: Value, sizes: list[Value]) -> None:
        builder, lanes = self.builder, self.geometry.lanes
        rank = builder.op("add", builder.splat(first, lanes), Const(I32.vector(lanes), tuple(range(lanes))))
        for axis, size in zip("xy", sizes, strict=False):
            divisor = builder.splat(size, lanes)
            quotient = builder.op("sdiv", rank, divisor)
            self.indices[f"tid.{axis}"] = builder.op("sub", rank, builder.op("mul", quotient, divisor))
            rank = quotient
        self.indices["tid.z"] = rank
