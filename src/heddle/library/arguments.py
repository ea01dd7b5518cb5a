"""Gathers the arguments of a library operation's plan, refusing arrays that its kernels could not use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from heddle.compiler.options import DeviceOptions
from heddle.errors import LaunchError
from heddle.host import dtypes
from heddle.host.arrays import ArrayView, is_tensor, view_of
from heddle.host.buffer import DeviceBuffer
from heddle.host.config import LaunchConfig
from heddle.host.context import Context
from heddle.host.faults import Checks
from heddle.host.launch import choose_context
from heddle.host.modules import LoadedKernel, LoadedModule
from heddle.host.plans import PlanLaunch, loaded_plan
from heddle.host.streams import Stream
from heddle.host.uses import Use, array_named, check_memory
from heddle.language.scalars import Scalar
from heddle.library.operation import LARGEST_EXTENT, Operation

NO_SHAPE = LaunchConfig(1, 1)

_plans: dict[tuple[Context, Hashable], LoadedKernel] = {}


def checked_view(name: str, array: object, axes: str, elements: Collection[Scalar]) -> ArrayView:
    """`axes` names them, as in "tokens, heads"."""
    if not (view := array_named(name, array)):
        raise LaunchError(f"`{name}` must be an array, but is {type(array).__name__}")
    if len(view.shape) != axes.count(",") + 1:
        raise LaunchError(f"`{name}` must have the axes [{axes}], but has the shape {view.shape}")
    if not any(view.element is element for element in elements):
        held = dtypes.element_name(view.element)
        raise LaunchError(f"`{name}` must hold {listed(elements, ' or ')}, but holds {held}")
    if max(view.shape) >= LARGEST_EXTENT:
        raise LaunchError(f"`{name}` has the shape {view.shape}; each size must be below {LARGEST_EXTENT:,}")
    return view


def require_shape(name: str, view: ArrayView, shape: Sequence[int]) -> None:
    if view.shape != tuple(shape):
        raise LaunchError(f"`{name}` must have the shape {tuple(shape)}, but has {view.shape}")


def require_writable(name: str, view: ArrayView) -> None:
    if view.is_read_only:
        raise LaunchError(f"`{name}` is read-only")
    if overlaps_itself(view):
        raise LaunchError(f"`{name}` overlaps itself: in bytes, its strides are {view.strides}")


def overlaps_itself(view: ArrayView) -> bool:
    """Unless each stride clears all that the smaller ones reach."""
    reach = view.itemsize
    for stride, extent in sorted(pair for pair in zip(view.strides or (), view.shape, strict=False) if pair[1] > 1):
        if stride < reach:
            return True
        reach += stride * (extent - 1)
    return False


def byte_strides(view: ArrayView) -> list[int]:
    """An axis with one element has the stride 0."""
    dense = [view.itemsize]
    for extent in view.shape[:0:-1]:
        dense.insert(0, dense[0] * extent)
    return [stride * (extent > 1) for stride, extent in zip(view.strides or dense, view.shape, strict=True)]


def new_array(like: Any, shape: tuple[int, ...], element: Scalar) -> Any:
    """A tensor for a tensor; otherwise a buffer on the same device, or a NumPy array."""
    if is_tensor(like):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], element.numpy))
    view = view_of(like)
    if view and view.stream:
        return DeviceBuffer.empty(shape, element, context=view.stream.context)
    return np.empty(shape, dtypes.dtype(element))


def listed(scalars: Iterable[Scalar], between: str = ", ") -> str:
    return between.join(scalar.numpy for scalar in scalars)


class Arguments:
    """In the order in which the plan takes them, after the record of faults."""

    def __init__(self, *integers: int) -> None:
        self.values: list[float] = [*integers]
        self.uses: list[Use] = []

    def array(self, name: str, view: ArrayView, alignment: int, writes: bool = False) -> None:
        """Its address, and in elements the strides of all its axes but the last, which must be dense."""
        *strides, last = byte_strides(view)
        if 0 not in view.shape and (
            (last != view.itemsize and view.shape[-1] > 1)
            or any(offset < 0 or offset % alignment for offset in (view.address, *strides))
        ):
            raise LaunchError(
                f"the last axis of `{name}` must be dense and aligned to {alignment} bytes, with no negative stride; "
                f"in bytes, its strides are {(*strides, last)}\n"
                "note: nothing is copied silently; use `np.ascontiguousarray(...)` or `.contiguous()`"
            )
        if writes:
            require_writable(name, view)
        self.uses.append(Use(name, view, len(self.values), writes))
        self.values += [view.address, *(stride // view.itemsize for stride in strides)]

    def dense(self, name: str, view: ArrayView, writes: bool = False) -> None:
        """Its address alone."""
        check_memory(use := Use(name, view, len(self.values), writes), view.itemsize)
        self.uses.append(use)
        self.values.append(view.address)

    def context(self, stream: object) -> Context:
        return choose_context(self.uses, None if stream is None else Stream.borrow(stream))

    def has_tensor_cores(self, stream: object) -> bool:
        context = self.context(stream)
        return context.kind == "cuda" and context.architecture >= 80

    def run(self, key: Hashable, make: Callable[[DeviceOptions], Operation], stream: object) -> None:
        """`key` tells the operation that `make` gives from all others. A float is passed as a float32."""
        context = self.context(stream)
        if (context, key) not in _plans:
            operation = make(context.build_options)
            built = operation.build()
            codes = ["q", *("f" if isinstance(value, float) else "q" for value in self.values)]
            checks = Checks(operation.plan.finished().name, built.key, built.faults)
            _plans[context, key] = loaded_plan(LoadedModule(built.fat_binary, context), codes, checks)
        place = None if stream is None else Stream.borrow(stream)
        PlanLaunch(_plans[context, key], NO_SHAPE, self.values, self.uses).run(place)
