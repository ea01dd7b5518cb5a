"""Tells the debugger and the checker of a kernel's numbers and arrays, as names are bound to them."""

from __future__ import annotations

from heddle.frontend.python.context import Context
from heddle.frontend.python.emitter import Emitter
from heddle.frontend.python.values import Number, Static, Value, View
from heddle.language.scalars import Scalar

_ENCODINGS = {"signed": "signed", "unsigned": "unsigned", "bool": "boolean", "float": "float"}


def describe_variable(context: Context, name: str, value: Value) -> None:
    """Every call is inlined into one scope, so a device function's `x` is known as `function_x`."""
    out, function = context.out, context.frame.function
    if not out.describes_variables or function.is_trusted:
        return
    name = name if len(context.frames) == 1 else f"{function.name.strip('<>')}_{name}"
    if isinstance(value, Number) and value.type.kind != "pointer":
        out.set_variable(name, _type(out, value.type), value.typed)
    elif isinstance(value, View) and isinstance(value.element, Scalar):
        element = _type(out, value.element)
        counts = [extent.value for extent in value.extents if isinstance(extent, Static)]
        ranges = ", ".join(out.node(f"!DISubrange(count: {count})") for count in counts)
        array = f"!DICompositeType(tag: DW_TAG_array_type, baseType: {element}, elements: !{{{ranges}}})"
        if not (counts and out.name_shared(value.pointer.ref, name, array)):
            pointer = out.node(f"!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {element}, size: 64)")
            out.set_variable(name, pointer, value.pointer.typed)


def _type(out: Emitter, scalar: Scalar) -> str:
    """Floats that a debugger does not know are shown as their bits."""
    is_known = not scalar.is_float or scalar.bits >= 32
    encoding = _ENCODINGS.get(scalar.kind, "unsigned") if is_known else "unsigned"
    return out.node(f'!DIBasicType(name: "{scalar.name}", size: {8 * scalar.size}, encoding: DW_ATE_{encoding})')
