"""Tests at run time, and the code that records the first one to fail."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from heddle.frontend.python.context import Context, Failure, Unreachable
from heddle.frontend.python.conversions import as_number, convert
from heddle.frontend.python.merging import follow, merge
from heddle.frontend.python.values import Closure, Number, Static, Value, describe, is_number, level_of
from heddle.language.faults import FaultSite
from heddle.language.marks import Level
from heddle.language.scalars import BOOL, I32, I64

_REGISTERS = [f"{name}.{axis}" for name in ("ctaid", "tid") for axis in "xyz"]
_NUMBERS_OFFSET = 32


def fail(context: Context, message: str, numbers: Sequence[Value] = ()) -> NoReturn:
    """`message` has a `{}` for each of at most two integers."""
    first, second, *_ = [*(convert(context, number, I64).ref for number in numbers), "0", "0"]
    out = context.out
    site = context.sites.setdefault(FaultSite(out.location, message), len(context.sites) + 1)
    context.failures.append(Failure(out.block, out.location, str(site), (first, second)))
    raise Unreachable


def check(context: Context, condition: Static | Number, message: str, numbers: Sequence[Value] = ()) -> None:
    """A thread that fails ends, and the launch with it; so the level of what follows is unchanged."""
    if isinstance(condition, Static) and condition.value:
        return
    out = context.out
    passed, failed = out.new_block(), out.new_block()
    out.branch(convert(context, condition, BOOL).ref, passed, failed, is_likely=True)
    out.block = failed
    try:
        fail(context, message, numbers)
    except Unreachable:
        out.block = passed


def index_number(context: Context, index: Value) -> Number:
    """In 32 bits or 64."""
    if isinstance(index, Static):
        return convert(context, index, I32 if abs(index.value) < 1 << 31 else I64)
    number = as_number(context, index)
    return convert(context, number, I32) if number.type.bits < 32 else number


def is_below(context: Context, index: Value, extent: Value) -> Static | Number:
    """Whether `0 <= index < extent`. An extent is below 2**31, so one unsigned comparison does."""
    if isinstance(index, Static) and (isinstance(extent, Static) or not 0 <= index.value < 1 << 31):
        return Static(isinstance(extent, Static) and 0 <= index.value < extent.value)
    number = index_number(context, index)
    limit = convert(context, extent, number.type)
    return Number(
        context.out.integer("icmp ult", f"i{number.type.bits}", number.ref, limit.ref), BOOL, level_of(index, extent)
    )


def check_index(context: Context, index: Value, extent: Value, message: str) -> None:
    if isinstance(index, Number) or isinstance(extent, Number):
        index = index_number(context, index)
        if context.guard and context.guard.covers(index, convert(context, extent, I32).ref):
            return
    check(context, is_below(context, index, extent), message, (index, extent))


def prepare_to_defer(context: Context) -> None:
    context.deferred = context.out.alloca(24, 8)
    _defer(context, "0", ("0", "0"))


def contained(context: Context, function: Value, first: Value, /, *others: Value) -> Value:
    out, before, level = context.out, len(context.failures), context.level
    guard, context.guard = context.guard, None

    def call() -> Value:
        found = context.call(function, [first, *others])
        if is_number(first) and not is_number(found):
            name = f"`{function.name}`" if isinstance(function, Closure) else "the function"
            raise context.error(f"{name} must return a number, but gives {describe(found)}", "return the new value")
        return found

    edges = follow(context, call)
    for failure in context.failures[before:]:
        out.block = failure.block
        _defer(context, failure.site, failure.numbers)
        edges.append(context.edge(first)._replace(level=Level.THREAD))
        context.defers = True
    del context.failures[before:]
    result = merge(context, edges)
    context.guard, context.level = guard, level
    return result


def _deferred_fields(context: Context) -> list[tuple[str, str]]:
    places = (context.out.value(f"getelementptr i8, ptr {context.deferred}, i64 {offset}") for offset in (0, 8, 16))
    return list(zip(("i32", "i64", "i64"), places, strict=True))


def _defer(context: Context, site: str, numbers: tuple[str, str]) -> None:
    for (type, place), value in zip(_deferred_fields(context), (site, *numbers), strict=True):
        context.out.do(f"store {type} {value}, ptr {place}")


def end_thread(context: Context) -> None:
    out = context.out
    if context.defers:
        site, first, second = (out.value(f"load {type}, ptr {place}") for type, place in _deferred_fields(context))
        passed, failed = out.new_block(), out.new_block()
        out.branch(out.integer("icmp eq", "i32", site, 0), passed, failed, is_likely=True)
        context.failures.append(Failure(failed, out.location, site, (first, second)))
        out.block = passed
    out.do("ret void")


def write_failures(context: Context, record: str) -> None:
    """All share one ending, which fills in `record` as `heddle.language.faults` lays it out."""
    out, failures = context.out, context.failures
    if not failures:
        return
    look, claim, write, done = (out.new_block() for _ in range(4))
    for failure in failures:
        out.block, out.location = failure.block, failure.location
        out.jump(look)
    out.block = look
    site, *numbers = (out.new_name() for _ in range(3))
    out.phi(look, site, "i32", [(failure.site, failure.block) for failure in failures])
    for column, name in enumerate(numbers):
        out.phi(look, name, "i64", [(failure.numbers[column], failure.block) for failure in failures])
    # For a card the record is in the host's memory, where a million atomics would take long.
    out.branch(out.integer("icmp eq", "i32", out.value(f"load volatile i32, ptr {record}, align 4"), 0), claim, done)
    out.block = claim
    attempt = out.value(f"cmpxchg ptr {record}, i32 0, i32 {site} monotonic monotonic, align 4")
    out.branch(out.value(f"extractvalue {{i32, i1}} {attempt}, 1"), write, done)
    out.block = write
    fields = [
        (4 + 4 * n, "i32 " + out.call(f"llvm.nvvm.read.ptx.sreg.{name}", "i32", ()))
        for n, name in enumerate(_REGISTERS)
    ]
    for offset, value in (*fields, *((_NUMBERS_OFFSET + 8 * n, f"i64 {name}") for n, name in enumerate(numbers))):
        out.do(f"store {value}, ptr {out.value(f'getelementptr i8, ptr {record}, i64 {offset}')}")
    out.jump(done)
    out.block = done
    out.do("ret void")
