"""Moves a gang's fields between memory and vectors, through their windows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from heddle.backend.cpu.abi import BUFFER_SLACK
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.lines import prefetch_for_later_gangs
from heddle.backend.cpu.vector.records import LARGEST_RECORD
from heddle.backend.cpu.vector.windows import Window, pick
from heddle.ir.nodes import Const, Instr, Value, moved_type, unsigned
from heddle.ir.types import I1, PTR, Type, integer


def tests_mask(target: CpuTarget, is_load: bool, is_owned: bool) -> bool:
    """Whether a full gang branches to an access with no mask."""
    if is_owned:
        return not is_load and not target.mask_registers
    return True  # Even where masks are cheap: Zen 5's prefetcher ignores masked accesses.


@dataclass
class Fields:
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


class Mover:
    """One set of fields, moved through its windows.

    Memory that is `owned`, shared or private, is touched by one worker only and has slack around it. So idle
    lanes may read it, and may write back what they read.
    """

    def __init__(
        self,
        gang: Gang,
        fields: Fields,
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

    def store_uncached(self) -> Sequence[Value]:
        for window in self.windows:
            for start, value, _ in self._pieces(window):
                address = self.builder.offset(self._address(window), start, self.fields.size)
                self.builder.store(address, value, value.type.size, uncached=True)
        return []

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

    def _pieces(self, window: Window) -> Iterator[tuple[int, Value, Const]]:
        """Each piece to store: where it starts, its value, and which of its elements are written."""
        builder, size = self.builder, window.piece_size
        whole = self.type.vector(self.gang.lanes)
        sources = [builder.permute(builder.bitcast(value, whole), window.lanes) for value in self.stored]
        writers = {at: (n, lane) for n, field in enumerate(window.elements) for lane, at in enumerate(field)}
        for start in window.pieces:
            picks = [writers.get(element) for element in range(start, start + size)]
            mask = Const(I1.vector(size), tuple(int(choice is not None) for choice in picks))
            yield start, pick(builder, sources, picks), mask

    def _store(self, window: Window, is_full: bool) -> None:
        builder = self.builder
        uses_blend = self.is_owned and not self.gang.target.mask_registers
        for start, value, mask in self._pieces(window):
            needed = mask if is_full else self._window_mask(window)
            address = builder.offset(self._address(window, is_full or not uses_blend), start, self.fields.size)
            if unsigned(needed) == 1:
                builder.store(address, value, self.align)
            elif uses_blend:
                old = builder.load(value.type, address, self.align)
                builder.store(address, builder.op("select", needed, value, old), self.align)
            else:
                builder.op("masked_store", address, needed, value, align=self.align)
