"""Builds the atomics that a device lacks from those that it has, and spells out each access's ordering as fences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from heddle.backend.shader import abi, accesses
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.launch import state_address
from heddle.backend.shader.routines import Routines, by_feature
from heddle.ir.atomics import updated
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.types import F32, I32, I64, integer

_NATIVE = frozenset("add sub and or xor exchange smin smax umin umax cas".split())
_FENCE_BEFORE = ("release", "acq_rel", "seq_cst")
_FENCE_AFTER = ("acquire", "acq_rel", "seq_cst")


def lower_atomics(function: Function) -> None:
    """Leaves native operations on `i32` and `i64`, and `fadd` where the device has it."""

    def lower(builder: Builder, instr: Instr) -> Value | None:
        order, scope = instr.attrs.get("order"), instr.attrs.get("scope", "device")
        if instr.op not in ("atomic", "cas") and order not in (*_FENCE_BEFORE, *_FENCE_AFTER):
            return None
        if order in _FENCE_BEFORE:
            builder.op("fence", scope=scope)
        result = _atomic(builder, instr) if instr.op in ("atomic", "cas") else builder.like(instr, instr.args)
        if order in _FENCE_AFTER:
            builder.op("fence", scope=scope)
        return result

    rewrite(function, lower)


def _atomic(builder: Builder, instr: Instr) -> Value:
    operation, (pointer, *operands) = instr.attrs.get("operation", "cas"), instr.args
    bits = integer(instr.type.bits)
    if operation in _NATIVE and bits.size >= 4:
        old = builder.like(instr, [pointer, *(builder.bitcast(each, bits) for each in operands)], bits)
        return builder.bitcast(old, instr.type)

    def by_swapping() -> Value:
        def changed(old: Value) -> Value:
            current = builder.bitcast(old, instr.type)
            return builder.bitcast(_combined(builder, operation, current, *operands[::-1]), bits)

        swap = _swap_until_done if bits.size >= 4 else _swap_within_word
        return builder.bitcast(swap(builder, pointer, bits.size, changed), instr.type)

    if operation == "fadd" and instr.type is F32:
        return by_feature(builder, Feature.FLOAT_ATOMICS, lambda: builder.like(instr, instr.args), by_swapping) or instr
    return by_swapping()


def _combined(builder: Builder, operation: str, old: Value, value: Value, expected: Value | None = None) -> Value:
    if expected is None:
        return updated(builder, operation, old, value)
    as_bits = (builder.bitcast(each, integer(old.type.bits)) for each in (old, expected))
    return builder.op("select", builder.compare("eq", *as_bits), value, old)


def _swap_until_done(builder: Builder, pointer: Value, size: int, changed: Callable[[Value], Value]) -> Value:
    def attempt(expected: Value) -> tuple[Value, Sequence[Value]]:
        found = builder.op("cas", pointer, expected, changed(expected))
        return builder.compare("ne", found, expected), [found]

    return builder.loop([builder.load(integer(8 * size), pointer, volatile=True)], attempt)[0]


def _swap_within_word(builder: Builder, pointer: Value, size: int, changed: Callable[[Value], Value]) -> Value:
    # In every space, this is the low word of the address.
    skew = builder.op("and", builder.op("shared_offset", pointer), 3)
    start = builder.op("shl", skew, 3)

    def field(word: Value) -> Value:
        return builder.resize(builder.op("lshr", word, start, bounded=True), integer(8 * size))

    def changed_word(word: Value) -> Value:
        return accesses.with_field(builder, word, builder.resize(changed(field(word)), I32), start, size)

    return field(_swap_until_done(builder, builder.offset(pointer, builder.op("sub", 0, skew)), 4, changed_word))


def lock_wide_updates(function: Function, routines: Routines) -> None:
    """Where the device has no atomics of 64 bits, a lock that the address picks guards a plain read and write."""

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op != "update" or instr.type is not I64:
            return None

        def body(inner: Builder, *args: Value) -> Value | None:
            return by_feature(
                inner, Feature.ATOMIC_64, lambda: inner.like(instr, args), lambda: _locked(inner, instr, *args)
            )

        return routines.call(
            builder, f"atomic.{instr.attrs['operation']}.{instr.attrs['space']}", I64, instr.args, body
        )

    if function.attrs.keys().isdisjoint(("locks", "spills")):
        rewrite(function, lower)


def _locked(builder: Builder, update: Instr, address: Value, *operands: Value) -> Value:
    builder.function.attrs["locks"] = True
    space, zero, one = update.attrs["space"], Const(I32, 0), Const(I32, 1)
    number = builder.op("and", builder.op("lshr", builder.resize(address, I32), 3), abi.LOCKS - 1)
    lock = builder.op("add", state_address(builder, "locks"), builder.resize(builder.op("shl", number, 2), I64))

    def guarded() -> list[Value]:
        builder.op("fence", scope="device")
        old = accesses.read(builder, space, address, I64, 4, volatile=True)
        new = _combined(builder, update.attrs["operation"], old, *operands)
        accesses.write(builder, space, address, new, 4, volatile=True)
        builder.op("fence", scope="device")
        accesses.update(builder, "global", "exchange", lock, zero)
        return [zero, old]

    def take_turn(waiting: Value, old: Value) -> tuple[Value, Sequence[Value]]:
        def attempt() -> Sequence[Value]:
            is_ours = builder.compare("eq", accesses.update(builder, "global", "cas", lock, one, zero), 0)
            return builder.either(is_ours, guarded, lambda: [one, old])

        left, found = builder.either(builder.compare("ne", waiting, 0), attempt, lambda: [waiting, old])
        # The lanes leave together, or a compiler could hold back the lock's owner until the others had it too.
        anyone = by_feature(
            builder, Feature.WARPS, lambda: builder.op("subgroup_ballot", builder.compare("ne", left, 0)), lambda: left
        )
        return builder.compare("ne", anyone or left, 0), [left, found]

    return builder.loop([one, Const(I64, 0)], take_turn)[1]
