"""The last resort for a load or store: each lane has an address of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from heddle.backend.cpu.abi import BUFFER_SLACK
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Instr, Value, is_op, moved_type, undef
from heddle.ir.types import I32, I64, PTR
from heddle.passes.pointers import strip_constant_offsets
from heddle.passes.uniformity import Uniformity

_LOOK_BACK = 64


def _split_address(gang: Gang, pointer: Value) -> tuple[Value | None, Value | None, int]:
    """A scalar base, and the source's index and scale, if the address is made that way."""
    inner, constant = strip_constant_offsets(pointer)
    step = is_op(inner, "offset")
    if not step or not gang.uniformity.is_uniform(step.args[0]):
        return None, None, 1
    return gang.builder.offset(gang.scalar(step.args[0]), constant), step.args[1], step.attrs["scale"]


def _origins(uniformity: Uniformity, value: Value) -> Iterator[Instr]:
    """The varying instructions that a value is computed from, nearest first."""
    found = [value]
    for current in found:
        if isinstance(current, Instr) and uniformity.shape(current) is None and len(found) < _LOOK_BACK:
            yield current
            found += [arg for arg in current.args if arg not in found] if current.op != "load" else []


def is_computed_index(uniformity: Uniformity, index: Value) -> bool:
    """Whether the index comes from the thread's own by arithmetic that could keep neighbours together."""
    origins = list(_origins(uniformity, index))
    if any(not (instr.is_pure or instr.op == "phi") or instr.type.is_float for instr in origins):
        return False
    shapes = (uniformity.shape(arg) for instr in origins if instr.op != "mul" for arg in instr.args)
    return any(shape and not shape.is_stepped for shape in shapes)


def is_scattered(uniformity: Uniformity, pointer: Value) -> bool:
    """Whether neighbouring lanes' addresses have nothing to do with each other, as far as can be seen."""
    step = is_op(pointer, "offset")
    return uniformity.shape(pointer) is None and not (step and is_computed_index(uniformity, step.args[1]))


def fixed_index(uniformity: Uniformity, load: Instr) -> Value | None:
    """The varying index of a load like `a[i * n + k]`, in a loop that moves only the uniform base."""
    step, loop = (
        is_op(strip_constant_offsets(load.args[0])[0], "offset"),
        uniformity.schedule.loops.innermost.get(load.block),
    )
    if load.op != "load" or not step or not loop or loop in uniformity.divergence.loops:
        return None
    base, index = step.args
    is_fixed = isinstance(index, Instr) and index.block not in loop.blocks and uniformity.shape(index) is None
    return index if is_fixed and uniformity.is_uniform(base) else None


def first_equal_lanes(uniformity: Uniformity, value: Value) -> list[int]:
    """For each lane, the first that is sure to hold the same."""
    origins = list(_origins(uniformity, value))
    inputs = [arg for instr in origins for arg in instr.args if arg not in origins]
    shapes = [shape for shape in map(uniformity.shape, inputs) if shape]
    if len(shapes) < len(inputs) or not all(instr.is_pure and instr.args for instr in origins):
        return list(range(uniformity.lanes))
    keys = list(zip(*(shape.groups for shape in shapes), *(shape.offsets for shape in shapes), strict=True))
    return [keys.index(key) for key in keys]


