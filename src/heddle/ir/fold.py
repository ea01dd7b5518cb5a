"""What integer ops give on known operands, and the identities that need no analysis."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heddle.ir.nodes import Const, Instr, Undef, Value, is_op, to_signed, undef, unsigned
from heddle.ir.types import Type


def _truncating(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1


_ON_UNSIGNED: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << min(b, 256),
    "lshr": operator.rshift,
    "udiv": _truncating,
    "urem": lambda a, b: a - _truncating(a, b) * b,
    "umin": min,
    "umax": max,
    "zext": int,
    "trunc": int,
    "ptrtoint": int,
    "popcount": int.bit_count,
    "select": lambda condition, a, b: a if condition else b,
}
_ON_SIGNED: dict[str, Callable[..., int]] = {
    "ashr": lambda a, b: a >> (b if b >= 0 else 256),
    "sdiv": _truncating,
    "srem": lambda a, b: a - _truncating(a, b) * b,
    "smin": min,
    "smax": max,
    "sext": int,
    "abs": abs,
}
FOLDABLE = frozenset({*_ON_UNSIGNED, *_ON_SIGNED, "icmp"})


def evaluate(op: str, numbers: Sequence[int], bits: int, attrs: Mapping[str, Any]) -> int:
    """The result, not yet wrapped, of a `FOLDABLE` op whose last operand has `bits` bits."""
    predicate = attrs.get("predicate", "")
    if op in _ON_SIGNED or predicate.startswith("s"):
        numbers = [to_signed(number, bits) for number in numbers]
    else:
        numbers = [number & (1 << bits) - 1 for number in numbers]
    if op == "icmp":
        return int(getattr(operator, predicate[-2:])(*numbers))
    return (_ON_SIGNED.get(op) or _ON_UNSIGNED[op])(*numbers)


def lanes_of(constant: Const) -> tuple[int, ...]:
    return (constant.bits,) * (constant.type.lanes or 1) if isinstance(constant.bits, int) else constant.bits


def simplify(op: str, type: Type, args: Sequence[Value], attrs: Mapping[str, Any]) -> Value | None:
    """A constant or an existing value that equals the op, if one is plain to see."""
    constants = [arg for arg in args if isinstance(arg, Const)]
    if args and len(constants) == len(args) and (folded := _fold(op, type, constants, attrs)):
        return folded
    if op in ("bitcast", "trunc", "zext", "sext") and args[0].type is type:
        return args[0]
    if op in ("bitcast", "splat") and isinstance(args[0], Undef):
        return undef(type)
    if op in _INVERSES and (inner := is_op(args[0], *_INVERSES[op])) and inner.args[0].type is type:
        return inner.args[0]
    if op == "select":
        return _simplify_select(*args)
    if op == "offset" and unsigned(args[1]) == 0 and args[0].type is type:
        return args[0]
    if op == "extract" and (splat := is_op(args[0], "splat")):
        return splat.args[0]
    if op == "permute" and type is args[0].type and attrs["indices"] == tuple(range(type.lanes)):
        return args[0]
    return _simplify_binary(op, *args) if len(args) == 2 and type.is_int else None


_INVERSES = {
    "bitcast": ("bitcast",),
    "trunc": ("zext", "sext"),
    "inttoptr": ("ptrtoint",),
    "shared_pointer": ("shared_offset",),
    "shared_offset": ("shared_pointer",),
    "fneg": ("fneg",),
}


def _fold(op: str, type: Type, args: list[Const], attrs: Mapping[str, Any]) -> Const | None:
    first = args[0]
    if op in FOLDABLE:
        bits = args[-1].type.bits
        if all(isinstance(arg.bits, int) for arg in args):
            return Const(type, evaluate(op, [lanes_of(arg)[0] for arg in args], bits, attrs))
        if all(arg.type.lanes == type.lanes for arg in args):
            columns = zip(*map(lanes_of, args), strict=True)
            return Const(type, tuple(evaluate(op, column, bits, attrs) for column in columns))
    if op in ("splat", "inttoptr"):
        return Const(type, first.bits)
    if op == "bitcast":
        whole = sum(lane << index * first.type.bits for index, lane in enumerate(lanes_of(first)))
        return Const(type, tuple(whole >> index * type.bits for index in range(type.lanes or 1)))
    if op == "permute":
        both = lanes_of(first) + lanes_of(args[1])
        return Const(type, tuple(both[index] for index in attrs["indices"]))
    if op == "fneg" and isinstance(first.bits, int):
        return Const(type, first.bits ^ 1 << type.bits - 1)
    return None


def _simplify_select(condition: Value, chosen: Value, other: Value) -> Value | None:
    if isinstance(other, Undef) or chosen == other or unsigned(condition) == 1:
        return chosen
    if isinstance(chosen, Undef) or unsigned(condition) == 0:
        return other
    return None


def _simplify_binary(op: str, left: Value, right: Value) -> Value | None:
    if op in ("and", "or") and left is right:
        return left
    number, ones = unsigned(right), (1 << right.type.bits) - 1
    if number is None:
        return None
    if number == 0 and op in ("add", "sub", "or", "xor", "shl", "lshr", "ashr"):
        return left
    if (number == 1 and op in ("mul", "udiv")) or (number == ones and op == "and"):
        return left
    if (number == 0 and op in ("mul", "and")) or (number == ones and op == "or"):
        return right
    if op == "xor" and isinstance(left, Instr) and left.op == "xor" and left.args[1] == right:
        return left.args[0]
    return None
