"""`hd.matrix`: a warp's tensor-core instructions. A fragment is a tuple of registers; `heddle.layout` has the maps."""

from __future__ import annotations

from typing import Any

from heddle.language import forms
from heddle.language.marks import builtin
from heddle.language.memory import Pointer, bitcast
from heddle.language.primitives import ptx
from heddle.language.scalars import u16, u32

Registers = tuple[Any, ...]


@builtin(unsafe=True)
def mma(form: str, a: Registers, b: Registers, c: Registers) -> Registers:
    """`a @ b + c` by `mma.sync`, in a form such as "m16n8k16.row.col.f32.f16.f16.f32"."""
    text, types, result = forms.mma(form, len(a), len(b), len(c))
    return ptx(text, converted(types[0], a), converted(types[0], b), converted(types[1], c), result=result)  # type: ignore[no-any-return]


@builtin(unsafe=True)
def load(row: Pointer[Any], count: int = 4, transposed: bool = False) -> Registers:
    """`ldmatrix` of 1, 2 or 4 matrices. Lane `8 * matrix + r` points to the 16 shared bytes of row `r`."""
    text = f"ldmatrix{forms.matrix_move(count, transposed)} {forms.registers(0, count)}, [%{count}];"
    return ptx(text, row.shared_address, result=forms.repeated(u32, count))  # type: ignore[no-any-return]


@builtin(unsafe=True)
def store(row: Pointer[Any], registers: Registers, transposed: bool = False) -> None:
    """`stmatrix`."""
    text = f"stmatrix{forms.matrix_move(len(registers), transposed)} [%0], {forms.registers(1, len(registers))};"
    ptx(text, row.shared_address, converted(u32, registers))


@builtin()
def pack(low: float, high: float) -> int:
    """Two 16-bit numbers in one register."""
    return u32(bitcast(low, u16)) | u32(bitcast(high, u16)) << 16


@builtin()
def unpack(register: int, type: type[float]) -> tuple[float, float]:
    return bitcast(u16(register), type), bitcast(u16(register >> 16), type)


@builtin(unsafe=True)
def converted(type: Any, registers: Registers) -> Registers:
    return tuple(type(register) for register in registers)
