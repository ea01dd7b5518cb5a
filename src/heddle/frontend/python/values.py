"""What an expression in a kernel can stand for."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from heddle.language.annotations import Declared
from heddle.language.marks import Level
from heddle.language.scalars import Scalar
from heddle.language.types import Access, Path, StructType

if TYPE_CHECKING:
    from heddle.frontend.python.context import Frame


@dataclass(frozen=True)
class Number:
    """Known only to the emitted code."""

    ref: str
    type: Scalar
    level: Level
    is_plain: bool = False
    """Python's own `int` or `float`: held in 64 bits, or in 32 if it counts between two small constants."""
    owner: str | None = None
    """Makes it an `Index`. Whatever is computed from it has none."""

    @property
    def typed(self) -> str:
        return f"{llvm_type(self.type)} {self.ref}"


@dataclass(frozen=True, eq=False)
class Static:
    """Known when compiling."""

    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Static) or type(self.value) is not type(other.value):
            return False
        return repr(self.value) == repr(other.value) if isinstance(self.value, float) else self.value == other.value


@dataclass(frozen=True)
class Group:
    """A tuple, a struct or a `Position`."""

    items: tuple[Value, ...]
    cls: type = tuple
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class View:
    """A slice, an array or, with no extents, a pointer."""

    pointer: Number
    element: Scalar | StructType
    access: Access | Literal["local", "shared"]
    extents: tuple[Value, ...]
    names: frozenset[str]
    """The arguments that it may be."""
    is_checked: bool = True

    @property
    def title(self) -> str:
        return (
            " or ".join(f"`{name}`" for name in sorted(self.names)) or f"this {'array' if self.extents else 'pointer'}"
        )


@dataclass(frozen=True, eq=False)
class Closure:
    node: ast.FunctionDef | ast.Lambda
    file: str
    outside: Frame | Mapping[Path, Value] | Callable[[str], Value | None]
    """Where it finds names: in the frame that defined it, among its captures, or in a builtin's module."""
    annotations: Mapping[str, Declared] = field(default_factory=dict)
    defaults: Mapping[str, Value] = field(default_factory=dict)
    is_trusted: bool = False
    is_unsafe: bool = False

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")


@dataclass(frozen=True, eq=False)
class Method:
    """A rule of the front end's, or a struct's function, with its first argument given."""

    function: Callable[..., Value] | Closure
    receiver: Value


@dataclass(frozen=True, eq=False)
class Namespace:
    """An object outside the kernel, some of whose attributes were captured."""

    path: Path
    captures: Mapping[Path, Value]


@dataclass(frozen=True, eq=False)
class Items:
    """What a `for` loop goes through: `item` of each count from `start` up to `stop`."""

    start: Value
    stop: Value
    item: Callable[[Value], Value]
    is_unrolled: bool = False
    stride: Value | None = None
    """Of a thread's share. It and `start` are in [0, 2**31)."""
    is_range: bool = False
    """Each item is its count."""
    filtered: Callable[[Value, Callable[[Value], Value]], Value] | None = None
    """Stands in for `item` where a count may have none. It calls its second argument with the item, if there is one."""

    def visit(self, count: Value, then: Callable[[Value], Value]) -> Value:
        return self.filtered(count, then) if self.filtered else then(self.item(count))


@dataclass(frozen=True)
class Unusable:
    """Held by a name that is an error to read."""

    reason: str
    remedy: str | None = None


Value: TypeAlias = Number | Static | Group | View | Closure | Method | Namespace | Items | Unusable
NONE = Static(None)


def llvm_type(scalar: Scalar) -> str:
    """Floats of under 32 bits are held as their bits."""
    if scalar.kind == "pointer":
        return "ptr"
    if scalar.is_float and scalar.bits >= 32:
        return "float" if scalar.bits == 32 else "double"
    return f"i{scalar.bits}"


def static(value: object) -> Value:
    """Marked constants and integer enums become the plain numbers that they are."""
    if type(value) is tuple:
        return Group(tuple(map(static, value)))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Static(int(value) if isinstance(value, int) else float(value))
    return Static(value)


def is_number(value: Value) -> bool:
    return isinstance(value, Number) or (isinstance(value, Static) and isinstance(value.value, int | float))


def numbers_in(value: Value) -> Iterator[Number]:
    match value:
        case Number():
            yield value
        case Group():
            for item in value.items:
                yield from numbers_in(item)
        case View():
            yield from numbers_in(Group((value.pointer, *value.extents)))


def map_numbers(value: Value, change: Callable[[Number], Number]) -> Value:
    """Visits them in the order of `numbers_in`."""
    match value:
        case Number():
            return change(value)
        case Group():
            return replace(value, items=tuple(map_numbers(item, change) for item in value.items))
        case View():
            pointer = change(value.pointer)
            return replace(value, pointer=pointer, extents=tuple(map_numbers(item, change) for item in value.extents))
    return value


def level_of(*values: Value) -> Level:
    return max((number.level for value in values for number in numbers_in(value)), default=Level.BLOCK)


def describe(value: Value) -> str:
    """For messages."""
    match value:
        case Number(is_plain=True):
            return "a float" if value.type.is_float else "an int"
        case Number():
            return f"{'an' if value.type.name[0] in 'if' else 'a'} {value.type}"
        case Static(None):
            return "None"
        case Static(bool() | int() | float() | str() | Scalar()):
            return f"`{value.value!r}`"
        case Static():
            return f"`{getattr(value.value, '__name__', value.value)}`"
        case Group():
            return f"a tuple of {len(value.items)}" if value.cls is tuple else f"a {value.cls.__name__}"
        case View():
            kind = "pointer" if not value.extents else "slice" if value.names else "array"
            element = value.element.cls.__name__ if isinstance(value.element, StructType) else value.element
            return f"{'an' if kind == 'array' else 'a'} {kind} of {element}"
        case Namespace():
            return f"the object `{'.'.join(value.path)}`"
        case Items():
            return "an iterator"
        case Unusable():
            return "an unusable value"
    return "a function"
