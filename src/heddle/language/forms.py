"""Spells instructions, when compiling. A `ValueError` here is the user's `CompileError`."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from heddle.language.marks import when_compiling
from heddle.language.scalars import F32, F64, I32, U32, Scalar
from heddle.layout.fragments import MMA, WGMMA, Fragment

_REGISTER_TYPES = {"f32": F32, "f64": F64, "s32": I32}


@when_compiling
def registers(first: int, count: int) -> str:
    return f"{{{', '.join(f'%{number}' for number in range(first, first + count))}}}"


@when_compiling
def repeated(item: Any, count: int) -> tuple[Any, ...]:
    return (item,) * count


@when_compiling
def one_of(what: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


@when_compiling
def matrix_move(count: int, transposed: bool) -> str:
    return f".sync.aligned.m8n8.x{one_of('the number of matrices', count, (1, 2, 4))}{'.trans' * transposed}.shared.b16"


@when_compiling
def mma(form: str, *counts: int) -> tuple[str, tuple[Scalar, Scalar], tuple[Scalar, ...]]:
    """The template, the types of the factors' registers and of C's, and those of the result."""
    if form not in MMA or ".b1." in form:
        raise ValueError(f"there is no `mma` of the form {form!r}")
    parts, first = MMA[form], MMA[form].d.registers
    operands = [registers(0, first)]
    for name, fragment, count in zip("abc", (parts.a, parts.b, parts.c), counts, strict=True):
        _require_registers(name, fragment, count)
        operands.append(registers(first, count))
        first += count
    text = f"mma.sync.aligned.{form} {', '.join(operands)};"
    return text, (_register_type(parts.a), _register_type(parts.c)), (_register_type(parts.d),) * parts.d.registers


@when_compiling
def wgmma(form: str, sums: int, a: int, transpose_a: bool, transpose_b: bool) -> tuple[str, Scalar]:
    """`a` counts A's registers, and is 0 for a descriptor. The operands are the sums, A, B and a flag."""
    if form not in WGMMA:
        raise ValueError(f"there is no `wgmma` of the form {form!r}")
    parts = WGMMA[form]
    _require_registers("sums", parts.d, sums)
    _require_registers("a", parts.a, a or parts.a.registers)
    if (transpose_a and a) or ((transpose_a or transpose_b) and parts.a.bits != 16):
        raise ValueError("`wgmma` transposes only 16-bit factors in shared memory")
    b = sums + (a or 1)
    scales = () if parts.d_type == "s32" else (1, 1)
    transposes = (int(transpose_a), int(transpose_b))[bool(a) :] if parts.a.bits == 16 else ()
    operands = registers(0, sums), registers(sums, a) if a else f"%{sums}", f"%{b}", f"%{b + 1}", *scales, *transposes
    return f"wgmma.mma_async.sync.aligned.{form} {', '.join(map(str, operands))};", _register_type(parts.d)


def _register_type(fragment: Fragment) -> Scalar:
    return _REGISTER_TYPES.get(fragment.type, U32)


def _require_registers(name: str, fragment: Fragment, count: int) -> None:
    if count != fragment.registers:
        raise ValueError(f"`{name}` has {fragment.registers} registers in this form, not {count}")
