"""Each op as an expression of Metal, or of `prelude.metal`.

Integers are unsigned, so that they wrap. In a form, `{0}` is an operand that needs no parentheses where it stands,
`{a}` is the same one where it may, `{T}` is the result's type, and `{S}` is the signed type of the operand.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

from heddle.errors import InternalError
from heddle.ir.nodes import Instr
from heddle.ir.types import F32, I1, I32, I64, VOID, Type

TYPES = {VOID: "void", I1: "bool", I32: "uint", I64: "ulong", F32: "float"}
_SIGNED = {I32: "int", I64: "long"}


class Expression(NamedTuple):
    text: str
    has_operator: bool = False

    @property
    def enclosed(self) -> str:
        return f"({self.text})" if self.has_operator else self.text


def _pairs(text: str) -> dict[str, str]:
    return dict(entry.split(":", 1) for entry in text.split())


_OPERATORS = _pairs("add:+ sub:- mul:* udiv:/ urem:% shl:<< lshr:>> and:& or:| xor:^ fadd:+ fsub:- fmul:* fdiv:/")
_LOGICAL_OPERATORS = _pairs("and:&& or:|| xor:!=")
_RELATIONS = _pairs("eq:== ne:!= lt:< le:<= gt:> ge:>=")
_FUNCTIONS = _pairs(
    """umin:min umax:max clz:clz popcount:popcount bitreverse:reverse_bits fma:fma fabs:fabs sqrt:precise::sqrt
    fmin:fmin fmax:fmax floor:floor ceil:ceil ftrunc:trunc rint:rint subgroup_ballot:ballot
    subgroup_product:multiply_8x8"""
)
_FORMS = {
    **dict.fromkeys(("zext", "trunc", "uitofp", "fptoui"), "{T}({0})"),
    **dict.fromkeys(("sext", "sitofp"), "{T}({S}({0}))"),
    "bitcast": "as_type<{T}>({0})",
    "unpack_half": "float(as_type<half>(ushort({0})))",
    "ashr": "{T}({S}({0}) >> {b})",
    "sdiv": "{T}({S}({0}) / {S}({1}))",
    "smin": "{T}(min({S}({0}), {S}({1})))",
    "smax": "{T}(max({S}({0}), {S}({1})))",
    "subgroup_shuffle": "simd_shuffle({0}, ushort({1}))",
    "subgroup_barrier": "sync_lanes()",
    "clear_tile": "clear_tile(tile)",
    "multiply_tile": "multiply_tile(tile, self.shared + {a}, self.shared + {b})",
    "store_tile": "store_tile(tile, self.shared + {a})",
    "group_barrier": "threadgroup_barrier(ALL_MEMORY)",
}
_FLOAT_COMPARISONS = {
    **{f"o{name}": f"{{a}} {symbol} {{b}}" for name, symbol in _RELATIONS.items()},
    **{f"u{name}": f"!({{a}} {opposite} {{b}})" for name, opposite in _pairs("lt:>= le:> gt:<= ge:<").items()},
    **{"one": "less_or_greater({0}, {1})", "ueq": "!less_or_greater({0}, {1})", "une": "{a} != {b}"},
    **{"ord": "isordered({0}, {1})", "uno": "isunordered({0}, {1})", "true": "true", "false": "false"},
}
_ATOMICS = {
    **{name: f"fetch_{name}" for name in ("add", "sub", "and", "or", "xor")},
    **_pairs("exchange:exchange umin:fetch_min umax:fetch_max smin:fetch_min smax:fetch_max"),
}


def literal(type: Type, bits: int) -> Expression:
    if type is I1:
        return Expression("true" if bits else "false")
    if type is F32:
        return _float_literal(bits)
    return Expression((str(bits) if bits < 1 << 16 else hex(bits)) + ("ul" if type is I64 else "u"))


def _float_literal(bits: int) -> Expression:
    packed = bits.to_bytes(4, "little")
    (number,) = struct.unpack("<f", packed)
    if bits >> 23 & 0xFF in (0, 0xFF) and bits:  # No decimal is sure to give these.
        return Expression(f"as_type<float>({bits:#x}u)")
    roundings = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    shortest = next(each for each in roundings if abs(each) < 2.0**128 - 2.0**103 and struct.pack("<f", each) == packed)
    return Expression(f"{shortest}f", has_operator=number < 0)


def expression(instr: Instr, operands: Sequence[Expression], is_coherent: bool) -> Expression:
    """With `is_coherent`, even plain accesses are made visible to other threadgroups."""
    form, has_operator = _form(instr, is_coherent)
    names = {name: operand.enclosed for name, operand in zip("abc", operands, strict=False)}
    signed = _SIGNED.get(instr.args[0].type) if instr.args else None
    return Expression(form.format(*(o.text for o in operands), **names, T=TYPES[instr.type], S=signed), has_operator)


def _form(instr: Instr, is_coherent: bool) -> tuple[str, bool]:
    attrs = instr.attrs
    match instr.op:
        case op if op in _OPERATORS:
            return f"{{a}} {(_LOGICAL_OPERATORS if instr.type is I1 else _OPERATORS)[op]} {{b}}", True
        case op if op in _FUNCTIONS:
            return f"{_FUNCTIONS[op]}({', '.join('{}' for _ in instr.args)})", False
        case op if op in _FORMS:
            return _FORMS[op], False
        case "select":
            return "{a} ? {b} : {c}", True
        case "fneg":
            return "-{a}", True
        case "fptosi":
            return f"{{T}}({_SIGNED[instr.type]}({{0}}))", False
        case "fcmp":
            return _FLOAT_COMPARISONS[attrs["predicate"]], True
        case "icmp":
            first, second = ("{S}({0})", "{S}({1})") if attrs["predicate"][0] == "s" else ("{a}", "{b}")
            return f"{first} {_RELATIONS[attrs['predicate'][-2:]]} {second}", True
        case "read":
            place = _place(instr, _stored_type(instr, instr.type), is_coherent)
            return f"{{T}}({place})" if attrs["bytes"] < 4 else place, False
        case "write":
            stored = _stored_type(instr, instr.args[1].type)
            value = f"{stored}({{1}})" if attrs["bytes"] < 4 else "{1}"
            return f"{_place(instr, stored, is_coherent)} = {value}", True
        case "update":
            return _update(instr), False
        case "fence":
            scope = "threadgroup" if attrs["scope"] == "block" else "device"
            return f"atomic_thread_fence(ALL_MEMORY, memory_order_seq_cst, thread_scope_{scope})", False
        case "launch_word":
            return f"self.launch[{attrs['index']}]", False
        case "special":
            return f"self.{attrs['name']}", False
        case "context":
            return attrs["name"], False
    raise InternalError(f"{instr} was not lowered")


def _stored_type(access: Instr, moved: Type) -> str:
    return "f32" if moved is F32 else f"u{8 * access.attrs['bytes']}"


def _place(access: Instr, type: str, is_coherent: bool) -> str:
    space, is_volatile = access.attrs["space"], "volatile" in access.attrs
    if space == "global" and (is_volatile or (is_coherent and not access.is_pure)):
        space = "coherent"
    return f"{space.upper()}({'volatile ' * is_volatile}{type}, {{0}})"


def _update(instr: Instr) -> str:
    operation, macro = instr.attrs["operation"], instr.attrs["space"].upper()
    if instr.type is not I32:
        raise InternalError(f"{instr} was not lowered")
    if operation == "cas":
        return f"compare_and_swap(&{macro}(atomic_uint, {{0}}), {{1}}, {{2}})"
    function = f"atomic_{_ATOMICS[operation]}_explicit"
    if operation in ("smin", "smax"):
        return f"uint({function}(&{macro}(atomic_int, {{0}}), int({{1}}), memory_order_relaxed))"
    return f"{function}(&{macro}(atomic_uint, {{0}}), {{1}}, memory_order_relaxed)"
