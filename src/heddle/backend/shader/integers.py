"""Leaves only `i1`, `i32`, `i64` and `f32`, and only the integer ops that both shading languages have.

A narrow integer is zero-extended to the next of those widths, and a wide one is two words. Other floats are by now
only moved, so they become their bits. Shifts and divisions must have been made total.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from heddle.backend.shader.parts import Parts, Representation
from heddle.backend.shader.wide_integers import WideIntegers
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Param, Value, unsigned
from heddle.ir.types import F32, I1, I32, I64, Type, integer

_SIGNED = frozenset({"sdiv", "smin", "smax", "sitofp", "sext"})
_MAY_OVERFLOW = frozenset({"add", "sub", "mul", "shl", "ashr", "sdiv", "smin", "smax", "fptosi", "fptoui"})
_ON_TRUTH = frozenset({"and", "or", "xor", "select", "call", "fcmp", "feature", "subgroup_ballot"})


def expand_integer_ops(function: Function) -> None:
    rewrite(function, _expand)


def legalise_integers(function: Function) -> None:
    expand_integer_ops(function)
    if any(value.type.bits > 64 for instr in function.instructions() for value in (instr, *instr.args)):
        WideIntegers().apply(function)
    words = _Words()
    params = [Param(_word(param.type)) if words.types(param.type) else param for param in function.params]
    pairs = zip(function.params, params, strict=True)
    words.apply(function, {old: Parts(old.type, [new]) for old, new in pairs if old is not new})
    function.params, function.result = params, _word(function.result) if function.result.bits > 1 else function.result


def _word(type: Type) -> Type:
    return type if type is F32 else I32 if type.bits <= 32 else I64


class _Words(Representation):
    def types(self, type: Type) -> Sequence[Type] | None:
        return [_word(type)] if type.bits > 1 and type.kind != "ptr" and _word(type) is not type else None

    def constant(self, constant: Const) -> Sequence[Value]:
        return [Const(_word(constant.type), constant.bits)]

    def lower(self, builder: Builder, instr: Instr) -> Sequence[Value] | Value | None:
        types = [instr.type, *(arg.type for arg in instr.args)]
        computes_on_truth = instr.op not in _ON_TRUTH and I1 in (types[1:] if instr.op == "icmp" else types)
        if not computes_on_truth and not any(map(self.types, types)):
            return None
        result = self._widened(builder, instr)
        return [result] if self.types(instr.type) else result

    def _widened(self, builder: Builder, instr: Instr) -> Value:
        op, type = instr.op, instr.type
        if op not in ("icmp", "trunc", "zext", "sext", "bitcast") and (op in _ON_TRUTH or not instr.is_pure):
            return builder.like(instr, [self.parts(a)[0] for a in instr.args], (self.types(type) or [type])[0])
        signed = op in _SIGNED or instr.attrs.get("predicate", "").startswith("s")
        args = [self._extended(builder, arg, signed or (op == "ashr" and not i)) for i, arg in enumerate(instr.args)]
        if op == "icmp":
            return builder.like(instr, args)
        if op == "bitcast":
            return builder.bitcast(args[0], _word(type))
        if op in ("trunc", "zext", "sext"):
            result = builder.resize(args[0], _word(type), signed)
        else:
            attrs = {name: value for name, value in instr.attrs.items() if name not in ("nsw", "nuw")}
            result = builder.op(op, *args, type=_word(type), **attrs)
        if op in _MAY_OVERFLOW or op in ("trunc", "sext"):
            result = builder.op("and", result, (1 << type.bits) - 1)
        return builder.compare("ne", result, 0) if type is I1 else result

    def _extended(self, builder: Builder, value: Value, signed: bool) -> Value:
        if value.type is I1:
            return builder.op("select", value, -1 if signed else 1, 0, type=I32)
        word = self.parts(value)[0]
        if not signed or not (spare := word.type.bits - value.type.bits):
            return word
        return builder.op("ashr", builder.op("shl", word, spare), spare)


# The ops that a printer lacks, in terms of those that it has. These work at any width.


def _expand(builder: Builder, instr: Instr) -> Value | None:
    expand = _EXPANSIONS.get(instr.op)
    if not expand or (instr.type is I32 and instr.op in ("clz", "popcount", "bitreverse")):
        return None
    return expand(builder, *instr.args)


def _halves(builder: Builder, value: Value) -> tuple[Value, Value, int]:
    """The low part, which is the largest power of two of bits; the rest; and the low part's size."""
    bits = 1 << (value.type.bits - 1).bit_length() - 1
    high = builder.resize(builder.op("lshr", value, bits), integer(value.type.bits - bits))
    return builder.resize(value, integer(bits)), high, bits


