"""Makes tuples and structs."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import conform
from heddle.frontend.python.iteration import unrolled
from heddle.frontend.python.values import Group, Value, describe, static
from heddle.language.annotations import declared, field_names

_EMPTY = Group(())


def as_tuple(context: Context, value: Value = _EMPTY, /) -> Group:
    return unrolled(context, value)


def construct(context: Context, cls: type, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    signature, names = inspect.signature(cls), field_names(cls)
    written = getattr(getattr(cls.__init__, "__code__", None), "co_filename", "<string>") != "<string>"  # type: ignore[misc]
    if hasattr(cls, "__post_init__") or written or set(signature.parameters) != set(names):
        message = f"a kernel cannot make a {cls.__name__}, which sets its own fields"
        raise context.error(message, "give every field as an argument, and move the rest to a function")
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise context.error(f"`{cls.__name__}` cannot take these arguments", str(error)) from None
    for name in set(names) - set(given):
        if not isinstance(default := signature.parameters[name].default, int | float):
            raise context.error(f"the default of `{name}` is not a number", "give that field")
        given[name] = static(default)
    return conform(context, Group(tuple(given[name] for name in names), cls, names), declared(cls), "the struct")


def _replace(context: Context, struct: Value, /, **changes: Value) -> Value:
    if not (isinstance(struct, Group) and field_names(struct.cls)):
        raise context.error(f"{describe(struct)} is not a dataclass", "`replace` takes one")
    return construct(context, struct.cls, (), dict(zip(struct.names, struct.items, strict=True)) | changes)


RULES: dict[object, Callable[..., Value]] = {tuple: as_tuple, dataclasses.replace: _replace}