def load_each(builder: Builder, addresses: list[Value], load: Callable[[Value], Value]) -> Value:
    """A vector of scalar loads, put together 16 bytes at a time."""
    loaded = {address: load(address) for address in dict.fromkeys(addresses)}
    type = loaded[addresses[0]].type
    count = min(16 // type.size, len(addresses))
    parts = []
    for first in range(0, len(addresses), count):
        part = undef(type.vector(count))
        for lane, address in enumerate(addresses[first : first + count]):
            part = builder.op("insert", part, loaded[address], lane)
        parts.append(part)
    return builder.concatenate(parts)


class Addresses:
    """The address in each lane, as a scalar base and a vector of narrow indices where possible."""

    def __init__(self, gang: Gang, pointer: Value, offset: int = 0) -> None:
        self.gang = gang
        self.offset = offset
        base, index, self.scale = _split_address(gang, pointer)
        form = gang.form(pointer)
        if form and len(form.bases) == 1 and not form.shape.guarded and max(map(abs, form.shape.offsets)) < 1 << 31:
            self.base, self.scale = form.bases[0], 1
            self.lanes: Value = Const(I32.vector(gang.lanes), form.shape.offsets)
        elif base and index:
            self.base, self.lanes = base, gang.vector(index)
        else:
            self.lanes = gang.vector(pointer)

    def of(self, lanes: Value) -> Value:
        """The address for one element of `self.lanes`, or for all of them."""
        if lanes.type.scalar is PTR:
            return self.gang.builder.offset(lanes, self.offset)
        if lanes.type.bits < 32:
            lanes = self.gang.builder.resize(lanes, I32 if lanes.type.lanes else I64, signed=True)
        return self.gang.builder.offset(self.gang.builder.offset(self.base, self.offset), lanes, self.scale)


class ScatteredAccess:
    def __init__(self, gang: Gang, access: Instr, is_owned: bool) -> None:
        self.gang = gang
        self.access = access
        self.is_owned = is_owned
        self.pointer, self.offset = strip_constant_offsets(access.args[0])
        self.suits_instruction = moved_type(access).size in (4, 8) and "order" not in access.attrs

    def load(self) -> Value:
        gang, builder = self.gang, self.gang.builder
        if (form := self._form_safe_in_all_lanes()) and gang.may_unroll():
            pairs = zip(form.shape.groups, form.shape.offsets, strict=True)
            return self._load_each([builder.offset(form.bases[group], at + self.offset) for group, at in pairs])
        if (index := fixed_index(gang.uniformity, self.access)) and gang.may_unroll():
            return builder.either(gang.is_full(), lambda: [self._load_by(index)], lambda: [self._gather()], likely=0)[0]
        return self._gather()

    def _gather(self) -> Value:
        gang, builder, load = self.gang, self.gang.builder, self.access
        addresses = Addresses(gang, self.pointer, self.offset)
        if gang.target.masked_memory and self.suits_instruction:
            operands = addresses.of(addresses.lanes), gang.to_vector_mask(gang.mask)
            return builder.op("gather", *operands, type=load.type.vector(gang.lanes), align=load.attrs["align"])
        return gang.each_lane([addresses.lanes], [load.type], lambda at: [builder.like(load, [addresses.of(at)])])[0]

    def _form_safe_in_all_lanes(self) -> Form | None:
        form = self.gang.form(self.pointer)
        if form is None or form.shape.guarded:
            return None
        spread = max(form.shape.offsets) - min(form.shape.offsets)
        is_within_slack = self.is_owned and len(form.bases) == 1 and spread < BUFFER_SLACK - 8
        return form if self.gang.is_known_full() or is_within_slack else None

    def _load_by(self, index: Value) -> Value:
        """Taking the lanes out of the index is hoisted from the loop."""
        addresses, twins = (
            Addresses(self.gang, self.pointer, self.offset),
            first_equal_lanes(self.gang.uniformity, index),
        )
        return self._load_each([addresses.of(self.gang.builder.extract(addresses.lanes, lane)) for lane in twins])

    def _load_each(self, addresses: list[Value]) -> Value:
        """Where no vector of indices has to be taken apart, scalar loads are three times as fast as a gather."""
        builder = self.gang.builder
        return load_each(builder, addresses, lambda address: builder.like(self.access, [address]))

    def store(self, value: Value) -> None:
        gang, addresses = self.gang, Addresses(self.gang, self.pointer, self.offset)

        def store_lane(at: Value, scalar: Value) -> list[Value]:
            gang.builder.like(self.access, [addresses.of(at), scalar])
            return []

        if gang.target.mask_registers and self.suits_instruction:
            operands = addresses.of(addresses.lanes), gang.to_vector_mask(gang.mask), value
            gang.builder.op("scatter", *operands, align=self.access.attrs["align"])
        else:
            gang.each_lane([addresses.lanes, value], [], store_lane)

    def explain(self, is_tested: bool) -> None:
        cause = self._cause() + (", so it is tested for being contiguous each time" if is_tested else "")
        self.gang.note_slow(self.access, "gather" if self.access.op == "load" else "scatter", cause)

    def _cause(self) -> str:
        pointer = self.pointer
        if "order" in self.access.attrs:
            return "the access is atomic"
        if shape := self.gang.uniformity.shape(pointer):
            stride = shape.offsets[1] - shape.offsets[0]
            return f"neighbouring threads are {abs(stride)} bytes apart" if stride else "threads share addresses"
        origins = list(_origins(self.gang.uniformity, pointer))
        if read := next((instr for instr in origins if not instr.is_pure and instr.op != "phi"), None):
            return "the address depends on data" + (f" read at {read.location}" if read.location else "")
        if any(instr.op == "phi" for instr in origins):
            return "the address depends on the path that each thread took"
        if any(instr.op == "mul" for instr in origins):
            return "the distance between neighbouring threads is not known when compiling"
        return "the index is not a linear function of the thread's index"
