"""Devices."""

from __future__ import annotations

import atexit
import ctypes
import re
import sys
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import cast

from heddle.compiler.environment import options_from_environment
from heddle.compiler.locks import ForkSafeLock
from heddle.compiler.options import DEVICE_KINDS, SPECIFIC_ARCHITECTURES, DeviceKind, DeviceOptions
from heddle.errors import HeddleError, KernelError
from heddle.host import runtime
from heddle.host.faults import FaultLog

_NAME = re.compile(rf"({'|'.join(DEVICE_KINDS)})(?::(\d{{1,9}}))?")
_MULTIPROCESSORS, _MAJOR, _MINOR, _MOST_SHARED_BYTES = 16, 75, 76, 97  # cudaDeviceAttr
_RELEASE_THRESHOLD = 4  # cudaMemPoolAttr
_POOLED_BYTES = 256 << 20
_NEWEST_ARCHITECTURE = 90

_opening = ForkSafeLock()
_by_name: dict[str | None, Context] = {}
_by_ordinal: dict[int, Context] = {}
_first_failure: list[str] = []
entered: ContextVar[tuple[Context, ...]] = ContextVar("heddle.context", default=())


class Context:
    """A device: `Context("cpu")`, "cuda", "cuda:1", "vulkan" or "metal". With no name, HEDDLE_DEVICE chooses.

    There is one object for each device. `with context:` makes it the current one, in this thread or task.
    """

    kind: DeviceKind
    index: int
    ordinal: int
    """The runtime's number for it."""
    faults: FaultLog

    def __new__(cls, device: str | None = None) -> Context:
        if not isinstance(device, str | None):
            raise HeddleError(f"a device is named by a string such as 'cpu' or 'cuda:0', not by {device!r}")
        if device not in _by_name:
            with _opening:
                _by_name[device] = _open(device)
        return _by_name[device]

    @staticmethod
    def current() -> Context:
        """That of the innermost `with`, or else `Context()`."""
        stack = entered.get()
        return stack[-1] if stack else Context()

    def __enter__(self) -> Context:
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[:-1])

    def __repr__(self) -> str:
        return f"Context('{self}')"

    def __str__(self) -> str:
        return "cpu" if self.kind == "cpu" and not self.index else f"{self.kind}:{self.index}"

    def __reduce__(self) -> tuple[type[Context], tuple[str]]:
        return Context, (str(self),)

    @cached_property
    def name(self) -> str:
        properties = (ctypes.c_uint64 * 1024)()  # A cudaDeviceProp is smaller, and begins with the name.
        runtime.call(self.ordinal, "cudaGetDeviceProperties", properties, self.ordinal)
        return ctypes.string_at(properties).decode(errors="replace")

    @cached_property
    def architecture(self) -> int:
        """90 for compute capability 9.0."""
        return 10 * self._attribute(_MAJOR) + self._attribute(_MINOR)

    @cached_property
    def multiprocessors(self) -> int:
        return self._attribute(_MULTIPROCESSORS)

    @cached_property
    def max_shared_bytes(self) -> int:
        """For one block."""
        return self._attribute(_MOST_SHARED_BYTES)

    def memory(self) -> tuple[int, int]:
        """The bytes that are free, and the bytes in all."""
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        runtime.call(self.ordinal, "cudaMemGetInfo", free, total)
        return free.value, total.value

    def synchronize(self) -> None:
        """Waits for all streams, and raises a `KernelError` that has not been raised yet."""
        self.faults.wait_for_all()

    def recover(self) -> None:
        """Restarts the CPU after any fault, and Vulkan or Metal after a trap. Work that was queued then is lost."""
        runtime.call(self.ordinal, "__heddle_recover")

    @cached_property
    def build_options(self) -> DeviceOptions:
        """For this device alone."""
        specific = self.architecture in SPECIFIC_ARCHITECTURES
        architecture = self.architecture if specific else min(self.architecture, _NEWEST_ARCHITECTURE)
        options = options_from_environment("native")
        return replace(options, targets=(self.kind,), architecture=architecture, specific=specific)

    def allocate(self, size: int, stream: int) -> int:
        """Memory that the stream's later work may use, until `cudaFreeAsync`."""
        try:
            return runtime.create(self.ordinal, "cudaMallocFromPoolAsync", min(size, 2**63), self._pool, stream)
        except runtime.OutOfMemoryError:
            free, total = self.memory()
            message = f"{self} cannot allocate {size:,} bytes; {free:,} of its {total:,} are free"
            raise runtime.OutOfMemoryError(message) from None

    def keep_freed_memory(self) -> None:
        """Makes the default pool hold on to some, so that the next allocation is quick."""
        _ = self._pool

    @cached_property
    def _pool(self) -> int:
        pool = runtime.create(self.ordinal, "cudaDeviceGetDefaultMemPool", self.ordinal)
        runtime.call(self.ordinal, "cudaMemPoolSetAttribute", pool, _RELEASE_THRESHOLD, ctypes.c_uint64(_POOLED_BYTES))
        return pool

    def _attribute(self, attribute: int) -> int:
        value = ctypes.c_int()
        runtime.call(self.ordinal, "cudaDeviceGetAttribute", value, attribute, self.ordinal)
        return value.value


def _open(name: str | None) -> Context:
    match = _NAME.fullmatch(name or "")
    if name is not None and not match:
        choices = f"{', '.join(map(repr, DEVICE_KINDS))}, or one of several such as 'cuda:1'"
        raise HeddleError(f"there is no device '{name}'; choose {choices}")
    _choose_devices()
    index = int(match[2] or 0) if match else 0
    ordinal, is_cpu = ctypes.c_int(), ctypes.c_int()
    try:
        kind = runtime.text(match[1]) if match else 0
        runtime.call(runtime.NO_DEVICE, "__heddle_open_device", ordinal, is_cpu, kind, index)
    except HeddleError as error:
        raise HeddleError(f"cannot open the device '{name}': {error}") from None
    context = object.__new__(Context)
    kind_name = ctypes.string_at(runtime.create(runtime.NO_DEVICE, "__heddle_device_kind", ordinal.value))
    context.kind, context.index, context.ordinal = cast("DeviceKind", kind_name.decode()), index, ordinal.value
    context.faults = FaultLog(ordinal.value)
    return _by_ordinal.setdefault(ordinal.value, context)


def _choose_devices() -> None:
    """The runtime says only once what is wrong with the environment."""
    if not _first_failure and (status := runtime.status_of(runtime.NO_DEVICE, "cudaGetDeviceCount", ctypes.c_int())):
        _first_failure.append(str(runtime.error_for(status)))
    if _first_failure:
        raise HeddleError(_first_failure[0])


@atexit.register
def _report_last_faults() -> None:
    """A program that waits by another library's means has no other chance to hear of them."""
    for context in list(_by_ordinal.values()):
        try:
            if context.faults.watched:
                context.synchronize()
        except KernelError as error:
            if error.kernel:
                print(f"heddle: a kernel failed, and nothing waited for it:\n{error}", file=sys.stderr)
        except HeddleError:  # A card, after a fork.
            pass
