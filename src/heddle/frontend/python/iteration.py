"""What can be iterated over, each as a count and a way to get the item at a count."""

from __future__ import annotations

from dataclasses import is_dataclass, replace

from heddle.frontend.python.attributes import member
from heddle.frontend.python.checks import check
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import convert, fits, is_integer, meet, truth
from heddle.frontend.python.memory import load, locate, position
from heddle.frontend.python.operators import binary, compare, select, unary
from heddle.frontend.python.values import Group, Items, Number, Static, Value, View, describe, level_of, llvm_type
from heddle.language.scalars import I32, I64, U32, U64

MAX_UNROLLED = 1 << 14
_ZERO, _ONE = Static(0), Static(1)


def items_of(context: Context, value: Value) -> Items:
    match value:
        case Items():
            return value
        case Group() if method := member(context, value.cls, "__iter__", value):
            return items_of(context, context.call(method, []))
        case Group() if not is_dataclass(value.cls):
            return Items(_ZERO, Static(len(value.items)), lambda at: value.items[_known(at)], is_unrolled=True)
        case View() if len(value.extents) == 1:
            return Items(_ZERO, value.extents[0], lambda at: load(context, locate(context, value, at, "read")))
    raise context.error(f"{describe(value)} cannot be iterated over", "use a range, a tuple or a 1D slice")


def _known(value: Value) -> int:
    assert isinstance(value, Static)
    return int(value.value)


def constant_counts(context: Context, items: Items) -> list[Value]:
    if not (isinstance(items.start, Static) and isinstance(items.stop, Static)):
        remedy = "mark the bound as constant, with `hd.const(...)` or a parameter of type `hd.Const[int]`"
        raise context.error("the number of items must be known when compiling", remedy)
    if items.stop.value - items.start.value > MAX_UNROLLED:
        raise context.error(f"at most {MAX_UNROLLED:,} items can be unrolled", "use an ordinary loop")
    return [Static(count) for count in range(items.start.value, items.stop.value)]


def unrolled(context: Context, value: Value) -> Group:
    items = items_of(context, value)
    return Group(tuple(map(items.item, constant_counts(context, items))))


def unpackable(context: Context, value: Value) -> Value:
    return unrolled(context, value) if isinstance(value, Group) and "__iter__" in dir(value.cls) else value


def counter_bounds(context: Context, items: Items) -> tuple[Number, Number]:
    """In the counter's type, which is 32 bits wide where that is enough."""
    bounds = items.start, items.stop
    if all(isinstance(bound, Static) and fits(bound.value, I32) for bound in bounds):
        return replace(convert(context, items.start, I32), is_plain=True), convert(context, items.stop, I32)
    start, stop = meet(context, bounds, "`range`")
    return start, stop


def make_range(context: Context, first: Value, second: Value | None = None, step: Value = _ONE, /) -> Value:
    start, stop = (_ZERO, first) if second is None else (first, second)
    if wrong := [value for value in (start, stop, step) if not is_integer(value)]:
        raise context.error(f"`range` takes integers, not {describe(wrong[0])}", "use `//`, or `int(...)`")
    if step == _ONE:
        return Items(start, stop, lambda count: count, is_range=True)
    check(context, truth(context, step), "the step of a range is zero")
    return _stepped(context, start, stop, step)


