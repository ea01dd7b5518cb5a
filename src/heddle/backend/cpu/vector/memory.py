"""Loads and stores of a gang: as a scalar, then contiguously, then wide with permutes, and gathered last."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from heddle.backend.cpu.abi import BUFFER_SLACK, VersionKind
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.prefetch import prefetch_for_later_gangs
from heddle.backend.cpu.vector.records import LARGEST_RECORD, load_records
from heddle.backend.cpu.vector.scattered import ScatteredAccess, is_computed_index, is_scattered
from heddle.backend.cpu.vector.windows import Window, find_windows, pick
from heddle.ir.nodes import Block, Const, Instr, Value, is_op, moved_type, unsigned
from heddle.ir.types import I1, PTR, Type, integer
from heddle.passes.lane_shape import Shape
from heddle.passes.pointers import Spaces, strip_constant_offsets

OWNED_SPACES = ("shared", "local")
_MAX_FIELDS = 8


def tests_mask(target: CpuTarget, is_load: bool, is_owned: bool) -> bool:
    """Whether a full gang branches to an access with no mask."""
    if is_owned:
        return not is_load and not target.mask_registers
    return True  # Even where masks are cheap: Zen 5's prefetcher ignores masked accesses.


@dataclass
class _Fields:
    """Accesses of one kind and size at constant offsets from one pointer, done together."""

    pointer: Value
    accesses: list[Instr]
    offsets: list[int]

    @property
    def type(self) -> Type:
        types = {moved_type(access) for access in self.accesses}
        return types.pop() if len(types) == 1 and PTR not in types else integer(8 * self.size)

    @property
    def size(self) -> int:
        return moved_type(self.accesses[0]).size

    @property
    def is_load(self) -> bool:
        return self.accesses[0].op == "load"

    def has_room_for(self, offset: int) -> bool:
        span = max(offset, *self.offsets) + self.size - min(offset, *self.offsets)
        return span <= LARGEST_RECORD and (offset - self.offsets[0]) % self.size == 0 and offset not in self.offsets


class Memory:
    def __init__(self, gang: Gang, spaces: Spaces) -> None:
        self.gang = gang
        self.builder = gang.builder
        self.spaces = spaces
        self._together: dict[Instr, _Fields] = {}

    def plan(self, block: Block) -> None:
        """Finds the accesses that touch neighbouring fields, with nothing between them that they cannot pass."""
        open_sets: dict[tuple[Value, int, int], _Fields] = {}
        kind = ""
        for instr in block.body:
            if instr.is_pure or instr.op == "prefetch":
                continue
            is_plain = instr.op in ("load", "store") and not instr.is_ordered
            pointer, offset = strip_constant_offsets(instr.args[0]) if is_plain else (instr, 0)
            size = moved_type(instr).size if is_plain else 0
            stride = self._struct_size(pointer, size) if is_plain else 0
            key = (pointer, size, offset // stride if stride else 0)
            if instr.op != kind or not is_plain or (kind == "store" and key not in open_sets):
                open_sets, kind = {}, instr.op
            if stride and (instr.op == "store" or self.gang.uniformity.shape(instr) is None):
                if key not in open_sets or offset in open_sets[key].offsets:
                    open_sets[key] = _Fields(pointer, [], [])
                fields = self._together[instr] = open_sets[key]
                fields.accesses.append(instr)
                fields.offsets.append(offset)
            elif is_plain and kind == "load" and self._is_far_apart(pointer, size):
                record = open_sets.get(key)
                if not record or not record.has_room_for(offset):
                    record = open_sets[key] = _Fields(pointer, [], [])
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
            fields = _Fields(pointer, [instr], [offset])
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

    def _emit_fields(self, fields: _Fields) -> None:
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

        if not form or not windows or gang.form(fields.pointer) is None:
            for access in fields.accesses:
                ScatteredAccess(gang, access, is_owned).explain(is_tested=bool(windows))
        if not form or not windows:
            if fields.is_load and not is_owned and (strided := gang.form(fields.pointer)):
                prefetch_for_later_gangs(gang, strided)
            results = self._load_records(fields) or slow()
        else:
            mover = _Mover(gang, fields, form, windows, stored, is_owned)
            results = mover.move(slow)
        for access, result in zip(fields.accesses, results, strict=False):
            gang.define(access, result)

    def _load_records(self, fields: _Fields) -> Sequence[Value] | None:
        gang = self.gang
        vectors = load_records(gang, fields.pointer, fields.offsets, fields.type) if fields.is_load else None
        types = (access.type.vector(gang.lanes) for access in fields.accesses)
        return vectors and [self.builder.bitcast(vector, type) for vector, type in zip(vectors, types, strict=True)]

    def _usable_windows(self, fields: _Fields, shape: Shape, is_owned: bool) -> tuple[Window, ...] | None:
        target = self.gang.target
        if "order" in fields.accesses[0].attrs:
            return None
        windows = find_windows(shape, tuple(fields.offsets), fields.size, target.vector_bytes)
        if windows and not fields.is_load and not is_owned and not target.mask_registers:
            return windows if all(window.is_covered for window in windows) else None
        return windows

    def _guess_form(self, fields: _Fields) -> Form | None:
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


class _Mover:
    """One set of fields, moved through its windows.

    Memory that is `owned`, shared or private, is touched by one worker only and has slack around it. So idle
    lanes may read it, and may write back what they read.
    """

    def __init__(
        self,
        gang: Gang,
        fields: _Fields,
        form: Form,
        windows: Sequence[Window],
        stored: Sequence[Value],
        is_owned: bool,
    ) -> None:
        self.gang = gang
        self.builder = gang.builder
        self.fields = fields
        self.form = form
        self.windows = windows
        self.stored = stored
        self.is_owned = is_owned
        self.type = fields.type
        self.align = min(fields.size, *(access.attrs["align"] for access in fields.accesses))
        target = self.gang.target
        self.can_mask = target.mask_registers or (target.masked_memory and fields.size >= 4)

    def move(self, slow: Callable[[], Sequence[Value]]) -> Sequence[Value]:
        gang, builder, guard = self.gang, self.builder, self.form.guard
        can_skip = not gang.is_known_full() and self._can_skip_idle_lanes()

        def whole() -> Sequence[Value]:
            return self._move(is_full=True)

        def not_whole() -> Sequence[Value]:
            if not self.is_owned and self.fields.is_load:
                prefetch_for_later_gangs(gang, self.form)
            return self._move(is_full=False) if can_skip else slow()

        def as_mask_allows() -> Sequence[Value]:
            if not tests_mask(gang.target, self.fields.is_load, self.is_owned):
                return not_whole()
            return builder.either(gang.is_full(), whole, not_whole, likely=0)

        if can_skip:
            return builder.either(guard, as_mask_allows, slow, likely=0)
        return builder.either(builder.op("and", guard, gang.is_full()), whole, not_whole, likely=0)

    def _can_skip_idle_lanes(self) -> bool:
        if self.is_owned:
            return self.fields.is_load or all(window.is_contiguous for window in self.windows)
        return all(
            (window.is_contiguous and self.can_mask) or (window.span == 1 and self.fields.is_load)
            for window in self.windows
        )

    def _move(self, is_full: bool) -> Sequence[Value]:
        if not self.fields.is_load:
            for window in self.windows:
                self._store(window, is_full)
            return []
        loaded: dict[tuple[Value, Type], Value] = {}
        chunks = [self._load(window, is_full, loaded) for window in self.windows]
        vectors = (self.builder.concatenate(column) for column in zip(*chunks, strict=True))
        types = (access.type.vector(self.gang.lanes) for access in self.fields.accesses)
        return [self.builder.bitcast(vector, type) for vector, type in zip(vectors, types, strict=True)]

    def _address(self, window: Window, is_full: bool = True) -> Value:
        """Unless `is_full`, one that is safe to touch even if the window's lanes are idle."""
        shape, address = self.form.shape, self.builder.offset(self.form.bases[window.group], window.start)
        lanes: Sequence[int] = window.lanes
        offsets = shape.offsets_in(window.group)
        if self.is_owned and max(offsets) - min(offsets) < BUFFER_SLACK // 2:
            lanes = [lane for lane, group in enumerate(shape.groups) if group == window.group]
        return address if is_full else self.gang.if_active(address, lanes)

    def _window_mask(self, window: Window) -> Value:
        return self.builder.permute(self.gang.to_vector_mask(self.gang.mask), window.lanes)

    def _load(self, window: Window, is_full: bool, loaded: dict[tuple[Value, Type], Value]) -> list[Value]:
        builder, count = self.builder, len(window.lanes)
        if not (is_full or self.is_owned or window.span == 1):
            type = self.type.vector(count)
            operands = self._address(window), self._window_mask(window), Const(type, 0)
            return [builder.op("masked_load", *operands, align=self.align)]
        size, address = window.piece_size, self._address(window, is_full)
        type = self.type.vector(size if size > 1 else 0)
        pieces = []
        for start in window.pieces:
            key = builder.offset(address, start, self.fields.size), type
            if key not in loaded:
                loaded[key] = builder.load(type, key[0], self.align)
            pieces.append(loaded[key])
        if size == 1:
            return [builder.splat(pieces[0], count)]

        def place(element: int) -> tuple[int, int]:
            return next((n, element - start) for n, start in enumerate(window.pieces) if 0 <= element - start < size)

        return [pick(builder, pieces, [place(element) for element in field]) for field in window.elements]

    def _store(self, window: Window, is_full: bool) -> None:
        builder, size = self.builder, window.piece_size
        whole = self.type.vector(self.gang.lanes)
        sources = [builder.permute(builder.bitcast(value, whole), window.lanes) for value in self.stored]
        writers = {at: (n, lane) for n, field in enumerate(window.elements) for lane, at in enumerate(field)}
        uses_blend = self.is_owned and not self.gang.target.mask_registers
        for start in window.pieces:
            picks = [writers.get(element) for element in range(start, start + size)]
            value = pick(builder, sources, picks)
            mask = Const(I1.vector(size), tuple(int(choice is not None) for choice in picks))
            needed = mask if is_full else self._window_mask(window)
            address = builder.offset(self._address(window, is_full or not uses_blend), start, self.fields.size)
            if unsigned(needed) == 1:
                builder.store(address, value, self.align)
            elif uses_blend:
                old = builder.load(value.type, address, self.align)
                builder.store(address, builder.op("select", needed, value, old), self.align)
            else:
                builder.op("masked_store", address, needed, value, align=self.align)
