"""The values of a gang while its code is being built: each is a vector, or the scalar bases of its shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from heddle.backend.cpu.report import SlowAccess
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.geometry import Geometry
from heddle.ir.builder import Builder
from heddle.ir.nodes import FALSE, TRUE, Const, Instr, Undef, Value, is_op, undef, unsigned
from heddle.ir.types import I1, I32, I64, PTR, VOID, Type, integer
from heddle.passes.lane_shape import Shape
from heddle.passes.uniformity import Uniformity

_WIDEST_WINDOW = 2048
_MAX_UNROLLINGS = 24


class Form(NamedTuple):
    """A value that has a shape. Unless `guard` holds, only its vector is right."""

    shape: Shape
    bases: Sequence[Value]
    guard: Value = TRUE


class Gang:
    """Masks are integers with a bit for each lane: cheap to test, combine and keep, on any vector unit."""

    def __init__(self, builder: Builder, geometry: Geometry, target: CpuTarget, uniformity: Uniformity) -> None:
        self.builder = builder
        self.geometry = geometry
        self.target = target
        self.uniformity = uniformity
        self.lanes = geometry.lanes
        self.all_lanes = Const(integer(self.lanes), -1)
        self.no_lanes = Const(integer(self.lanes), 0)
        self.mask: Value = self.all_lanes
        self.values: dict[Value, Form | Value] = {}
        self.slow_accesses: list[tuple[Instr, SlowAccess]] = []
        self._unrollings = 0
        self._buffers: dict[tuple[str, int], Value] = {}

    def note_slow(self, instr: Instr, kind: str, cause: str) -> None:
        self.slow_accesses.append((instr, SlowAccess(instr.location, kind, cause)))

    def may_unroll(self) -> bool:
        """Spends some of the kernel's allowance of code that is written out for each lane."""
        self._unrollings += 1
        return self._unrollings <= _MAX_UNROLLINGS

    # Values

    def form(self, value: Value) -> Form | None:
        if isinstance(value, Instr):
            found = self.values[value]
            return found if isinstance(found, Form) else None
        shape = self.uniformity.shape(value)
        assert shape is not None
        return Form(shape, [value])

    def define(self, instr: Instr, *parts: Value, guard: Value = TRUE) -> None:
        """`parts` are the bases of the instruction's shape, or its vector if it has none."""
        shape = self.uniformity.shape(instr)
        self.values[instr] = Form(shape, parts, guard) if shape else parts[0]

    def plus(self, base: Value, amount: int) -> Value:
        if not amount:
            return base
        return self.builder.offset(base, amount) if base.type is PTR else self.builder.op("add", base, amount)

    def scalar(self, value: Value, lane: int = 0) -> Value:
        """One lane of a value that has a shape."""
        form = self.form(value)
        assert form is not None
        return self.plus(form.bases[form.shape.groups[lane]], form.shape.offsets[lane])

    def vector(self, value: Value) -> Value:
        if isinstance(value, Undef):
            return undef(value.type.vector(self.lanes))
        form = self.form(value)
        if form is None:
            vector = self.values[value]
            assert isinstance(vector, Value)
            return vector
        if form.shape.guarded:
            assert isinstance(value, Instr)
            return self.widen(value)
        return self.spread(form)

    def compact(self, value: Value) -> Value:
        """A scalar if that says it all, or else a vector."""
        return self.scalar(value) if self.uniformity.is_uniform(value) else self.vector(value)

    def spread(self, form: Form) -> Value:
        builder, shape, type = self.builder, form.shape, form.bases[0].type
        if type is I1:
            return self.to_vector_mask(self._bits_of_form(form))
        vector = builder.splat(form.bases[0], self.lanes)
        for group, base in list(enumerate(form.bases))[1:]:
            picks = [lane + self.lanes * (own == group) for lane, own in enumerate(shape.groups)]
            vector = builder.permute(vector, picks, builder.splat(base, self.lanes))
        if not any(shape.offsets):
            return vector
        if type is PTR:
            return builder.offset(vector, Const(I64.vector(self.lanes), shape.offsets))
        return builder.op("add", vector, Const(vector.type, shape.offsets))

    def widen(self, instr: Instr) -> Value:
        """A pure op, lane by lane in one vector."""
        args = [self.vector(arg) for arg in instr.args]
        if instr.op in ("select", "offset"):
            args[0] = self.compact(instr.args[0])
        return self.builder.like(instr, args, instr.type.vector(self.lanes))

    # Masks

    def bits(self, condition: Value) -> Value:
        """The lanes, idle ones too, in which a condition holds."""
        if form := self.form(condition):
            return self._bits_of_form(form)
        logic = is_op(condition, "and", "or", "xor")
        if logic and any(map(self.form, logic.args)):
            return self.builder.op(logic.op, *map(self.bits, logic.args))
        return self.to_bits(self.vector(condition))

    def _bits_of_form(self, form: Form) -> Value:
        bits: Value = self.no_lanes
        for group, base in enumerate(form.bases):
            lanes = [lane for lane, own in enumerate(form.shape.groups) if own == group]
            flipped = self.lane_bits([lane for lane in lanes if form.shape.offsets[lane] & 1])
            own = self.builder.op("select", base, self.builder.op("xor", flipped, self.lane_bits(lanes)), flipped)
            bits = self.builder.op("or", bits, own)
        return bits

    def lane_bits(self, lanes: Sequence[int]) -> Const:
        return Const(self.all_lanes.type, sum(1 << lane for lane in lanes))

    def to_bits(self, vector_mask: Value) -> Value:
        return self.builder.bitcast(vector_mask, self.all_lanes.type)

    def to_vector_mask(self, bits: Value) -> Value:
        return self.builder.bitcast(bits, I1.vector(self.lanes))

    def blend(self, bits: Value, chosen: Value, other: Value) -> Value:
        return self.builder.op("select", self.to_vector_mask(bits), chosen, other)

    def is_full(self) -> Value:
        return self.builder.compare("eq", self.mask, self.all_lanes)

    def any_active(self, lanes: Sequence[int]) -> Value:
        if len(lanes) == self.lanes:
            return TRUE
        return self.builder.compare("ne", self.builder.op("and", self.mask, self.lane_bits(lanes)), 0)

    def if_active(self, address: Value, lanes: Sequence[int]) -> Value:
        """The address, or a harmless one if none of these lanes is active."""
        active = self.any_active(lanes)
        return self.builder.op("select", active, address, self.buffer("idle", _WIDEST_WINDOW))

    def first_lane(self, bits: Value) -> Value:
        return self.builder.resize(self.builder.op("ctz", bits), I32)

    # One lane at a time

    def buffer(self, role: str, size: int) -> Value:
        """Stack space that is only used within the code of one instruction."""
        if (role, size) not in self._buffers:
            self._buffers[role, size] = self.builder.alloca(size, 64)
        return self._buffers[role, size]

    def each_lane(
        self,
        inputs: Sequence[Value],
        result_types: Sequence[Type],
        body: Callable[..., Sequence[Value]],
        carried: Sequence[Value] = (),
        unroll: bool = False,
    ) -> list[Value]:
        """Runs `body` for each active lane, lowest first; there must be one.

        It takes that lane of each input (a scalar stands for itself), then the carried values. It gives one
        scalar of each result type, then the next carried values. Returns the result vectors, then the carried values.
        A body no longer than the loop around it should `unroll`, for a full gang.
        """
        builder = self.builder
        sources = [self._spill(f"in{i}", value) if value.type.lanes else value for i, value in enumerate(inputs)]
        stored = [_storable(type) for type in result_types]
        outputs = [self.buffer(f"out{i}", type.size * self.lanes) for i, type in enumerate(stored)]

        def visit(state: Sequence[Value], lane: Value) -> Sequence[Value]:
            scalars = [
                self._reload(builder.offset(source, lane, _storable(value.type.scalar).size), value.type.scalar)
                if value.type.lanes
                else value
                for value, source in zip(inputs, sources, strict=True)
            ]
            results = body(*scalars, *state)
            for output, type, result in zip(outputs, stored, results, strict=False):
                builder.store(builder.offset(output, lane, type.size), self._to_storable(result))
            return results[len(outputs) :]

        def step(remaining: Value, *state: Value) -> tuple[Value, Sequence[Value]]:
            after = visit(state, builder.resize(builder.op("ctz", remaining, nonzero=True), I64))
            remaining = builder.op("and", remaining, builder.op("sub", remaining, 1))
            return builder.compare("ne", remaining, 0), [remaining, *after]

        final = builder.either(
            self.is_full() if unroll and self.may_unroll() else FALSE,
            lambda: reduce(visit, (Const(I64, lane) for lane in range(self.lanes)), carried),
            lambda: builder.loop([self.mask, *carried], step)[1:],
        )
        vectors = [self._reload(out, type.vector(self.lanes)) for out, type in zip(outputs, result_types, strict=True)]
        return [*vectors, *final]

    def take_apart(self, vector: Value, lanes: range) -> list[Value]:
        """Through memory, since a load is far cheaper than an extract."""
        buffer, type = self._spill("apart", vector), vector.type.scalar
        return [self._reload(self.builder.offset(buffer, lane, _storable(type).size), type) for lane in lanes]

    def _to_storable(self, value: Value) -> Value:
        return self.builder.resize(value, _storable(value.type.scalar)) if value.type.is_int else value

    def _spill(self, role: str, vector: Value) -> Value:
        vector = self._to_storable(vector)
        buffer = self.buffer(role, vector.type.size)
        self.builder.store(buffer, vector)
        return buffer

    def _reload(self, pointer: Value, type: Type) -> Value:
        value = self.builder.load(type.with_scalar(_storable(type.scalar)), pointer)
        return self.builder.resize(value, type.scalar) if type.is_int else value

    def is_known_full(self) -> bool:
        return unsigned(self.mask) == self.all_lanes.bits


def _storable(type: Type) -> Type:
    """Vectors of odd-sized integers are packed in memory, so those lanes are widened first."""
    assert type is not VOID
    return integer(max(8, 1 << (type.bits - 1).bit_length())) if type.is_int else type
