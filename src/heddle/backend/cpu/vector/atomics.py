"""Atomics of a gang. A block has one worker, so its shared memory needs no locked instruction at all."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.scattered import Addresses, is_scattered
from heddle.backend.cpu.vector.warp import IDENTITIES, reduce_active_lanes
from heddle.ir.atomics import updated
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Instr, Value, undef
from heddle.ir.types import integer
from heddle.passes.pointers import strip_constant_offsets

_LOOK_BACK = 256
_NEIGHBOURING_BYTES = 32


def emit_atomic(gang: Gang, instr: Instr, is_owned: bool, is_used: bool) -> None:
    builder = gang.builder
    operands = [gang.compact(arg) for arg in instr.args[1:]]
    operation = instr.attrs.get("operation")

    def perform(address: Value, *scalars: Value) -> Value:
        if not is_owned:
            return builder.like(instr, [address, *scalars])
        old = builder.load(instr.type, address)
        builder.store(address, _updated(builder, instr, old, *scalars))
        return old

    if not gang.uniformity.is_uniform(instr.args[0]):
        addresses = Addresses(gang, instr.args[0])
        if not is_owned:
            ask_for_lines(gang, instr, addresses)
        results = gang.each_lane(
            [addresses.lanes, *operands],
            [instr.type] * is_used,
            lambda at, *scalars: [perform(addresses.of(at), *scalars)][:is_used],
            unroll=is_owned,
        )
        gang.note_slow(instr, "atomic", "threads update different addresses, one at a time")
    elif operation in IDENTITIES and not is_used:
        perform(gang.scalar(instr.args[0]), reduce_active_lanes(gang, operation, instr.args[1]))
        results = []
    elif operation == "add":
        earlier, total = _in_lane_order(gang, instr, Const(instr.type, 0), operands)
        first = perform(gang.scalar(instr.args[0]), total)
        results = [builder.op("add", earlier, builder.splat(first, gang.lanes))]
    else:
        results = [_at_one_address(gang, instr, operands, is_owned)]
    gang.define(instr, results[0] if results else undef(instr.type.vector(gang.lanes)))


def _may_miss(gang: Gang, atomic: Instr) -> bool:
    pointer, offset = strip_constant_offsets(atomic.args[0])
    earlier = takewhile(lambda instr: instr is not atomic, atomic.block.body[:_LOOK_BACK])
    places = (strip_constant_offsets(instr.args[0]) for instr in earlier if instr.op in ("atomic", "cas"))
    is_repeated = any(base is pointer and abs(at - offset) < _NEIGHBOURING_BYTES for base, at in places)
    return not is_repeated and is_scattered(gang.uniformity, pointer)


def ask_for_lines(gang: Gang, atomic: Instr, addresses: Addresses) -> None:
    """A locked instruction waits for its cache line alone, while prefetches wait together."""

    def ask(at: Value) -> list[Value]:
        gang.builder.op("prefetch", addresses.of(at), to_write=True)
        return []

    if _may_miss(gang, atomic):
        gang.each_lane([addresses.lanes], [], ask)


def _in_lane_order(gang: Gang, instr: Instr, start: Value, operands: Sequence[Value]) -> Sequence[Value]:
    """Applies the lanes' updates to a value in a register: what each lane saw, and the outcome."""

    def update(*scalars: Value) -> list[Value]:
        return [scalars[-1], _updated(gang.builder, instr, scalars[-1], *scalars[:-1])]

    return gang.each_lane(operands, [instr.type], update, [start])


def _at_one_address(gang: Gang, instr: Instr, operands: Sequence[Value], is_owned: bool) -> Value:
    """All the updates are published with one swap. Sums are still rounded one by one, as on the device."""
    builder, address, word = gang.builder, gang.scalar(instr.args[0]), integer(instr.type.bits)
    if is_owned:
        seen, outcome = _in_lane_order(gang, instr, builder.load(instr.type, address), operands)
        builder.store(address, outcome)
        return seen
    results = []

    def attempt(expected: Value) -> tuple[Value, Sequence[Value]]:
        seen, outcome = _in_lane_order(gang, instr, builder.bitcast(expected, instr.type), operands)
        results.append(seen)
        found = builder.op("cas", address, expected, builder.bitcast(outcome, word), order="seq_cst")
        return builder.compare("ne", found, expected), [found]

    builder.loop([builder.load(word, address, order="relaxed")], attempt)
    return results[0]


def _updated(builder: Builder, instr: Instr, old: Value, operand: Value, swapped_in: Value | None = None) -> Value:
    if swapped_in:
        return builder.op("select", builder.compare("eq", old, operand), swapped_in, old)
    return updated(builder, instr.attrs["operation"], old, operand)
