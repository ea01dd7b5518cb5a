"""Arrays in a device's memory."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heddle.errors import HeddleError
from heddle.host import dlpack, dtypes, runtime
from heddle.host.context import Context
from heddle.host.dtypes import Element, element_name, element_of
from heddle.host.streams import Stream, release_with, stream_on
from heddle.language.scalars import Scalar

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class _Allocation:
    """Freed in the default stream's order, which is after all that Heddle has launched."""

    def __init__(self, size: int, stream: Stream) -> None:
        context = stream.context
        self.address = context.allocate(max(size, 1), stream.handle)
        self.exports: list[bool] = []
        release_with(self, _free, context, self.address, self.exports)


class _Borrowed(NamedTuple):
    owner: object
    exports: list[bool]


def _free(context: Context, address: int, exports: list[bool]) -> None:
    # Another library's streams keep no order with the default stream, so then it waits for the whole device.
    runtime.status_of(context.ordinal, "cudaFree" if exports else "cudaFreeAsync", address, 0)


class DeviceBuffer:
    """A C-contiguous array on one device, which is freed when nothing refers to it and no work uses it.

    Where a method takes no `stream`, it works in the default one.
    """

    __slots__ = ("__weakref__", "_allocation", "address", "context", "element", "nbytes", "shape")

    _allocation: _Allocation | _Borrowed
    address: int
    context: Context
    element: Element
    nbytes: int
    shape: tuple[int, ...]

    def __init__(self) -> None:
        raise HeddleError("make a DeviceBuffer with `from_host`, `zeroed` or `empty`")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a DeviceBuffer's `{name}` cannot be changed; `reshape` and slicing give views")

    @staticmethod
    def empty(
        shape: Shape, dtype: Any, *, context: Context | None = None, stream: Stream | None = None
    ) -> DeviceBuffer:
        """Its contents are undefined. `dtype` is one of Heddle's scalars, a struct's class, or NumPy's."""
        element, extents = element_named(dtype), _extents(shape)
        if any(extent < 0 for extent in extents):
            raise HeddleError(f"the shape {extents} has a negative extent")
        place = stream_on(context, stream) if context else Stream.borrow(stream) if stream else Stream.default()
        allocation = _Allocation(math.prod(extents) * _size_of(element), place)
        buffer = _buffer(allocation, allocation.address, place.context, element, extents)
        buffer._order_after(place)
        return buffer

    @staticmethod
    def zeroed(
        shape: Shape, dtype: Any, *, context: Context | None = None, stream: Stream | None = None
    ) -> DeviceBuffer:
        buffer = DeviceBuffer.empty(shape, dtype, context=context, stream=stream)
        buffer._in_stream(stream, "cudaMemsetAsync", buffer.address, 0, buffer.nbytes)
        return buffer

    @staticmethod
    def from_host(array: ArrayLike, *, context: Context | None = None, stream: Stream | None = None) -> DeviceBuffer:
        """A copy, with the same shape and dtype. The array may be changed as soon as this returns."""
        source = np.asarray(array, order="C")
        buffer = DeviceBuffer.empty(source.shape, source.dtype, context=context, stream=stream)
        buffer.copy_from(source, stream=stream)
        return buffer

    @staticmethod
    def over(owner: object, address: int, size: int, dtype: Any, context: Context) -> DeviceBuffer:
        """Of `size` bytes that are on the device already, and that live as long as `owner`."""
        element = element_named(dtype)
        count, rest = divmod(size, _size_of(element))
        if rest:
            raise HeddleError(f"{size} bytes are no whole number of {element_name(element)}")
        return _buffer(_Borrowed(owner, []), address, context, element, (count,))

    def copy_from(self, source: ArrayLike | DeviceBuffer, *, stream: Stream | None = None) -> None:
        """From a host array or another buffer, of the same shape and dtype."""
        if not isinstance(source, DeviceBuffer):
            array = np.asarray(source, order="C")
            self._require_twin(array.shape, element_of(array.dtype))
            copy = self.address, array.ctypes.data, self.nbytes, runtime.HOST_TO_DEVICE
            # A card reads pinned memory when the stream gets there.
            runtime.call(
                self.context.ordinal, "cudaStreamSynchronize", self._in_stream(stream, "cudaMemcpyAsync", *copy).handle
            )
            return
        self._require_twin(source.shape, source.element)
        if source.context is not self.context:
            self.copy_from(source.to_host(), stream=stream)
        elif abs(source.address - self.address) >= self.nbytes:
            self._in_stream(
                stream, "cudaMemcpyAsync", self.address, source.address, self.nbytes, runtime.DEVICE_TO_DEVICE
            )
        elif source.address != self.address:
            raise HeddleError("a buffer cannot be copied from one that overlaps it")

    def to_host(self, out: NDArray[Any] | None = None, *, stream: Stream | None = None) -> NDArray[Any]:
        """Waits for the stream, and raises the `KernelError` of what has failed in it."""
        if out is None:
            out = np.empty(self.shape, self.dtype)
        elif not (isinstance(out, np.ndarray) and out.flags.c_contiguous and out.flags.writeable):
            raise HeddleError("`out` must be a NumPy array that is writable and C-contiguous")
        self._require_twin(out.shape, element_of(out.dtype))
        copy = out.ctypes.data, self.address, self.nbytes, runtime.DEVICE_TO_HOST
        self._in_stream(stream, "cudaMemcpyAsync", *copy).synchronize()
        return out

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtypes.dtype(self.element)

    @property
    def itemsize(self) -> int:
        return _size_of(self.element)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer of rank 0 has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceBuffer {self.shape} of {element_name(self.element)} on {self.context}>"

    def __getitem__(self, rows: slice) -> DeviceBuffer:
        """A view of some of the first axis."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise HeddleError("a buffer takes only a slice with step 1; read its elements from `to_host()`")
        start, stop, _ = rows.indices(len(self))
        row_bytes = math.prod(self.shape[1:]) * self.itemsize
        return self._view((max(stop - start, 0), *self.shape[1:]), start * row_bytes)

    def reshape(self, *shape: Shape) -> DeviceBuffer:
        """A view. One extent may be -1."""
        extents = _extents(shape[0] if len(shape) == 1 else shape)
        known = math.prod(extent for extent in extents if extent != -1)
        full = tuple(self.size // known if extent == -1 and known else extent for extent in extents)
        if extents.count(-1) > 1 or min(full, default=0) < 0 or math.prod(full) != self.size:
            raise HeddleError(f"a buffer of shape {self.shape} cannot take the shape {extents}")
        return self._view(full, 0)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a DeviceBuffer is not converted silently; use `to_host()`")

    def __reduce__(self) -> NoReturn:
        raise HeddleError("a DeviceBuffer cannot be copied or pickled; use `copy_from` or `to_host()`")

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.context.kind not in ("cpu", "cuda"):
            raise BufferError(f"other libraries cannot reach a buffer on {self.context}; use `to_host()`")
        return (dlpack.CUDA, self.context.index) if self.context.kind == "cuda" else (dlpack.CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | Any | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if not isinstance(self.element, Scalar):
            raise BufferError("DLPack has no structs")
        device = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != device:
            raise BufferError(f"the buffer is on {self.context}; use `to_host()`")
        exported = DeviceBuffer.empty(self.shape, self.element, context=self.context) if copy else self
        exported.copy_from(self)
        if self.context.kind == "cpu":
            Stream.default(self.context).synchronize()
        elif stream is not None and stream != -1:
            exported._order_before(Stream.borrow(stream, self.context))
        exported._allocation.exports[:] = [True]
        is_versioned = max_version is not None and max_version[0] >= 1
        return dlpack.export(exported, exported.address, self.shape, self.element, device, is_versioned)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if self.context.kind != "cuda":
            raise AttributeError("only a buffer on a card has the CUDA array interface")
        self._allocation.exports[:] = [True]
        is_narrow = isinstance(self.element, Scalar) and not hasattr(np, self.element.numpy)
        dtype = np.dtype(f"V{self.itemsize}") if is_narrow else self.dtype
        data = self.address if self.nbytes else 0, False
        layout = {"shape": self.shape, "strides": None, "typestr": dtype.str, "descr": dtype.descr}
        return {"version": 3, "data": data, "stream": 1, **layout}

    def _view(self, shape: tuple[int, ...], offset: int) -> DeviceBuffer:
        return _buffer(self._allocation, self.address + offset, self.context, self.element, shape)

    def _require_twin(self, shape: tuple[int, ...], element: Element) -> None:
        if shape != self.shape or element_name(element) != element_name(self.element):
            own, other = f"{self.shape} of {element_name(self.element)}", f"{shape} of {element_name(element)}"
            raise HeddleError(f"cannot copy between a buffer {own} and an array {other}")

    def _in_stream(self, stream: Stream | None, name: str, *arguments: int) -> Stream:
        place = stream_on(self.context, stream)
        self._order_before(place)
        runtime.call(self.context.ordinal, name, *arguments, place.handle)
        self._order_after(place)
        return place

    def _order_before(self, stream: Stream) -> None:
        if stream.is_borrowed:
            stream.wait(Stream.default(self.context))

    def _order_after(self, stream: Stream) -> None:
        if stream.is_borrowed:
            Stream.default(self.context).wait(stream)


def _buffer(
    allocation: _Allocation | _Borrowed, address: int, context: Context, element: Element, shape: tuple[int, ...]
) -> DeviceBuffer:
    buffer = object.__new__(DeviceBuffer)
    values = allocation, address, context, element, math.prod(shape) * _size_of(element), shape
    for name, value in zip(DeviceBuffer.__slots__[1:], values, strict=True):
        object.__setattr__(buffer, name, value)
    return buffer


def _size_of(element: Element) -> int:
    return element.size if isinstance(element, Scalar) else dtypes.dtype(element).itemsize


def element_named(dtype: Any) -> Element:
    if type(dtype).__module__ == "torch":
        dtype = dtypes.BY_NUMPY_NAME.get(str(dtype).removeprefix("torch."), dtype)
    element = dtype if isinstance(dtype, Scalar) else element_of(dtypes.dtype(dtype))
    if isinstance(element, str) or (not isinstance(element, Scalar) and element.hasobject):
        raise HeddleError(f"kernels have no type for {element}")
    return element


def _extents(shape: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    except TypeError:
        raise HeddleError(f"a shape is made of whole numbers, not {shape!r}") from None