def _popcount(builder: Builder, value: Value) -> Value:
    if value.type.bits <= 32:
        return builder.resize(builder.op("popcount", builder.resize(value, I32)), value.type)
    counts = (builder.resize(_popcount(builder, half), I32) for half in _halves(builder, value)[:2])
    return builder.resize(builder.op("add", *counts), value.type)


def _leading_zeros(builder: Builder, value: Value) -> Value:
    if value.type.bits <= 32:
        count = builder.op("sub", builder.op("clz", builder.resize(value, I32)), 32 - value.type.bits)
        return builder.resize(count, value.type)
    low, high, _ = _halves(builder, value)
    in_low, in_high = (builder.resize(_leading_zeros(builder, half), I32) for half in (low, high))
    beyond = builder.op("select", builder.compare("eq", high, 0), in_low, 0)
    return builder.resize(builder.op("add", in_high, beyond), value.type)


def _reverse_bits(builder: Builder, value: Value) -> Value:
    if value.type.bits <= 32:
        turned = builder.op("bitreverse", builder.resize(value, I32))
        return builder.resize(builder.op("lshr", turned, 32 - value.type.bits), value.type)
    low, high, bits = _halves(builder, value)
    top, bottom = (builder.resize(_reverse_bits(builder, half), value.type) for half in (low, high))
    return builder.op("or", builder.op("shl", top, value.type.bits - bits), bottom)


def _swap_bytes(builder: Builder, value: Value) -> Value:
    starts = range(0, value.type.bits, 8)
    taken = (builder.op("and", builder.op("lshr", value, start), 0xFF) for start in starts)
    placed = (builder.op("shl", byte, start) for byte, start in zip(taken, reversed(starts), strict=True))
    return reduce(partial(builder.op, "or"), placed)


def _funnel(leftwards: bool, builder: Builder, high: Value, low: Value, amount: Value) -> Value:
    bits = high.type.bits
    if bits & bits - 1 and unsigned(amount) is None:
        amount = builder.resize(builder.op("urem", builder.resize(amount, I32), bits), high.type)
    else:
        amount = builder.op("urem" if bits & bits - 1 else "and", amount, bits if bits & bits - 1 else bits - 1)
    # The other operand goes one step and then the rest, so that no shift is by the whole width.
    rest = builder.op("sub", bits - 1, amount)
    (op, kept), (back, other) = (("shl", high), ("lshr", low))[:: 1 if leftwards else -1]
    return builder.op("or", builder.op(op, kept, amount), builder.op(back, builder.op(back, other, 1), rest))


def _signed_saturating(op: str, builder: Builder, left: Value, right: Value) -> Value:
    result, top = builder.op(op, left, right), left.type.bits - 1
    moved = builder.op(
        "xor", builder.compare("slt", result, left), builder.compare("slt" if op == "add" else "sgt", right, 0)
    )
    return builder.op("select", moved, builder.op("xor", builder.op("ashr", result, top), 1 << top), result)


def _chosen(predicate: str, builder: Builder, left: Value, right: Value) -> Value:
    if left.type.bits <= 64:
        return builder.op(predicate[0] + ("min" if predicate[1] == "l" else "max"), left, right)
    return builder.op("select", builder.compare(predicate, left, right), left, right)


def _masked(builder: Builder, value: Value, divisor: Value) -> Value | None:
    """A driver would make the mask itself, too late for `spirv/disguises.py` to see it."""
    number = unsigned(divisor)
    return builder.op("and", value, number - 1) if number and number.bit_count() == 1 else None


_EXPANSIONS: dict[str, Callable[..., Value | None]] = {
    "popcount": _popcount,
    "clz": _leading_zeros,
    "ctz": lambda b, x: _leading_zeros(b, _reverse_bits(b, x)),
    "bitreverse": _reverse_bits,
    "bswap": _swap_bytes,
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "abs": lambda b, x: _chosen("sgt", b, x, b.op("sub", 0, x)),
    "urem": _masked,
    # Vulkan leaves the remainder of a negative number undefined.
    "srem": lambda b, x, y: b.op("sub", x, b.op("mul", b.op("sdiv", x, y, bounded=True), y)),
    "uadd_sat": lambda b, x, y: b.op("add", x, _chosen("ult", b, y, b.invert(x))),
    "usub_sat": lambda b, x, y: b.op("sub", _chosen("ugt", b, x, y), y),
    "sadd_sat": partial(_signed_saturating, "add"),
    "ssub_sat": partial(_signed_saturating, "sub"),
    **{sign + name: partial(_chosen, sign + p) for sign in "su" for name, p in (("min", "lt"), ("max", "gt"))},
}
