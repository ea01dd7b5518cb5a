"""`hd.wgmma`: Hopper's matrix product, which the four warps of a warpgroup start together."""

from __future__ import annotations

from typing import Any

from heddle.language import forms
from heddle.language.marks import builtin
from heddle.language.matrix import Registers, converted
from heddle.language.memory import Pointer
from heddle.language.primitives import is_tuple, ptx
from heddle.language.scalars import u32, u64


@builtin(unsafe=True)
def descriptor(matrix: Pointer[Any], leading_bytes: int, stride_bytes: int, swizzle: int = 0) -> int:
    """Of a factor in shared memory (PTX manual, "Matrix Descriptor Format"). `swizzle` is 0, 32, 64 or 128."""
    mode = 1 if forms.one_of("the swizzle", swizzle, (0, 32, 64, 128)) == 128 else 4 - swizzle // 32 if swizzle else 0
    offsets = u64(leading_bytes >> 4 & 0x3FFF) << 16 | u64(stride_bytes >> 4 & 0x3FFF) << 32
    return u64(matrix.shared_address >> 4 & 0x3FFF) | offsets | u64(mode) << 62


@builtin(unsafe=True)
def mma(
    form: str,
    a: int | Registers,
    b: int,
    sums: Registers,
    accumulate: bool = True,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Registers:
    """Starts `a @ b + sums`, in a form such as "m64n128k16.f32.bf16.bf16". `a` is a descriptor or four registers.

    Until it has been through `wait`, the result may only be given to another `mma` of the same shape.
    """
    factor: Any = a
    text, type = forms.wgmma(form, len(sums), len(factor) if is_tuple(a) else 0, transpose_a, transpose_b)
    factor = converted(u32, factor) if is_tuple(a) else u64(factor)
    return ptx(text, factor, u64(b), bool(accumulate), updates=converted(type, sums))  # type: ignore[no-any-return]


@builtin(unsafe=True)
def fence(sums: Registers = ()) -> Registers:
    """Comes between other code's writes to registers and an `mma` that reads them. Use the sums that it gives back."""
    return ptx("wgmma.fence.sync.aligned;", updates=sums)  # type: ignore[no-any-return]


@builtin(unsafe=True)
def commit() -> None:
    """Makes a group of the products since the last."""
    ptx("wgmma.commit_group.sync.aligned;")


@builtin(unsafe=True)
def wait(sums: Registers = (), pending: int = 0) -> Registers:
    """Until at most so many groups are unfinished. Use the sums that it gives back."""
    return ptx(f"wgmma.wait_group.sync.aligned {pending};", updates=sums)  # type: ignore[no-any-return]


@builtin(unsafe=True)
def set_registers(change: str, count: int) -> None:
    """`setmaxnreg`, for the whole warpgroup. `change` is "inc" or "dec"."""
    ptx(f"setmaxnreg.{forms.one_of('the change', change, ('inc', 'dec'))}.sync.aligned.u32 {count};")
