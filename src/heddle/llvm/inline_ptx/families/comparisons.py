"""Comparison and selection (PTX manual, "Comparison and Selection Instructions")."""

from __future__ import annotations

from heddle.ir.nodes import Const, Value
from heddle.ir.types import I1, I32, integer
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.rounding import infinity_bits, widen
from heddle.llvm.inline_ptx.table import computes
from heddle.llvm.inline_ptx.types import BITS, FLOATS, HALVES, INTEGERS, PRED, PtxType, join, split

RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
_UNSIGNED = {"lo": "ult", "ls": "ule", "hi": "ugt", "hs": "uge"}
_ON_FLOATS = {name: f"o{name}" for name in RELATIONS} | {f"{name}u": f"u{name}" for name in RELATIONS}
_ON_FLOATS |= {"num": "ord", "nan": "uno"}

_COMBINE = "and|or|xor?"
_INTEGER_TESTS = "|".join([*RELATIONS, *_UNSIGNED])
_FLOAT_TESTS = "|".join(_ON_FLOATS)
_SELECTABLE = f"{BITS}|{INTEGERS}|{FLOATS}"

# As masks of `llvm.is.fpclass`. PTX counts zero as normal.
_CLASSES = {
    "notanumber": 0b00_0000_0011,
    "number": 0b11_1111_1100,
    "infinite": 0b10_0000_0100,
    "finite": 0b01_1111_1000,
    "normal": 0b01_0110_1000,
    "subnormal": 0b00_1001_0000,
}


def integer_predicate(test: str, is_signed: bool) -> str:
    return test if test in ("eq", "ne") else _UNSIGNED.get(test) or ("s" if is_signed else "u") + test


def _compare(ptx: Instruction, test: str, combine: str, type: PtxType, ftz: str) -> list[Value]:
    """Two outcomes: for each element of a packed type, or else for the test and for its opposite."""
    builder, element = ptx.builder, type.element
    a, b, *other = ptx.sources(type, type, *[PRED] * bool(combine))
    outcomes = []
    for pair in zip(split(builder, a, element.ir), split(builder, b, element.ir), strict=True):
        if type.is_float:
            reals = (widen(builder, value, element, ftz) for value in pair)
            outcomes.append(builder.op("fcmp", *reals, predicate=_ON_FLOATS[test]))
        else:
            outcomes.append(builder.compare(integer_predicate(test, type.is_signed), *pair))
    if type.count == 1:
        outcomes.append(builder.invert(outcomes[0]))
    return [builder.op(combine, outcome, *other) if combine else outcome for outcome in outcomes]


@computes(f"setp {_INTEGER_TESTS} {_COMBINE} {BITS}|{INTEGERS}")
@computes(f"setp {_FLOAT_TESTS} {_COMBINE} {FLOATS}|{HALVES} ftz?")
def _set_predicate(ptx: Instruction, test: str, combine: str, type: PtxType, ftz: str = "") -> None:
    ptx.write_pair(*_compare(ptx, test, combine, type, ftz))


@computes(f"set {_INTEGER_TESTS} {_COMBINE} u32|s32|f32|f16|bf16 {BITS}|{INTEGERS}")
@computes(f"set {_FLOAT_TESTS} {_COMBINE} u16|s16|u32|s32|f32|f16|bf16 {FLOATS}|f16|bf16 ftz?")
@computes(f"set {_FLOAT_TESTS} {_COMBINE} u32|s32|f16x2|bf16x2 f16x2|bf16x2 ftz?")
def _set(ptx: Instruction, test: str, combine: str, result: PtxType, type: PtxType, ftz: str = "") -> Value:
    if result.is_float and result.bits == 16 and type != result:
        # The manual says 1.0, and an H200 gives the integer 1.
        raise ptx.unsupported()
    part = integer(result.bits // type.count)
    # The exponent of 1.0 is all ones but the top.
    infinity = infinity_bits(result.element) if result.is_float else 0
    true = Const(part, infinity & infinity >> 1 if result.is_float else -1)
    outcomes = _compare(ptx, test, combine, type, ftz)[: type.count]
    return join(ptx.builder, [ptx.builder.op("select", outcome, true, 0) for outcome in outcomes])


@computes(f"selp {_SELECTABLE}")
def _select(ptx: Instruction, type: PtxType) -> Value:
    a, b, condition = ptx.sources(type, type, PRED)
    return ptx.builder.op("select", condition, a, b)


@computes(f"slct {_SELECTABLE} s32|f32 ftz?")
def _select_by_sign(ptx: Instruction, type: PtxType, tested: PtxType, ftz: str) -> Value:
    builder, (a, b, c) = ptx.builder, ptx.sources(type, type, tested)
    if tested.is_float:
        condition = builder.op("fcmp", widen(builder, c, tested, ftz), Const(c.type, 0), predicate="oge")
    else:
        condition = builder.compare("sge", c, 0)
    return builder.op("select", condition, a, b)


@computes(f"testp {'|'.join(_CLASSES)} {FLOATS}")
def _classify(ptx: Instruction, wanted: str, type: PtxType) -> Value:
    return ptx.intrinsic("is.fpclass", *ptx.sources(type), Const(I32, _CLASSES[wanted]), result=I1)[0]
