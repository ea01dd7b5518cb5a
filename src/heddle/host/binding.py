"""Describes the arguments of a Python kernel: their types, and the numbers that carry them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from types import FunctionType as PythonFunction
from typing import Any, TypeVar

import numpy as np

from heddle.errors import LaunchError
from heddle.host.arrays import ArrayView
from heddle.host.dtypes import dtype_of, element_name, element_of, element_type, type_name
from heddle.host.numbers import checked_number, is_number, own_scalar
from heddle.host.tensor_maps import EncodedTensorMap
from heddle.host.uses import Use, array_named, check_memory
from heddle.language.annotations import Declared, OrNone, declared, field_names
from heddle.language.captures import MAX_CALL_DEPTH, RECURSION, describe_function, is_fixed
from heddle.language.marks import CONST_MARK
from heddle.language.scalars import BOOL, I64, U64, Scalar
from heddle.language.types import FunctionType, Opaque, Plain, SliceType, StructType, Type, constant, memory_layout

MOST_ELEMENTS = 2**31 - 1
_DEEPEST = 32


class Binding:
    """Each description adds the leaves of its type to `values`."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.uses: list[Use] = []
        self._elements: dict[TypeVar, tuple[Scalar | StructType, str]] = {}
        self._functions: tuple[PythonFunction, ...] = ()
        self._depth = 0

    def settle_generics(self, given: Mapping[str, object], hints: Mapping[str, Declared]) -> None:
        """Arrays have their say first, since a number follows an array of the same type variable that comes later."""
        for name, value in given.items():
            hint = hints.get(name)
            if isinstance(hint, SliceType) and isinstance(hint.element, TypeVar) and (view := array_named(name, value)):
                self._element(name, view, hint.element)

    def describe(self, name: str, value: Any, wanted: object = None) -> Type:
        if isinstance(wanted, OrNone):
            return constant(None) if value is None else self.describe(name, value, wanted.type)
        if isinstance(wanted, TypeVar):
            wanted = self._elements.get(wanted, (None,))[0]
        if wanted == CONST_MARK:
            return self._constant(name, value)
        if isinstance(wanted, Scalar | Plain):
            return self._number(name, value, wanted)
        if isinstance(wanted, SliceType) and wanted.access == "tensor_map":
            return self._tensor_map(name, value, wanted.element)
        if isinstance(wanted, SliceType):
            if not (view := array_named(name, value)):
                remedy = "pass a NumPy array, a tensor or an `hd.DeviceBuffer`"
                raise LaunchError(f"`{name}` must be an array, but is {type(value).__name__}\nnote: {remedy}")
            return self._slice(name, view, wanted)
        if isinstance(wanted, StructType):
            return self._struct(name, value, wanted)
        if isinstance(found := self.describe_capture(name, value), Opaque):
            raise LaunchError(f"`{name}` {found.reason}\nnote: {found.remedy}")
        return found

    def describe_capture(self, name: str, value: Any) -> Type:
        """By the value alone. An array is read-only."""
        if is_fixed(value):
            return constant(value)
        if is_number(value):
            plain = BOOL if isinstance(value, bool) else Plain(isinstance(value, float))
            is_huge = isinstance(value, int) and value > I64.limits[1]
            return self._number(name, value, own_scalar(value) or (U64 if is_huge else plain))
        if isinstance(value, PythonFunction):
            return self.describe_function(value)
        if isinstance(value, EncodedTensorMap):
            return self._tensor_map(name, value, None)
        if isinstance(value, tuple | np.void) or field_names(type(value)):
            return self._struct(name, value, None)
        if view := array_named(name, value):
            if len(view.shape) > 2:
                return Opaque(f"has {len(view.shape)} dimensions", "reshape it to one or two")
            return self._slice(name, view, SliceType(None, "read", 2 if len(view.shape) == 2 else 1), is_captured=True)
        return Opaque(f"is {_article(type(value).__name__)}, which a kernel cannot use")

    def describe_function(self, function: PythonFunction, with_defaults: bool = True) -> FunctionType | Opaque:
        if function in self._functions or len(self._functions) > MAX_CALL_DEPTH:
            return RECURSION
        outer, self._functions = self._functions, (*self._functions, function)
        try:
            return describe_function(function, self.describe_capture, with_defaults)
        finally:
            self._functions = outer

    def _constant(self, name: str, value: Any) -> Type:
        if isinstance(value, tuple):
            fields = tuple(self._constant(name, item) for item in value)
            return StructType(type(value), field_names(type(value)) or ("",) * len(value), fields)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, int | float) or is_fixed(value):
            return constant(value)
        if isinstance(value, PythonFunction):
            return self.describe(name, value)
        raise LaunchError(
            f"`{name}` is a constant, so it takes a number, a string or a type, not {type(value).__name__}"
        )

    def _number(self, name: str, value: object, type: Scalar | Plain) -> Type:
        self.values.append(checked_number(name, value, type.scalar if isinstance(type, Plain) else type))
        return type

    def _struct(self, name: str, value: Any, wanted: StructType | None) -> Type:
        if isinstance(value, np.void):
            found = element_type(element_of(value.dtype), wanted)
            if not isinstance(found, StructType) or (wanted and found.cls is not wanted.cls):
                raise LaunchError(f"`{name}` has the dtype {value.dtype}, which is not that of a struct that it takes")
            cls, names, items = found.cls, found.names, [value[n] for n in range(len(found.names))]
        else:
            cls, names = type(value), field_names(type(value))
            if wanted and not (issubclass(cls, wanted.cls) and (names or len(value) == len(wanted.fields))):
                spelled = f"a tuple of {len(wanted.fields)}" if wanted.cls is tuple else _article(type_name(wanted))
                found_as = f"a tuple of {len(value)}" if cls is tuple else _article(cls.__name__)
                raise LaunchError(f"`{name}` must be {spelled}, but is {found_as}")
            items = [getattr(value, field) for field in names] if names else list(value)
        own = declared(cls) if any(names) else wanted
        hints: Sequence[object] = own.fields if isinstance(own, StructType) else [None] * len(items)
        if self._depth > _DEEPEST:
            raise LaunchError(f"`{name.partition('.')[0]}` nests over {_DEEPEST} deep, or holds itself")
        names = names or ("",) * len(items)
        titles = [f"{name}.{field}" if field else f"{name}[{n}]" for n, field in enumerate(names)]
        self._depth += 1
        fields = tuple(
            self.describe_capture(title, item) if hint is None else self.describe(title, item, hint)
            for title, item, hint in zip(titles, items, hints, strict=True)
        )
        self._depth -= 1
        return StructType(cls if any(names) else tuple, names, fields)

    def _slice(self, name: str, view: ArrayView, wanted: SliceType, is_captured: bool = False) -> Type:
        element, size = self._element(name, view, wanted.element), math.prod(view.shape)
        if wanted.rank == 2 and len(view.shape) != 2:
            raise LaunchError(f"`{name}` must have two dimensions, but has the shape {view.shape}")
        if wanted.rank and max((size, *view.shape)) > MOST_ELEMENTS:
            raise LaunchError(f"`{name}` has the shape {view.shape}; a slice holds at most {MOST_ELEMENTS:,} elements")
        is_raw = wanted.access == "raw"
        writes = not view.is_read_only if is_raw else wanted.access != "read"
        use = Use(name, view, len(self.values), writes, is_raw, is_captured, wanted)
        check_memory(use, memory_layout(element).align)
        self.uses.append(use)
        self.values += [view.address, *((), (size,), view.shape)[wanted.rank]]
        return wanted._replace(element=element)

    def _tensor_map(self, name: str, value: object, element: object) -> Type:
        if not isinstance(value, EncodedTensorMap):
            raise LaunchError(f"`{name}` must be made by `hd.tensor_map`, but is {type(value).__name__}")
        self.uses.append(Use(name, value.view, len(self.values), writes=not value.view.is_read_only, is_raw=True))
        self.values.append(value.data)
        return SliceType(self._element(name, value.view, element), "tensor_map", 0)

    def _element(self, name: str, view: ArrayView, wanted: object) -> Scalar | StructType:
        found, held = element_type(view.element, wanted), element_name(view.element)
        if isinstance(wanted, Scalar | StructType) and found != wanted:
            expected = wanted.numpy if isinstance(wanted, Scalar) else dtype_of(wanted)
            raise LaunchError(
                f"`{name}` must hold {type_name(wanted)}, but holds {held}\n"
                f"note: nothing is converted silently; make it with the dtype {expected}"
            )
        if found is None:
            raise LaunchError(f"`{name}` holds {held}, for which kernels have no type")
        if isinstance(wanted, TypeVar):
            earlier, source = self._elements.setdefault(wanted, (found, name))
            if earlier != found:
                raise LaunchError(
                    f"`{name}` holds {type_name(found)} and `{source}` holds {type_name(earlier)}, "
                    f"but both are declared as {wanted.__name__}"
                )
            if wanted.__constraints__ and not any(_admits(choice, found) for choice in wanted.__constraints__):
                raise LaunchError(f"`{name}` holds {held}, which {wanted.__name__} does not allow")
        return found


def _admits(constraint: object, element: Scalar | StructType) -> bool:
    """To a type checker every width is `int` or `float`, so those two stand for their kinds."""
    if isinstance(element, Scalar) and constraint in (int, float):
        return element.is_float if constraint is float else element.is_integer
    return declared(constraint) == element


def _article(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"
