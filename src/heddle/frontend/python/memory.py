"""Reads and writes through slices, arrays and pointers, and the rules that make them safe."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

from heddle.frontend.python.checks import check, check_index, index_number, is_below
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import conform, convert, is_bool, is_integer, truth
from heddle.frontend.python.merging import choose
from heddle.frontend.python.operators import binary, compare
from heddle.frontend.python.values import NONE, Group, Number, Static, Value, View, describe, level_of, llvm_type
from heddle.language import thread, warp
from heddle.language.marks import Level
from heddle.language.memory import Position
from heddle.language.ownership import OWNERS
from heddle.language.scalars import BOOL, I32, I64, POINTER, U8, Scalar
from heddle.language.types import StructType, Type, memory_layout

Purpose = Literal["read", "write", "atomic"]

_OWNED_INDICES = (
    "use `hd.thread.index_1d()`, `hd.thread.grid_stride(n)`, `hd.warp.index()` or `hd.block.index()`",
    "use `hd.thread.index_2d()`, `hd.warp.row(n)` or `hd.block.row(n)`, or a 1D index as the row or the column",
)


class Place(NamedTuple):
    address: str
    element: Type
    level: Level
    """Of what is read there."""
    holder: Level = Level.THREAD
    """Who owns it. Of a warp or a block, the first thread writes."""


def locate(context: Context, view: View, index: Value, purpose: Purpose) -> Place:
    coordinates = _coordinates(context, view, index)
    holder = _permit(context, view, index, purpose)
    if view.is_checked:
        units = [("index", "elements")] if len(coordinates) == 1 else [("row", "rows"), ("column", "columns")]
        units = units if len(coordinates) <= 2 else [("index", f"along axis {n}") for n in range(len(coordinates))]
        for coordinate, extent, (word, unit) in zip(coordinates, view.extents, units, strict=True):
            check_index(
                context, coordinate, extent, f"{word} {{}} is out of range for {view.title}, which has {{}} {unit}"
            )
    address = _address(context, view, coordinates)
    return Place(address, view.element, level_of(view, index) if view.access == "read" else Level.THREAD, holder)


def _coordinates(context: Context, view: View, index: Value) -> tuple[Value, ...]:
    coordinates = index.items if isinstance(index, Group) else (index,)
    if len(coordinates) != (rank := max(len(view.extents), 1)):
        wanted = "one index" if rank == 1 else f"{rank} indices"
        remedy = "a 2D slice takes `[row, column]`, or a position such as `hd.thread.index_2d()`"
        raise context.error(f"{view.title} takes {wanted}, not {len(coordinates)}", remedy)
    if wrong := [value for value in coordinates if not is_integer(value) or is_bool(value)]:
        raise context.error(f"an index must be an integer, not {describe(wrong[0])}", "use `//`, or `int(...)`")
    return coordinates


def _permit(context: Context, view: View, index: Value, purpose: Purpose) -> Level:
    if view.access == "tensor_map":
        raise context.error(f"{view.title} is a tensor map, which has no elements", "copy a box with `hd.tma.load`")
    if view.access == "read" and purpose != "read":
        raise context.error(f"{view.title} is read-only", "declare it as `hd.DisjointSlice` or `hd.AtomicSlice`")
    if view.access == "local" and purpose == "atomic":
        raise context.error("a local array has no atomic operations", "only one thread sees it, so use `[...]`")
    if not view.is_checked or view.access == "shared":
        context.need_unsafe("shared memory" if view.access == "shared" else "an unchecked access")
    elif view.access == "atomic" and purpose != "atomic":
        remedy = "use `.add(index, value)`, `.load(index)`, `.store(index, value)` or their kin"
        raise context.error(f"other threads may be changing {view.title}, so every access must be atomic", remedy)
    elif view.access == "disjoint" and purpose == "atomic" and not context.frame.is_unsafe:
        raise context.error(f"{view.title} is a disjoint slice, which has no atomics", "declare it as `hd.AtomicSlice`")
    elif view.access == "disjoint" and purpose != "atomic":
        return _claim(context, view, _rule_of(index), purpose)
    return Level.THREAD


def position(rule: str, row: Number, column: Number) -> Group:
    """Its parts own nothing alone, but do again when they are paired in this order."""
    parts = replace(row, owner=f"{rule}.row"), replace(column, owner=f"{rule}.column")
    return Group(parts, Position, ("row", "column"))


def _rule_of(index: Value) -> str | None:
    match [getattr(part, "owner", None) for part in (index.items if isinstance(index, Group) else [index])]:
        case [rule] if rule in OWNERS:
            return str(rule)
        case [str(row), str(column)] if row.endswith(".row") and column == row.replace(".row", ".column"):
            return row.removesuffix(".row")
        case ["thread", _]:
            return "thread_row"
        case [_, "thread"]:
            return "thread_column"
    return None


def _claim(context: Context, view: View, rule: str | None, purpose: Purpose) -> Level:
    if rule is None:
        if context.frame.is_unsafe:
            return Level.THREAD
        remedy = f"{_OWNED_INDICES[len(view.extents) == 2]}; arithmetic on one gives a plain integer"
        raise context.error(f"this index may be another thread's too, so it cannot be used on {view.title}", remedy)
    owner = OWNERS[rule]
    for name in sorted(view.names):
        earlier, place = context.owners.setdefault(name, (rule, context.out.location))
        if earlier != rule and not context.frame.is_unsafe:
            message = f"`{name}` is used through {owner.description} here, and {OWNERS[earlier].description} at {place}"
            raise context.error(message, "two kinds of index could meet on one element; use one kind for a slice")
    context.require(owner.requires, f"{view.title} is used through {owner.description}")
    if owner.holder is not Level.THREAD and purpose == "read":
        message = f"a read through {owner.description} could race with the thread that is elected to write"
        raise context.error(message, "update the element with `+=` or its kin, or pass the old values as an `hd.Slice`")
    if context.level > owner.holder:
        message = f"a store through {owner.description} must be reached by the whole {owner.holder.name.lower()}"
        raise context.error(message, "drop the test of the thread: the store elects one")
    return owner.holder


def _address(context: Context, view: View, coordinates: tuple[Value, ...]) -> str:
    out = context.out
    if view.is_checked:
        flat = convert(context, coordinates[0], I32).ref
        for coordinate, extent in zip(coordinates[1:], view.extents[1:], strict=True):
            rows = out.integer("mul", "i32", flat, convert(context, extent, I32).ref, "nuw nsw")
            flat = out.integer("add", "i32", rows, convert(context, coordinate, I32).ref, "nuw nsw")
        offset = out.value(f"zext nneg i32 {flat} to i64")
    else:
        total = coordinates[0]
        for coordinate, extent in zip(coordinates[1:], view.extents[1:], strict=True):
            total = binary(context, "+", binary(context, "*", total, extent), coordinate)
        offset = convert(context, index_number(context, total), I64).ref
    step = f"[{memory_layout(view.element).size} x i8]"
    return out.value(f"getelementptr {'inbounds ' * view.is_checked}{step}, {view.pointer.typed}, i64 {offset}")


def advance(context: Context, view: View, elements: Value) -> View:
    address = _address(context, replace(view, extents=(), is_checked=False), (elements,))
    return replace(view, pointer=Number(address, POINTER, level_of(view, elements)))


def row(context: Context, view: View, index: Value) -> View:
    """`view[index]`, of an array that has more axes."""
    _coordinates(context, replace(view, extents=()), index)
    if view.is_checked:
        check_index(context, index, view.extents[0], f"row {{}} is out of range for {view.title}, which has {{}} rows")
    address = _address(context, view, (index, *[Static(0)] * (len(view.extents) - 1)))
    return replace(view, pointer=Number(address, POINTER, level_of(view, index)), extents=view.extents[1:])


def section(context: Context, view: View, start: Value, stop: Value) -> View:
    """`view[start:stop]`. Unlike Python's, it must lie inside the whole."""
    if len(view.extents) != 1 or view.access == "disjoint":
        raise context.error(f"{view.title} cannot be cut", "only a 1D slice that is not disjoint can")
    _coordinates(context, view, start), _coordinates(context, view, stop)
    for lower, upper in ((Static(0), start), (start, stop), (stop, view.extents[0])):
        check(
            context, compare(context, "<=", lower, upper), f"[{{}}:{{}}] is not a part of {view.title}", (start, stop)
        )
    length = binary(context, "-", stop, start)
    return replace(
        advance(context, view, start),
        extents=(length if isinstance(length, Static) else convert(context, length, I32),),
    )


