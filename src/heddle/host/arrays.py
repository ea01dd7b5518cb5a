"""Finds where any library's array lies, without copying it."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from heddle.host import dlpack
from heddle.host.buffer import DeviceBuffer
from heddle.host.context import Context
from heddle.host.dtypes import BY_NUMPY_NAME, Element, element_of
from heddle.host.streams import Stream

_LEGACY_STREAM = 1
_DEVICE_ORDINAL = 9  # CUpointer_attribute


class ArrayView(NamedTuple):
    owner: object
    """Keeps the memory alive."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    """In bytes; None if it is C-contiguous."""
    element: Element
    itemsize: int
    is_read_only: bool
    stream: Stream | None = None
    """Where its owner works on it; None for host memory."""
    must_be_waited_for: bool = True
    """Its owner cannot be told to wait for a kernel."""

    @property
    def is_foreign(self) -> bool:
        return not isinstance(self.owner, DeviceBuffer)

    @property
    def span(self) -> tuple[int, int]:
        """Its first byte, and the one after its last."""
        if self.strides is None:
            return self.address, self.address + math.prod(self.shape) * self.itemsize
        reaches = [(extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True)]
        before, after = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
        return self.address + before, self.address + after + self.itemsize


def view_of(value: Any) -> ArrayView | None:
    """None if it is no array. Raises BufferError, with the reason, for one that no kernel can use."""
    if isinstance(value, np.ndarray):
        return _of_numpy(value)
    if isinstance(value, DeviceBuffer):
        layout = value.address, value.shape, None, value.element, value.itemsize
        return ArrayView(value, *layout, False, Stream.default(value.context), must_be_waited_for=False)
    if is_tensor(value):
        return _of_tensor(value)
    if isinstance(value, np.generic | type):
        return None
    try:
        if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
            return _of_cuda_interface(value, interface)
        if hasattr(value, "__dlpack__"):
            return _of_dlpack(value)
    except (RuntimeError, ValueError, TypeError, KeyError) as error:
        raise BufferError(f"its library could not describe it ({error!r})") from error
    if hasattr(value, "__array_interface__"):
        return _of_numpy(np.asarray(value))
    try:
        return _of_numpy(np.asarray(memoryview(value)))
    except TypeError:
        return None


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def mark_written(tensor: object) -> None:
    """So that autograd notices if it has saved the old values."""
    sys.modules["torch"].autograd.graph.increment_version(tensor)


@cache
def torch_stream_finder() -> Callable[[int], int]:
    """Gives the `CUstream` that is current on a card."""
    torch = sys.modules["torch"]
    quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return quick or (lambda card: torch.cuda.current_stream(card).cuda_stream)


def _of_numpy(array: np.ndarray[Any, Any]) -> ArrayView:
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise BufferError("it has a mask, which a kernel would ignore")
    if array.dtype.hasobject:
        raise BufferError("it holds Python objects")
    address, is_read_only = array.__array_interface__["data"]
    strides = _unless_contiguous(array.shape, array.strides, array.itemsize)
    return ArrayView(array, address, array.shape, strides, element_of(array.dtype), array.itemsize, is_read_only)


def _of_tensor(tensor: Any) -> ArrayView:
    if not (tensor.is_cpu or tensor.is_cuda):
        raise BufferError(f"it is on the device '{tensor.device}'")
    if str(tensor.layout) != "torch.strided" or tensor.is_nested:
        raise BufferError("it is not a dense tensor")
    if tensor.is_neg():
        raise BufferError("it is negated lazily; pass `tensor.resolve_neg()`")
    try:
        address = tensor.data_ptr()
    except RuntimeError:
        address = 0
    if not address and tensor.numel():
        raise BufferError("it has no memory, as when it is being traced")
    name, shape, size = str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape), tensor.element_size()
    strides = _unless_contiguous(shape, [stride * size for stride in tensor.stride()], size)
    view = ArrayView(tensor, address, shape, strides, BY_NUMPY_NAME.get(name, name), size, False)
    if tensor.is_cpu:
        return view
    card = tensor.get_device()
    stream = Stream.borrow(torch_stream_finder()(card), Context(f"cuda:{card}"))
    return view._replace(stream=stream, must_be_waited_for=False)


def _of_cuda_interface(owner: Any, interface: dict[str, Any]) -> ArrayView:
    if interface.get("mask") is not None:
        raise BufferError("it has a mask, which a kernel would ignore")
    (address, is_read_only), shape, native = interface["data"], tuple(interface["shape"]), interface.get("stream")
    # Only the owner's own dtype tells a struct or a narrow float from plain bytes.
    own = getattr(owner, "dtype", None)
    dtype = own if isinstance(own, np.dtype) else np.dtype(interface["typestr"])
    strides = _unless_contiguous(shape, interface.get("strides"), dtype.itemsize)
    card = owner.__dlpack_device__()[1] if hasattr(owner, "__dlpack_device__") else _card_holding(address)
    stream = Stream.borrow(native or 0, Context(f"cuda:{card}"))
    layout = address, shape, strides, element_of(dtype), dtype.itemsize
    return ArrayView(owner, *layout, bool(is_read_only), stream, must_be_waited_for=native is None)


def _card_holding(address: int) -> int:
    Context("cuda")
    card = ctypes.c_int()
    find = ctypes.CDLL("libcuda.so.1").cuPointerGetAttribute
    if address and find(ctypes.byref(card), _DEVICE_ORDINAL, ctypes.c_uint64(address)):
        raise BufferError("NVIDIA's driver does not know its address")
    return card.value


def _of_dlpack(producer: Any) -> ArrayView:
    kind, card = producer.__dlpack_device__()
    if kind not in (dlpack.CPU, dlpack.CUDA, dlpack.CUDA_HOST, dlpack.CUDA_MANAGED):
        raise BufferError(f"it is on DLPack's device {int(kind)}, which is neither the CPU nor an NVIDIA card")
    stream = Stream.default(Context(f"cuda:{card}")) if kind in (dlpack.CUDA, dlpack.CUDA_MANAGED) else None
    capsule = dlpack.request(producer, _LEGACY_STREAM if stream else None)
    tensor, is_read_only = dlpack.contents(capsule)
    shape, size = tuple(tensor.shape[: tensor.rank]), (tensor.bits * tensor.lanes + 7) // 8
    strides = [stride * size for stride in tensor.strides[: tensor.rank]] if tensor.strides else None
    layout = tensor.data + tensor.byte_offset, shape, _unless_contiguous(shape, strides, size), tensor.element, size
    return ArrayView((producer, capsule), *layout, is_read_only, stream)


def _unless_contiguous(shape: Sequence[int], strides: Sequence[int] | None, itemsize: int) -> tuple[int, ...] | None:
    if strides is None or 0 in shape:
        return None
    expected = itemsize
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if extent != 1 and stride != expected:
            return tuple(strides)
        expected *= extent
    return None
