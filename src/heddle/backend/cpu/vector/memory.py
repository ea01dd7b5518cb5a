"""Loads and stores of a gang: as a scalar, then contiguously, then wide with permutes, and gathered last."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.cpu.abi import VersionKind
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.lines import prefetch_for_later_gangs
from heddle.backend.cpu.vector.mover import Fields, Mover
from heddle.backend.cpu.vector.records import load_records
from heddle.backend.cpu.vector.scattered import ScatteredAccess, is_computed_index, is_scattered
from heddle.backend.cpu.vector.streams import Streams
from heddle.backend.cpu.vector.sweeps import Sweeps
from heddle.backend.cpu.vector.uncached import UncachedStores
from heddle.backend.cpu.vector.windows import Window, find_windows
from heddle.ir.nodes import Block, Const, Function, Instr, Value, is_op, moved_type
from heddle.passes.lane_shape import Shape
from heddle.passes.pointers import Spaces, strip_constant_offsets

OWNED_SPACES = ("shared", "local")
_MAX_FIELDS = 8


class Memory:
    def __init__(self, gang: Gang, kernel: Function, spaces: Spaces) -> None:
        self.gang = gang
        self.builder = gang.builder
        self.spaces = spaces
        sweeps = Sweeps(gang, kernel, spaces)
        self.streams = Streams(gang, kernel, sweeps)
        self._uncached = UncachedStores(gang, kernel, spaces, sweeps)
        self._together: dict[Instr, Fields] = {}
        self._prefetches: dict[Instr, Instr] = {}

    def plan(self, block: Block) -> None:
        """Finds the accesses that touch neighbouring fields, with nothing between them that they cannot pass."""
        open_sets: dict[tuple[Value, int, int], Fields] = {}
        kind, prefetch = "", None
        for instr in block.body:
            if instr.op == "prefetch" and "to_write" in instr.attrs:
                prefetch = instr
            if instr.is_pure or instr.op == "prefetch":
                continue
            if prefetch and instr.op == "store":
                self._prefetches[instr], prefetch = prefetch, None
            is_plain = instr.op in ("load", "store") and not instr.is_ordered
            pointer, offset = strip_constant_offsets(instr.args[0]) if is_plain else (instr, 0)
            size = moved_type(instr).size if is_plain else 0
            stride = self._struct_size(pointer, size) if is_plain else 0
            key = (pointer, size, offset // stride if stride else 0)
            if instr.op != kind or not is_plain or (kind == "store" and key not in open_sets):
                open_sets, kind = {}, instr.op
            if stride and (instr.op == "store" or self.gang.uniformity.shape(instr) is None):
                if key not in open_sets or offset in open_sets[key].offsets:
                    open_sets[key] = Fields(pointer, [], [])
                fields = self._together[instr] = open_sets[key]
                fields.accesses.append(instr)
                fields.offsets.append(offset)
            elif is_plain and kind == "load" and self._is_far_apart(pointer, size):
                record = open_sets.get(key)
                if not record or not record.has_room_for(offset):
                    record = open_sets[key] = Fields(pointer, [], [])
                self._together[instr] = record
                record.accesses.append(instr)
                record.offsets.append(offset)

    def _is_far_apart(self, pointer: Value, size: int) -> bool:
        shape = self.gang.uniformity.shape(pointer)
        if shape is None:
            return is_scattered(self.gang.uniformity, pointer)
        is_near = shape.is_stepped or find_windows(shape, (0,), size, self.gang.target.vector_bytes)
        return not is_near and not shape.guarded

    def _struct_size(self, pointer: Value, size: int) -> int:
        shape = self.gang.uniformity.shape(pointer)
        stride = shape.offsets[1] - shape.offsets[0] if shape else 0
        return stride if size < stride <= _MAX_FIELDS * size and stride % size == 0 else 0

    def emit(self, instr: Instr) -> None:
        gang = self.gang
        if gang.uniformity.is_uniform(instr.args[0]) or (instr.op == "load" and gang.uniformity.shape(instr)):
            return self._scalar_load(instr) if instr.op == "load" else self._scalar_store(instr)
        fields = self._together.get(instr)
        if fields is None:
            pointer, offset = strip_constant_offsets(instr.args[0])
            fields = Fields(pointer, [instr], [offset])
        if instr is fields.accesses[0 if fields.is_load else -1]:
            self._emit_fields(fields)
        return None

    def _scalar_load(self, load: Instr) -> None:
        gang, shape = self.gang, self.gang.uniformity.shape(load)
        if shape is None:
            return gang.define(
                load, self.builder.splat(self.builder.like(load, [gang.scalar(load.args[0])]), gang.lanes)
            )
        addresses = [
            gang.if_active(gang.scalar(load.args[0], leader), [n for n, own in enumerate(shape.groups) if own == group])
            for group, leader in enumerate(shape.leaders)
        ]
        return gang.define(load, *(self.builder.like(load, [address]) for address in addresses))

    def _scalar_store(self, store: Instr) -> None:
        gang, value = self.gang, self.gang.compact(store.args[1])
        if value.type.lanes:
            last = self.builder.op("sub", gang.lanes - 1, self.builder.op("clz", gang.mask, nonzero=True))
            value = self.builder.extract(value, last)
        self.builder.like(store, [gang.scalar(store.args[0]), value])

    def _emit_fields(self, fields: Fields) -> None:
        gang = self.gang
        stored = [] if fields.is_load else [gang.vector(access.args[1]) for access in fields.accesses]
        is_owned = self.spaces[fields.pointer] in OWNED_SPACES
        form = gang.form(fields.pointer) or self._guess_form(fields)
        windows = form and self._usable_windows(fields, form.shape, is_owned)

        def slow() -> Sequence[Value]:
            accesses = [ScatteredAccess(gang, access, is_owned) for access in fields.accesses]
            if fields.is_load:
                return [access.load() for access in accesses]
            for access, value in zip(accesses, stored, strict=True):
                access.store(value)
            return []

        def prefetch() -> None:
            for instr in filter(None, map(self._prefetches.get, fields.accesses)):
                self.streams.emit_prefetch(instr)

        if not form or not windows or gang.form(fields.pointer) is None:
            for access in fields.accesses:
                ScatteredAccess(gang, access, is_owned).explain(is_tested=bool(windows))
        if not form or not windows:
            if fields.is_load and not is_owned and (strided := gang.form(fields.pointer)):
                prefetch_for_later_gangs(gang, strided)
            prefetch()
            results = self._load_records(fields) or slow()
        else:
            mover = Mover(gang, fields, form, windows, stored, is_owned)

            def through_caches() -> Sequence[Value]:
                self.streams.prefetch(fields.accesses, form)
                prefetch()
                return mover.move(slow)

            if bypasses := self._uncached.bypasses_caches(fields.accesses[0], form, windows, fields.size):
                results = self.builder.either(bypasses, mover.store_uncached, through_caches)
            else:
                results = through_caches()
        for access, result in zip(fields.accesses, results, strict=False):
            gang.define(access, result)

    def _load_records(self, fields: Fields) -> Sequence[Value] | None:
        gang = self.gang
        vectors = load_records(gang, fields.pointer, fields.offsets, fields.type) if fields.is_load else None
        types = (access.type.vector(gang.lanes) for access in fields.accesses)
        return vectors and [self.builder.bitcast(vector, type) for vector, type in zip(vectors, types, strict=True)]

    def _usable_windows(self, fields: Fields, shape: Shape, is_owned: bool) -> tuple[Window, ...] | None:
        target = self.gang.target
        if "order" in fields.accesses[0].attrs:
            return None
        windows = find_windows(shape, tuple(fields.offsets), fields.size, target.vector_bytes)
        if windows and not fields.is_load and not is_owned and not target.mask_registers:
            return windows if all(window.is_covered for window in windows) else None
        return windows

    def _guess_form(self, fields: Fields) -> Form | None:
        """A clamped or wrapped index is consecutive in most gangs, and testing that is far cheaper than a gather."""
        gang, builder, columns = self.gang, self.builder, self.gang.geometry.columns
        last = is_op(fields.pointer, "offset")
        if not last or gang.geometry.kind is VersionKind.RANKED_GANGS or not self._is_one_a_row(last.args[0]):
            return None
        (base, index), scale = last.args, last.attrs["scale"]
        if not is_computed_index(gang.uniformity, index) or scale > 4 * fields.size:
            return None
        vector = gang.vector(index)
        step = fields.size // scale if scale < fields.size and fields.size % scale == 0 else 1
        lanes = range(gang.lanes)
        firsts = [builder.extract(vector, lane) for lane in lanes[::columns]]
        leaders = builder.permute(vector, [lane - lane % columns for lane in lanes])
        expected = builder.op("add", leaders, Const(vector.type, tuple(lane % columns * step for lane in lanes)))
        strays = builder.op("and", gang.to_bits(builder.compare("ne", vector, expected)), gang.mask)
        guard = builder.compare("eq", strays, 0)
        for first in firsts if index.type.bits < 64 else ():
            room = (1 << index.type.bits - 1) - 1 - columns * step
            guard = builder.op("and", guard, builder.compare("sle", first, room))
        groups = tuple(lane // columns for lane in lanes)
        shape = Shape(groups, tuple(lane % columns * step * scale for lane in lanes), guarded=True)
        bases = (gang.scalar(base, lane) for lane in lanes[::columns])
        return Form(shape, [builder.offset(*pair, scale) for pair in zip(bases, firsts, strict=True)], guard)

    def _is_one_a_row(self, value: Value) -> bool:
        shape, columns = self.gang.uniformity.shape(value), self.gang.geometry.columns
        if not shape or not shape.is_stepped:
            return False
        return all(group == shape.groups[lane - lane % columns] for lane, group in enumerate(shape.groups))
