"""What a kernel is specialised on. The host describes each argument by one of these, and passes its *leaves*."""

from __future__ import annotations

from collections.abc import Iterator
from types import CodeType
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from heddle.language.scalars import F64, I32, I64, POINTER, TENSOR_MAP, Scalar

Access = Literal["read", "disjoint", "atomic", "raw", "tensor_map"]
Path = tuple[str, ...]
"""A global or closed-over name, then attributes."""


class Plain(NamedTuple):
    """A Python `int` or `float` with no stated type. Like a literal, it takes the type of what it meets."""

    is_float: bool

    @property
    def scalar(self) -> Scalar:
        return F64 if self.is_float else I64


class SliceType(NamedTuple):
    """Its leaves are the address and then each extent. A pointer or a tensor map has rank 0."""

    element: Scalar | StructType | TypeVar | None
    access: Access
    rank: int


class StructType(NamedTuple):
    """A dataclass or a named tuple, or with `tuple` as its class, a plain tuple."""

    cls: type
    names: tuple[str, ...]
    fields: tuple[Type, ...]


class Constant(NamedTuple):
    """Known when compiling: a number that is marked so, a string, `None`, a type, a module or a builtin."""

    value: Any
    cls: type
    """Keeps 1, 1.0 and True apart."""


class FunctionType(NamedTuple):
    """Its leaves are those of its captures, and then of its defaults."""

    code: CodeType
    annotations: tuple[tuple[str, Any], ...]
    captures: tuple[tuple[Path, Type], ...]
    defaults: tuple[tuple[str, Type], ...]


class Opaque(NamedTuple):
    """A captured value that no kernel can use. It is an error only if one does."""

    reason: str
    remedy: str = "a kernel can use numbers, arrays, tuples, dataclasses, Python functions and `math`"


Type: TypeAlias = Scalar | Plain | SliceType | StructType | Constant | FunctionType | Opaque


def constant(value: object) -> Constant:
    return Constant(value, type(value))


def leaves(type: Type) -> Iterator[Scalar]:
    """The kernel parameters that carry a value of this type, in order."""
    match type:
        case Scalar():
            yield type
        case Plain():
            yield type.scalar
        case SliceType():
            yield from (TENSOR_MAP if type.access == "tensor_map" else POINTER, *[I32] * type.rank)
        case StructType():
            for field in type.fields:
                yield from leaves(field)
        case FunctionType():
            for _, part in (*type.captures, *type.defaults):
                yield from leaves(part)


class MemoryLayout(NamedTuple):
    size: int
    align: int
    offsets: tuple[int, ...] = ()
    """Of a struct's fields."""


def memory_layout(element: Type) -> MemoryLayout:
    """As in C, and in NumPy's structured dtypes with `align=True`."""
    if isinstance(element, Scalar):
        return MemoryLayout(element.size, element.size)
    assert isinstance(element, StructType)
    end, align, offsets = 0, 1, []
    for field in map(memory_layout, element.fields):
        offsets.append(end + -end % field.align)
        end, align = offsets[-1] + field.size, max(align, field.align)
    return MemoryLayout(end + -end % align, align, tuple(offsets))


def is_settled(declared: object) -> bool:
    """Whether an annotation says all that a kernel is specialised on."""
    if isinstance(declared, StructType):
        return all(map(is_settled, declared.fields))
    return is_storable(declared.element) if isinstance(declared, SliceType) else isinstance(declared, Scalar | Plain)


def is_storable(type: object) -> bool:
    """Whether it can be the element of a slice or an array."""
    return isinstance(type, Scalar) or (isinstance(type, StructType) and all(map(is_storable, type.fields)))
