"""`hd.tensor_map`: describes an array to Hopper's copy engine."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from heddle.errors import HeddleError, LaunchError
from heddle.host import runtime
from heddle.host.arrays import ArrayView
from heddle.host.context import Context
from heddle.host.streams import Stream
from heddle.host.uses import array_named
from heddle.language.scalars import TENSOR_MAP, Scalar

_TILING = struct.Struct("<IIQ5Q4Q5II")  # HeddleTensorTiling
_MOST_RANK, _LARGEST_BOX, _CHUNK, _ALIGNMENT = 5, 256, 16, 64
SWIZZLES = (0, 32, 64, 128)
_OWN_TYPES = {"i32": 3, "i64": 5, "f16": 6, "f32": 7, "f64": 8, "bf16": 9}  # CUtensorMapDataType
TF32_CODE = 11
"""Of f32 that is rounded as it is loaded."""
_TYPES_BY_SIZE = {1: 0, 2: 1, 4: 2, 8: 4}


@dataclass(frozen=True, eq=False)
class EncodedTensorMap:
    """It keeps its array alive."""

    view: ArrayView
    data: bytes


def tensor_map(array: object, box: Sequence[int], swizzle: int = 0, *, read_only: bool = False) -> EncodedTensorMap:
    """The argument for an `hd.TensorMap`. `box` is the shape that one copy moves. Only the last axis must be dense."""
    view = array_named("array", array)
    if not view or not isinstance(view.element, Scalar):
        raise LaunchError(f"a tensor map describes an array of numbers, not this {type(array).__name__}")
    context = view.stream.context if view.stream else Context.current()
    if (context.kind != "cpu" or context.build_options.check) and not view.stream:
        place = "the checker" if context.build_options.check else context
        raise LaunchError(f"a tensor map for {place} needs an array that is there\nnote: use an `hd.DeviceBuffer`")
    rank, size = len(view.shape), view.itemsize
    if not 1 <= rank <= _MOST_RANK or len(box) != rank or not all(1 <= extent <= _LARGEST_BOX for extent in box):
        raise LaunchError(
            f"an array of rank 1 to 5 takes a box of its rank, with extents to 256; got {view.shape}, {box}"
        )
    if swizzle not in SWIZZLES or box[-1] * size % _CHUNK or box[-1] * size > (swizzle or _LARGEST_BOX * size):
        raise LaunchError(f"a box's row is a multiple of 16 bytes, and within a swizzle of {SWIZZLES[1:]}")
    strides = view.strides or _dense_strides(view.shape, size)
    if strides[-1] != size or any(step < 0 or step % _CHUNK for step in (view.address, *strides[:-1])):
        raise LaunchError(f"a tensor's rows must be dense, and start at multiples of 16 bytes; got strides {strides}")

    def padded(numbers: Sequence[int], count: int) -> list[int]:
        return [*numbers[::-1], *[0] * (count - len(numbers))]

    layout = *padded(view.shape, 5), *padded(strides[:-1], 4), *padded(box, 5), SWIZZLES.index(swizzle)
    tiling = ctypes.create_string_buffer(_TILING.pack(type_code(view.element), rank, view.address, *layout))
    space = ctypes.create_string_buffer(TENSOR_MAP.size + _ALIGNMENT)
    start = ctypes.addressof(space) + -ctypes.addressof(space) % _ALIGNMENT
    try:
        runtime.call(context.ordinal, "__heddle_encode_tensor_map", start, tiling)
    except HeddleError as error:
        raise LaunchError(f"{context} refuses a map of {view.shape} in boxes of {tuple(box)}: {error}") from None
    pinned = view._replace(is_read_only=view.is_read_only or read_only, stream=view.stream or Stream.default(context))
    return EncodedTensorMap(pinned, ctypes.string_at(start, TENSOR_MAP.size))


def type_code(element: Scalar) -> int:
    return _OWN_TYPES.get(element.name, _TYPES_BY_SIZE[element.size])


def _dense_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides = [itemsize]
    for extent in shape[:0:-1]:
        strides.insert(0, strides[0] * extent)
    return tuple(strides)
