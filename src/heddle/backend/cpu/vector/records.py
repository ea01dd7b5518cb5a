"""Loads several fields of a record that each lane finds on its own, as in `atoms[neighbour].x`, `.y` and `.z`.

A gather for each field would visit every record again. Instead each lane's record is read in pieces of up to 16
bytes, and the pieces are transposed by interleaving, which never crosses the 16-byte parts of a register.
"""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.scattered import Addresses, load_each
from heddle.ir.builder import Builder
from heddle.ir.nodes import Value
from heddle.ir.types import Type, integer

LARGEST_RECORD = 64
_LARGEST_PIECE = 16
_MOST_FIELDS_A_PIECE = 4


def load_records(gang: Gang, pointer: Value, offsets: Sequence[int], field: Type) -> list[Value] | None:
    """A vector for each of `offsets`, or None if gathers are no worse. Nothing outside the fields' span is read."""
    first, end = min(offsets), max(offsets) + field.size
    size = min(1 << (end - first).bit_length() - 1, _LARGEST_PIECE, _MOST_FIELDS_A_PIECE * field.size)
    starts = {at: min(at - (at - first) % size, end - size) for at in offsets}
    pieces = sorted(set(starts.values()))
    suits_gathers = gang.target.has_fast_gathers and field.size == 8 and len(offsets) < 2 * len(pieces)
    if suits_gathers or len(pieces) == len(offsets) or not all(gang.may_unroll() for _ in pieces):
        return None
    builder, count, places = gang.builder, size // field.size, _address_of_each_lane(gang, pointer)

    def joined(addresses: list[Value]) -> Value:
        if size == _LARGEST_PIECE:
            return builder.concatenate([builder.load(field.vector(count), at, 1) for at in addresses])
        words = load_each(builder, addresses, lambda at: builder.load(integer(8 * size), at, 1))
        return builder.bitcast(words, field.vector(gang.lanes))

    columns = {
        start: _transposed(
            builder, [joined([builder.offset(at, start) for at in places[n::count]]) for n in range(count)]
        )
        for start in pieces
    }
    return [columns[starts[at]][(at - starts[at]) // field.size] for at in offsets]


def _address_of_each_lane(gang: Gang, pointer: Value) -> list[Value]:
    """Idle lanes take that of an active one."""
    builder, addresses = gang.builder, Addresses(gang, pointer)
    lanes = addresses.lanes
    if not gang.is_known_full():
        safe = builder.extract(lanes, gang.first_lane(gang.mask))
        lanes = gang.blend(gang.mask, lanes, builder.splat(safe, gang.lanes))
    return [addresses.of(lane) for lane in gang.take_apart(lanes, range(gang.lanes))]


def _transposed(builder: Builder, rows: list[Value]) -> list[Value]:
    """Side by side in `rows` lie square matrices."""
    side, lanes = len(rows), rows[0].type.lanes
    half = side // 2
    for _ in range(side.bit_length() - 1):
        rows = [
            builder.permute(low, (n - n % side + part + n % side // 2 + n % 2 * lanes for n in range(lanes)), high)
            for low, high in zip(rows[:half], rows[half:], strict=True)
            for part in (0, half)
        ]
    return rows
