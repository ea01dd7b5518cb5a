"""How closely `HEDDLE_TENSOR=verify` expects a recovered GEMM to agree with its kernel."""

from __future__ import annotations

from heddle.fatbin.recoveries import Format
from heddle.ir.types import F16
from heddle.recovery.recover import Gemm

_PRECISIONS = {Format.F16: 8, Format.BF16: 6, Format.F32: 12, Format.F64: 36}
_NARROW_SUMS, _FP8_SUMS = 5, 7


def tolerance_of(gemm: Gemm) -> tuple[Format, int]:
    """The format of an element, and the bits of the largest that should agree."""
    format, (factors, sums) = _format(gemm), gemm.claim.types
    limit = _NARROW_SUMS if sums == "f16" else _FP8_SUMS if factors.startswith("e") else 64
    return format, min(_PRECISIONS.get(format, 0), limit)


def _format(gemm: Gemm) -> Format:
    """A guess from the last ops."""
    last, size = [step.operation for step in gemm.claim.epilogue[-4:]], gemm.tiling.matrices[2].size
    if gemm.claim.types[1] == "s32":
        return Format.BITS
    if size == 1 or any(operation.op in ("fptosi", "fptoui") for operation in last):
        return Format.STEPS
    is_half = any(operation.type is F16 for operation in last)
    return {2: Format.F16 if is_half else Format.BF16, 4: Format.F32, 8: Format.F64}[size]
