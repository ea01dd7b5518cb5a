"""The types of Heddle IR. They are interned, so `is` compares them.

Structs, arrays and short vectors of the source never reach the IR: the reader splits them into scalars.
Vectors appear when a back end widens a thread into a gang. Tuples carry the results of an op that has several.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

Kind = Literal["void", "int", "float", "bfloat", "ptr", "tuple"]


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    kind: Kind
    bits: int
    lanes: int
    """0 for a scalar."""
    members: tuple[Type, ...]

    @property
    def is_int(self) -> bool:
        return self.kind == "int"

    @property
    def is_float(self) -> bool:
        return self.kind in ("float", "bfloat")

    @property
    def scalar(self) -> Type:
        return self.vector(0) if self.lanes else self

    @property
    def size(self) -> int:
        """Bytes in memory."""
        return (self.bits + 7) // 8 * (self.lanes or 1)

    def vector(self, lanes: int) -> Type:
        return _intern(self.kind, self.bits, lanes, self.members)

    def with_scalar(self, scalar: Type) -> Type:
        return scalar.vector(self.lanes)

    def __repr__(self) -> str:
        if self.kind == "tuple":
            return "(" + " ".join(map(str, self.members)) + ")"
        prefix = {"int": "i", "float": "f", "bfloat": "bf"}.get(self.kind)
        name = f"{prefix}{self.bits}" if prefix else self.kind
        return f"{name}x{self.lanes}" if self.lanes else name

    def __reduce__(self) -> tuple[object, ...]:
        return _intern, (self.kind, self.bits, self.lanes, self.members)


@cache
def _intern(kind: Kind, bits: int, lanes: int, members: tuple[Type, ...]) -> Type:
    return Type(kind, bits, lanes, members)


def integer(bits: int) -> Type:
    return _intern("int", bits, 0, ())


def floating(bits: int) -> Type:
    return _intern("float", bits, 0, ())


def results(members: tuple[Type, ...]) -> Type:
    """The type of an op that yields these scalars."""
    if len(members) > 1:
        return _intern("tuple", 0, 0, members)
    return members[0] if members else VOID


VOID = _intern("void", 0, 0, ())
PTR = _intern("ptr", 64, 0, ())
I1, I8, I16, I32, I64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
F16, F32, F64 = (floating(bits) for bits in (16, 32, 64))
BF16 = _intern("bfloat", 16, 0, ())
