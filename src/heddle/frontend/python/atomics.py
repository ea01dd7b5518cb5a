"""The atomic methods of slices and arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import as_number, conform
from heddle.frontend.python.memory import locate
from heddle.frontend.python.operators import unary
from heddle.frontend.python.values import NONE, Number, Static, Value, View, describe, llvm_type
from heddle.language.marks import Level
from heddle.language.memory import bitcast
from heddle.language.scalars import F16, U32, U64, Scalar

_OPERATIONS = {
    # signed, unsigned, float
    "add": ("add", "add", "fadd"),
    "min": ("min", "umin", "fmin"),
    "max": ("max", "umax", "fmax"),
    "exchange": ("xchg", "xchg", "xchg"),
    "bit_and": ("and", "and", None),
    "bit_or": ("or", "or", None),
    "bit_xor": ("xor", "xor", None),
}
_ORDER = 'syncscope("device") monotonic'


def _element(context: Context, view: View, name: str) -> Scalar:
    type = view.element
    if isinstance(type, Scalar) and (type.bits >= 32 or (type is F16 and name == "add")):
        return type
    remedy = "atomics take numbers of 32 or 64 bits, and `add` takes f16 too"
    raise context.error(f"{describe(view)} has no atomic `{name}`", remedy)


def _operand(context: Context, value: Value, type: Scalar) -> Number:
    return as_number(context, conform(context, value, type, "the element"))


def _update(name: str, context: Context, view: View, index: Value, value: Value) -> Value:
    type, address = _element(context, view, name), locate(context, view, index, "atomic").address
    operand = _operand(context, value, type)
    if (operation := _OPERATIONS[name][("signed", "unsigned", "float").index(type.kind)]) is None:
        raise context.error(f"`{name}` cannot take a float", "use a slice of integers")
    if type is F16:
        statement = 'asm sideeffect "atom.add.noftz.f16 $0, [$1], $2;", "=h,l,h,~{memory}"'
        return Number(context.out.value(f"call i16 {statement}(ptr {address}, {operand.typed})"), type, Level.THREAD)
    old = context.out.value(f"atomicrmw {operation} ptr {address}, {operand.typed} {_ORDER}, align {type.size}")
    return Number(old, type, Level.THREAD)


def _subtract(context: Context, view: View, index: Value, value: Value) -> Value:
    operand = _operand(context, value, _element(context, view, "add"))
    return _update("add", context, view, index, unary(context, "-", operand))


def _load(context: Context, view: View, index: Value) -> Value:
    type, address = _element(context, view, "load"), locate(context, view, index, "atomic").address
    found = context.out.value(f"load atomic {llvm_type(type)}, ptr {address} {_ORDER}, align {type.size}")
    return Number(found, type, Level.THREAD)


def _store(context: Context, view: View, index: Value, value: Value) -> Value:
    type, address = _element(context, view, "store"), locate(context, view, index, "atomic").address
    context.out.do(f"store atomic {_operand(context, value, type).typed}, ptr {address} {_ORDER}, align {type.size}")
    return NONE


def _compare_exchange(context: Context, view: View, index: Value, expected: Value, value: Value) -> Value:
    """Floats are compared by their bits."""
    type, address = _element(context, view, "compare_exchange"), locate(context, view, index, "atomic").address
    bits = U32 if type.bits == 32 else U64
    old, new = (
        as_number(context, context.call_builtin(bitcast, _operand(context, given, type), Static(bits))).typed
        for given in (expected, value)
    )
    pair = context.out.value(f"cmpxchg ptr {address}, {old}, {new} {_ORDER} monotonic, align {type.size}")
    found = context.out.value(f"extractvalue {{{llvm_type(bits)}, i1}} {pair}, 0")
    return context.call_builtin(bitcast, Number(found, bits, Level.THREAD), Static(type))


METHODS: dict[str, Callable[..., Value]] = {
    **{name: partial(_update, name) for name in _OPERATIONS},
    "sub": _subtract,
    "load": _load,
    "store": _store,
    "compare_exchange": _compare_exchange,
}
