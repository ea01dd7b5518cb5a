"""Makes arrays and pointers, and reads bits as another type."""

from __future__ import annotations

import math
from collections.abc import Callable

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import as_number, convert, is_integer
from heddle.frontend.python.values import Group, Number, Static, Value, View, describe, is_number, llvm_type
from heddle.language import memory, primitives
from heddle.language.annotations import declared
from heddle.language.marks import Level
from heddle.language.scalars import BOOL, F32, F64, POINTER, U64, Scalar
from heddle.language.types import StructType, is_storable, memory_layout

_MAX_LOCAL_BYTES = 64 << 10
_MAX_SHARED_BYTES = 48 << 10
_DEFAULT_ALIGN = Static(16)


def element_type(context: Context, value: Value) -> Scalar | StructType:
    found = declared(value.value) if isinstance(value, Static) else None
    if isinstance(found, Scalar | StructType) and is_storable(found):
        return found
    raise context.error(
        f"{describe(value)} is not a type of element", "name one such as `hd.f32`, or a dataclass of them"
    )


def _shape(context: Context, type: Scalar | StructType, shape: Value, limit: int) -> tuple[tuple[Value, ...], int]:
    """The extents, and the size in bytes."""
    extents = shape.items if isinstance(shape, Group) else (shape,)
    counts = [extent.value for extent in extents if isinstance(extent, Static) and is_integer(extent)]
    if not extents or len(counts) < len(extents):
        remedy = "mark it with `hd.const(...)`, or take it as a parameter of type `hd.Const[int]`"
        raise context.error("the shape of an array must be made of constant integers", remedy)
    size = math.prod(counts) * memory_layout(type).size
    if min(counts) < 1 or size > limit:
        raise context.error(f"this array must take from 1 to {limit:,} bytes, not {size:,}", "change its shape")
    return extents, size


def _local_array(context: Context, element: Value, shape: Value) -> Value:
    type = element_type(context, element)
    extents, size = _shape(context, type, shape, _MAX_LOCAL_BYTES)
    pointer = context.out.alloca(size, 16)
    context.out.call("llvm.memset.p0.i64", "void", [("ptr", pointer), ("i8", "0"), ("i64", str(size)), ("i1", "false")])
    context.local_arrays += 1
    return View(Number(pointer, POINTER, Level.THREAD), type, "local", extents, frozenset())


def _shared_array(context: Context, element: Value, shape: Value, align: Value = _DEFAULT_ALIGN) -> Value:
    type = element_type(context, element)
    extents, size = _shape(context, type, shape, _MAX_SHARED_BYTES)
    if not isinstance(align, Static) or align.value not in [1 << bits for bits in range(11)]:
        raise context.error("an alignment must be a constant power of two, up to 1024", "leave it out for 16")
    context.meetings += 1
    pointer = context.out.shared(size, max(int(align.value), memory_layout(type).align))
    return View(Number(pointer, POINTER, Level.BLOCK), type, "shared", extents, frozenset())


def _dynamic_shared(context: Context, element: Value) -> Value:
    pointer = Number(context.out.dynamic_shared(), POINTER, Level.BLOCK)
    return View(pointer, element_type(context, element), "shared", (), frozenset(), is_checked=False)


def _reduction_scratch(context: Context, element: Value) -> Value:
    pointer = Number(context.out.reduction_scratch(), POINTER, Level.BLOCK)
    return View(pointer, element_type(context, element), "shared", (), frozenset(), is_checked=False)


def _pointer_cast(context: Context, pointer: Value, element: Value) -> Value:
    type = element_type(context, element)
    if isinstance(pointer, View):
        return View(pointer.pointer, type, pointer.access, (), pointer.names, is_checked=False)
    if not is_integer(pointer):
        raise context.error(f"{describe(pointer)} is not an address", "give a pointer or an integer")
    address = convert(context, pointer, U64)
    made = Number(context.out.value(f"inttoptr {address.typed} to ptr"), POINTER, address.level)
    return View(made, type, "raw", (), frozenset(), is_checked=False)


def _bitcast(context: Context, value: Value, type: Value) -> Value:
    to = element_type(context, type)
    if not isinstance(to, Scalar) or to is BOOL or not is_number(value):
        raise context.error(f"{describe(value)} cannot be read as {describe(type)}", "`bitcast` takes numbers")
    if isinstance(value, Static) and (is_integer(value) or to.bits >= 32):
        floating = F32 if to.bits == 32 else F64
        value = convert(context, value, Scalar("bits", "unsigned", to.bits, "") if is_integer(value) else floating)
    number = as_number(context, value)
    if number.type.bits != to.bits:
        raise context.error(f"{describe(number)} and {to} differ in size", "convert it to a type of that size first")
    return Number(context.out.value(f"bitcast {number.typed} to {llvm_type(to)}"), to, number.level)


RULES: dict[object, Callable[..., Value]] = {
    memory.local_array: _local_array,
    memory.shared_array: _shared_array,
    memory.dynamic_shared: _dynamic_shared,
    primitives.reduction_scratch: _reduction_scratch,
    memory.pointer_cast: _pointer_cast,
    memory.bitcast: _bitcast,
}