def contains(context: Context, view: View, index: Value) -> Static | Number:
    if not view.extents:
        raise context.error("a pointer has no length", "compare the index with one")
    result: Value = Static(True)
    for coordinate, extent in zip(_coordinates(context, view, index), view.extents, strict=True):
        result = binary(context, "&", result, is_below(context, coordinate, extent))
    return truth(context, result)


def field_of(context: Context, place: Place, number: int) -> Place:
    assert isinstance(place.element, StructType)
    offset = memory_layout(place.element).offsets[number]
    address = context.out.value(f"getelementptr inbounds i8, ptr {place.address}, i64 {offset}")
    return place._replace(address=address, element=place.element.fields[number])


def load(context: Context, place: Place) -> Value:
    type = place.element
    if isinstance(type, StructType):
        items = tuple(load(context, field_of(context, place, number)) for number in range(len(type.fields)))
        return Group(items, type.cls, type.names if any(type.names) else ())
    assert isinstance(type, Scalar)
    stored = U8 if type is BOOL else type
    ref = context.out.value(f"load {llvm_type(stored)}, ptr {place.address}, align {type.size}")
    return convert(context, Number(ref, stored, place.level), type)


def store(context: Context, place: Place, compute: Callable[[], Value]) -> None:
    """`compute` runs in the threads that write."""

    def write() -> Value:
        assert isinstance(place.element, Scalar | StructType)
        _store(context, place, conform(context, compute(), place.element, "the element"))
        return NONE

    if place.holder is Level.THREAD:
        write()
    else:
        rank = context.call_builtin(warp.lane if place.holder is Level.WARP else thread.x)
        choose(context, compare(context, "==", rank, Static(0)), write, lambda: NONE)


def _store(context: Context, place: Place, value: Value) -> None:
    if isinstance(value, Group):
        for number, item in enumerate(value.items):
            _store(context, field_of(context, place, number), item)
    else:
        assert isinstance(value, Number)
        stored = convert(context, value, U8) if value.type is BOOL else value
        context.out.do(f"store {stored.typed}, ptr {place.address}, align {stored.type.size}")
