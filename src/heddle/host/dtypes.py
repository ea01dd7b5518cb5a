"""Between the types of kernels and the dtypes of arrays."""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from heddle.errors import HeddleError
from heddle.language.annotations import declared
from heddle.language.scalars import SCALARS, Scalar
from heddle.language.types import StructType, Type, is_storable, memory_layout

Element: TypeAlias = "Scalar | np.dtype[Any] | str"
"""What an array holds: a scalar, a structured dtype, or the name of a dtype that kernels do not have."""

BY_NUMPY_NAME = {scalar.numpy: scalar for scalar in SCALARS}
BY_NAME = {scalar.name: scalar for scalar in SCALARS}


def dtype(element: Any) -> np.dtype[Any]:
    """NumPy's dtype for one of Heddle's scalars, or for a dataclass or named tuple of them, as kernels lay it out."""
    if isinstance(described := declared(element), Scalar | StructType):
        if not is_storable(described):
            raise HeddleError(f"an array cannot hold {element!r}: each field must be a number or a struct of numbers")
        return dtype_of(described)
    try:
        return np.dtype(element)  # type: ignore[no-any-return]
    except TypeError:
        raise HeddleError(f"{element!r} is not a dtype") from None


def dtype_of(type: Type) -> np.dtype[Any]:
    if isinstance(type, Scalar):
        if not hasattr(np, type.numpy):
            import ml_dtypes  # noqa: F401  (it registers its dtypes)
        return np.dtype(type.numpy)
    assert isinstance(type, StructType)
    return np.dtype([(name, dtype_of(field)) for name, field in zip(type.names, type.fields, strict=True)], True)


@cache
def element_of(dtype: np.dtype[Any]) -> Element:
    if dtype.names:
        return dtype
    return BY_NUMPY_NAME.get(dtype.name, dtype.name) if dtype.isnative else f"byte-swapped {dtype.name}"


def element_name(element: Element) -> str:
    return element.numpy if isinstance(element, Scalar) else str(element)


def type_name(type: object) -> str:
    return type.cls.__name__ if isinstance(type, StructType) else repr(type)


def element_type(element: Element, wanted: object = None) -> Scalar | StructType | None:
    """None if kernels have no such type. A struct takes its class from `wanted`, if that has the same fields."""
    if isinstance(element, Scalar):
        return element
    if isinstance(element, str) or not element.names or not element.fields:
        return None
    names = element.names
    fits = isinstance(wanted, StructType) and wanted.names in (names, ("",) * len(names))
    shape = wanted if isinstance(wanted, StructType) and fits else _unnamed_struct(names)
    fields: Any = tuple(
        element_type(element_of(element[name]), field) for name, field in zip(names, shape.fields, strict=True)
    )
    if any(field is None for field in fields):
        return None
    struct = StructType(shape.cls, shape.names, fields)
    layout = memory_layout(struct)
    offsets = tuple(element.fields[name][1] for name in names)
    return struct if (layout.size, layout.offsets) == (element.itemsize, offsets) else None


@cache
def _unnamed_struct(names: tuple[str, ...]) -> StructType:
    cls: Any = namedtuple("Record", names, rename=True)  # type: ignore[misc]
    unknown: Any = (None,) * len(names)
    return StructType(cls, cls._fields, unknown)
