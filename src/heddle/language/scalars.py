"""The types of numbers. To a type checker each is plain `int` or `float`, so kernels mix them with literals freely."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Union

Kind = Literal["bool", "signed", "unsigned", "float", "pointer"]


@dataclass(frozen=True)
class Scalar:
    name: str
    kind: Kind
    bits: int
    numpy: str
    """The name of the dtype, in NumPy or in ml_dtypes."""

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest integer."""
        least = -(1 << self.bits - 1) if self.kind == "signed" else 0
        return least, least + (1 << self.bits) - 1

    def __call__(self, value: float = 0) -> Any:
        """In a kernel, a conversion. On the host, a NumPy scalar, which keeps its type as an argument."""
        import numpy

        if not hasattr(numpy, self.numpy):
            import ml_dtypes  # noqa: F401  (it registers its dtypes)
        return numpy.dtype(self.numpy).type(value)

    def __or__(self, other: object) -> Any:
        return Union[self, other]  # noqa: UP007  (this is that operator)

    def __repr__(self) -> str:
        return self.name


BOOL = Scalar("bool", "bool", 1, "bool")
POINTER = Scalar("pointer", "pointer", 64, "uint64")
TENSOR_MAP = Scalar("tensor_map", "pointer", 1024, "")
"""A parameter that is passed by value, and used by its address."""
I8, I16, I32, I64 = (Scalar(f"i{bits}", "signed", bits, f"int{bits}") for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Scalar(f"u{bits}", "unsigned", bits, f"uint{bits}") for bits in (8, 16, 32, 64))
F16, F32, F64 = (Scalar(f"f{bits}", "float", bits, f"float{bits}") for bits in (16, 32, 64))
BF16 = Scalar("bf16", "float", 16, "bfloat16")
E4M3 = Scalar("f8e4m3", "float", 8, "float8_e4m3fn")
E5M2 = Scalar("f8e5m2", "float", 8, "float8_e5m2")

SCALARS = (BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, E4M3, E5M2)
PYTHON_SCALARS: dict[object, Scalar] = {bool: BOOL, int: I64, float: F64}

if TYPE_CHECKING:
    from builtins import float as bf16
    from builtins import float as f8e4m3
    from builtins import float as f8e5m2
    from builtins import float as f16
    from builtins import float as f32
    from builtins import float as f64
    from builtins import int as i8
    from builtins import int as i16
    from builtins import int as i32
    from builtins import int as i64
    from builtins import int as u8
    from builtins import int as u16
    from builtins import int as u32
    from builtins import int as u64
else:
    i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, f8e4m3, f8e5m2 = SCALARS[1:]

__all__ = ["bf16", "f8e4m3", "f8e5m2", "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
