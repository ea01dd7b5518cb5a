"""Streams and events."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

from heddle.errors import HeddleError
from heddle.host import runtime
from heddle.host.context import Context

_LEGACY = 1  # NVIDIA's other name for stream 0
_WITHOUT_TIMING = 2

by_native_handle: dict[tuple[Context, int], Stream] = {}


def release_with(owner: object, release: Callable[..., object], *arguments: object) -> None:
    """When `owner` is collected. At exit the system does it faster."""
    weakref.finalize(owner, release, *arguments).atexit = False


class Stream:
    """Work that runs in order. It follows the earlier work of the default stream, which follows that of all others.

    A lower `priority` is more urgent.
    """

    context: Context
    handle: int
    """The runtime's."""
    is_borrowed: bool
    """Another library's, which does not keep order with the default stream."""

    def __init__(self, context: Context | None = None, *, priority: int = 0) -> None:
        self.context, self.is_borrowed = context or Context.current(), False
        self.handle = runtime.create(self.context.ordinal, "cudaStreamCreateWithPriority", 0, priority)
        release_with(self, _destroy, self.context, self.handle)

    @staticmethod
    def default(context: Context | None = None) -> Stream:
        return Stream._for_native(context or Context.current(), 0)

    @staticmethod
    def borrow(stream: object, context: Context | None = None) -> Stream:
        """A stream of PyTorch's or CuPy's, any object with `__cuda_stream__`, or a `CUstream` as an integer.

        `context` is its card, if the object does not say.
        """
        if isinstance(stream, Stream):
            return stream
        native = _native_handle(stream)
        index = getattr(stream, "device_index", getattr(stream, "device_id", None))
        if isinstance(index, int) and index >= 0:
            context = Context(f"cuda:{index}")
        context = context or Context.current()
        return Stream._for_native(context if context.kind == "cuda" else Context("cuda"), native)

    @staticmethod
    def _for_native(context: Context, native: int) -> Stream:
        key = context, 0 if native == _LEGACY else native
        if key not in by_native_handle:
            stream = object.__new__(Stream)
            stream.context, stream.is_borrowed = context, bool(key[1])
            stream.handle = key[1] and runtime.create(context.ordinal, "__heddle_borrow_stream", native)
            by_native_handle.setdefault(key, stream)
        return by_native_handle[key]

    def __repr__(self) -> str:
        return f"<Stream {hex(self.handle) if self.handle else 'default'} on {self.context}>"

    def __reduce__(self) -> Any:
        raise HeddleError("a stream cannot be copied or pickled")

    def synchronize(self) -> None:
        """Waits for its work, and raises the `KernelError` of any that failed."""
        runtime.call(self.context.ordinal, "cudaStreamSynchronize", self.handle)
        self.context.faults.check(self.handle)

    def is_done(self) -> bool:
        return runtime.is_done(self.context.ordinal, "cudaStreamQuery", self.handle)

    def record(self, *, timing: bool = True) -> Event:
        """An event that happens when the work now in this stream is done."""
        return Event(self.context, timing=timing).record(self)

    def wait(self, other: Event | Stream) -> None:
        """Later work in this stream waits for the event, or for what is in the other stream now. The host does not."""
        if other.context.kind != self.context.kind:
            raise HeddleError(f"a stream on {self.context} cannot wait for {other.context}; use `synchronize()`")
        name = "cudaStreamWaitEvent" if isinstance(other, Event) else "__heddle_follow_stream"
        runtime.call(self.context.ordinal, name, self.handle, other.handle)

    def keeps_order_with(self, other: Stream) -> bool:
        """Whether each follows the earlier work of the other, with no event."""
        one_is_default = not (self.handle and other.handle)
        return self is other or (one_is_default and not self.is_borrowed and not other.is_borrowed)

    @property
    def cuda_stream(self) -> int:
        """The `CUstream`, as for `torch.cuda.ExternalStream`. Only a card's streams have one."""
        if self.context.kind != "cuda":
            raise HeddleError(f"a stream on {self.context} is not one of NVIDIA's driver")
        return runtime.create(self.context.ordinal, "__heddle_native_stream", self.handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream


class Event:
    """A point in a stream. One that was never recorded has happened."""

    def __init__(self, context: Context | None = None, *, timing: bool = True) -> None:
        self.context = context or Context.current()
        self.handle = runtime.create(self.context.ordinal, "cudaEventCreateWithFlags", 0 if timing else _WITHOUT_TIMING)
        self._has_timing = timing
        self._stream: Stream | None = None
        release_with(self, runtime.status_of, self.context.ordinal, "cudaEventDestroy", self.handle)

    def __reduce__(self) -> Any:
        raise HeddleError("an event cannot be copied or pickled")

    def record(self, stream: Stream | None = None) -> Event:
        stream = stream_on(self.context, stream)
        runtime.call(self.context.ordinal, "cudaEventRecord", self.handle, stream.handle)
        self._stream = stream
        return self

    def is_done(self) -> bool:
        return runtime.is_done(self.context.ordinal, "cudaEventQuery", self.handle)

    def wait(self) -> None:
        """Leaves failed checks for a later `synchronize`."""
        runtime.call(self.context.ordinal, "cudaEventSynchronize", self.handle)

    def synchronize(self) -> None:
        """Waits for it, and raises the `KernelError` of what has failed in its stream."""
        self.wait()
        if self._stream:
            self.context.faults.check(self._stream.handle)

    def milliseconds_since(self, start: Event) -> float:
        """Waits for both."""
        if not all(event._stream and event._has_timing and event.context is self.context for event in (start, self)):
            raise HeddleError("a time needs two events with `timing`, which were recorded on one device")
        start.synchronize()
        self.synchronize()
        elapsed = ctypes.c_float()
        runtime.call(self.context.ordinal, "cudaEventElapsedTime", elapsed, start.handle, self.handle)
        return elapsed.value


def stream_on(context: Context, stream: object) -> Stream:
    """The default stream for None."""
    found = Stream.default(context) if stream is None else Stream.borrow(stream, context)
    if found.context is not context:
        raise HeddleError(f"the stream is on {found.context}, not on {context}")
    return found


def _native_handle(stream: object) -> int:
    if isinstance(stream, int) and not isinstance(stream, bool) and 0 <= stream < 2**64:
        return stream
    if protocol := getattr(stream, "__cuda_stream__", None):
        return int((protocol() if callable(protocol) else protocol)[1])
    if type(stream).__module__.startswith(("torch", "cupy")):
        for name in ("cuda_stream", "ptr"):
            if hasattr(stream, name):
                return int(getattr(stream, name))
    raise HeddleError(f"expected a stream, but got {type(stream).__name__}")


def _destroy(context: Context, handle: int) -> None:
    if handle in context.faults.watched:
        context.faults.end_stream(handle, is_done=not runtime.status_of(context.ordinal, "cudaStreamQuery", handle))
    runtime.status_of(context.ordinal, "cudaStreamDestroy", handle)
