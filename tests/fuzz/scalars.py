"""The types that kernels compute with and store, named as in `support.cuh`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str
    bits: int

    def __str__(self) -> str:
        return self.name

    @property
    def wrapping(self) -> Type:
        """The type in which this one's arithmetic wraps, rather than being promoted and overflowing."""
        return U64 if self.bits == 64 else U32


U8, U16, U32, U64 = (Type(f"u{bits}", bits) for bits in (8, 16, 32, 64))
I8, I16, I32, I64 = (Type(f"i{bits}", bits) for bits in (8, 16, 32, 64))
F32, F64 = Type("f32", 32), Type("f64", 64)

INTEGERS = (U8, I8, U16, I16, U32, I32, U32, I32, U64, I64)  # 32 bits twice, as the commonest.
FLOATS = (F32, F64)
VECTORS = (Type("uchar4", 32), Type("uint2", 64), Type("uint4", 128))


def convert(value: str, source: Type, target: Type) -> str:
    """A conversion that is defined for every value. One to a float gives a tame one."""
    if source == target:
        return value
    if source in VECTORS:
        return convert(f"fold({value})", U64, target)
    if target in VECTORS:
        return f"spread_{target}({convert(value, source, U64)})"
    if source in FLOATS:
        return f"({target})tame({value})" if target in FLOATS else f"({target})({I64})tame({value})"
    if target in FLOATS:
        return f"multiply(({target}){value}, ({target})0x1p{12 - source.bits})"
    return f"({target}){value}"


def storable(value: str, kind: Type) -> str:
    """Stored floats are tame, so no chain of them reaches a NaN, whose bits differ between machines."""
    return f"tame({value})" if kind in FLOATS else value