def _stepped(context: Context, start: Value, stop: Value, step: Value) -> Items:
    """Counts the rounds, since the value after the last may not fit its type."""
    if isinstance(start, Static) and isinstance(stop, Static) and isinstance(step, Static):
        rounds = Static(max(0, -((start.value - stop.value) // (step.value or 1))))
        return Items(_ZERO, rounds, lambda at: binary(context, "+", start, binary(context, "*", at, step)))
    is_rising = compare(context, ">", step, _ZERO)
    first, last, *_ = meet(context, (start, stop) if isinstance(step, Static) else (start, stop, step), "`range`")
    low, high = select(context, is_rising, first, last), select(context, is_rising, last, first)
    unsigned = U32 if first.type.bits == 32 else U64
    distance, size = (
        convert(context, value, unsigned)
        for value in (binary(context, "-", high, low), select(context, is_rising, step, unary(context, "-", step)))
    )
    if isinstance(step, Static) and not fits(abs(step.value), unsigned):
        size = convert(context, Static(-1), unsigned)
    quotient = context.out.value(
        f"udiv {convert(context, binary(context, '-', distance, _ONE), unsigned).typed}, {size.ref}"
    )
    count = binary(context, "+", Number(quotient, unsigned, level_of(start, stop, step)), _ONE)
    if unsigned is U64:  # No loop will see the end of more rounds than this.
        count = context.call_builtin(min, count, Static(I64.limits[1]))
        count = replace(convert(context, count, I64), is_plain=True)

    def item(at: Value) -> Value:
        out, type = context.out, llvm_type(first.type)
        travelled = out.integer(
            "mul", type, convert(context, at, first.type).ref, convert(context, step, first.type).ref
        )
        return replace(first, ref=out.integer("add", type, first.ref, travelled), level=level_of(at, start, step))

    return Items(_ZERO, select(context, compare(context, "<", low, high), count, _ZERO), item)


def owned_range(
    context: Context, owner: Value, start: Value, stop: Value, step: Value, row: Value | None = None
) -> Value:
    assert isinstance(owner, Static)
    if not is_integer(stop):
        raise context.error(f"a count must be an integer, not {describe(stop)}", "use `len(...)` of a slice")
    check(context, compare(context, "<", stop, Static(1 << 31)), "a count of {} is more than a slice can have", [stop])
    stop = select(context, compare(context, ">", stop, _ZERO), stop, _ZERO)

    def item(count: Value) -> Value:
        index = convert(context, count, I32)
        if row is None or row == Static(None):
            return replace(index, owner=owner.value)
        return position(owner.value, convert(context, row, I32), index)

    return Items(convert(context, start, U32), convert(context, stop, U32), item, stride=convert(context, step, U32))


def _from_zero(context: Context, value: Value, user: str) -> Items:
    items = items_of(context, value)
    if items.stride:
        raise context.error(f"`{user}` cannot take a thread's share of indices", "loop over the share itself")
    if items.filtered:
        raise context.error(f"`{user}` cannot take a generator with `if`", "use a loop")
    if items.start == _ZERO:
        return replace(items, is_range=False)
    counted = _stepped(context, items.start, items.stop, _ONE)
    return Items(_ZERO, counted.stop, lambda at: items.item(counted.item(at)), items.is_unrolled)


def make_enumerate(context: Context, iterable: Value, start: Value = _ZERO) -> Value:
    items = _from_zero(context, iterable, "enumerate")

    def item(at: Value) -> Value:
        is_unsigned = isinstance(at, Number) and at.type is U32
        return Group(
            (binary(context, "+", start, context.call_builtin(int, at) if is_unsigned else at), items.item(at))
        )

    return replace(items, item=item)


def make_reversed(context: Context, sequence: Value, /) -> Value:
    items = _from_zero(context, sequence, "reversed")
    last = binary(context, "-", items.stop, _ONE)
    return replace(items, item=lambda at: items.item(binary(context, "-", last, at)))


def make_zip(context: Context, first: Value, *others: Value, strict: Value = _ZERO) -> Value:
    parts = [_from_zero(context, value, "zip") for value in (first, *others)]
    count = parts[0].stop
    for part in parts[1:]:
        if isinstance(strict, Static) and strict.value:
            check(context, compare(context, "==", count, part.stop), "`zip` has {} items and {}", (count, part.stop))
        count = context.call_builtin(min, count, part.stop)
    is_unrolled = any(part.is_unrolled for part in parts)
    return Items(_ZERO, count, lambda at: Group(tuple(part.item(at) for part in parts)), is_unrolled)
