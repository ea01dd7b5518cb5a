"""`atom` and `red`. Each element of a vector is atomic by itself, as the PTX manual allows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from heddle.ir.nodes import Value
from heddle.llvm.inline_ptx.families.floats import by_element
from heddle.llvm.inline_ptx.families.memory import CACHE_POLICY, SCOPE, SCOPES, SHARED, without_policy
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import SINK
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import BITS, FLOATS, HALVES, WORDS, PtxType

_COMMON = f"relaxed|acquire|release|acq_rel? {SCOPE}? global|{SHARED}? {CACHE_POLICY}"
_RENAMED = {"exch": "exchange", "inc": "increment", "dec": "decrement"}


@performs(f"atom|red {_COMMON} and|or|xor b32|b64")
@performs(f"atom|red {_COMMON} add|min|max {WORDS}")
@performs(f"atom|red {_COMMON} inc|dec u32")
@performs(f"atom|red {_COMMON} add {FLOATS} v2|v4?")
@performs(f"atom|red {_COMMON} add|min|max {HALVES} v2|v4|v8? noftz")
@performs(f"atom {_COMMON} exch b32|b64")
def _update(
    ptx: Instruction,
    order: str,
    scope: str,
    space: str,
    policy: str,
    operation: str,
    type: PtxType,
    vector: str = "",
    _noftz: str = "",
) -> None:
    builder, attrs = ptx.builder, _ordering(order, scope)
    *destination, address, data = without_policy(ptx, 3 if ptx.opcode == "atom" else 2, policy)
    sources, start = ptx.vector(data, vector), ptx.address(address, space)
    is_wanted = destination and destination[0] != SINK
    targets = ptx.vector(destination[0], vector) if is_wanted else [SINK] * len(sources)
    for index, (target, source) in enumerate(zip(targets, sources, strict=True)):
        pointer, value = builder.offset(start, index, type.bits // 8), ptx.read(source, type)
        if type.is_half:
            old = _update_halves(ptx, operation, pointer, value, type, attrs)
        else:
            old = builder.op("atomic", pointer, value, operation=ir_operation(operation, type), **attrs)
        ptx.write(target, old)


@performs(f"atom {_COMMON} cas {BITS}")
def _compare_and_swap(
    ptx: Instruction, order: str, scope: str, space: str, _policy: str, _cas: str, type: PtxType
) -> Value:
    _, address, *data = ptx.operands(4)
    expected, desired = (ptx.read(operand, type) for operand in data)
    return ptx.builder.op("cas", ptx.address(address, space), expected, desired, **_ordering(order, scope))


def _ordering(order: str, scope: str) -> dict[str, Any]:
    return {"order": order or "relaxed", "scope": SCOPES[scope or "gpu"]}


def ir_operation(operation: str, type: PtxType) -> str:
    if type.is_float:
        return f"f{operation}"
    return type.sign + operation if operation in ("min", "max") else _RENAMED.get(operation, operation)


def _update_halves(
    ptx: Instruction, operation: str, pointer: Value, value: Value, type: PtxType, attrs: dict[str, Any]
) -> Value:
    """A compare-and-swap retry, since no target but NVIDIA's has these."""
    builder = ptx.builder
    combine = partial(builder.op, "fadd") if operation == "add" else partial(ptx.library, f"nvvm_f{operation}_f")

    def attempt(expected: Value) -> tuple[Value, Sequence[Value]]:
        desired = by_element(builder, combine, [expected, value], type)
        found = builder.op("cas", pointer, expected, desired, **attrs)
        return builder.compare("ne", found, expected), [found]

    return builder.loop([builder.load(type.ir, pointer)], attempt)[0]
