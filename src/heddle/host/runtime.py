"""Calls the C++ runtime, as `native/runtime/embedding.h` says, and turns its codes into errors."""

from __future__ import annotations

import ctypes
import struct
from functools import cache
from typing import Any

from heddle.compiler.installation import embedded_runtime
from heddle.errors import HeddleError, KernelError
from heddle.host import checking

NO_DEVICE = -1
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 3
INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONFIGURATION = 1, 2, 9
NOT_READY, OUT_OF_RESOURCES, TOO_MANY_BLOCKS, NOT_SUPPORTED, INVALID_CLUSTER = 600, 701, 720, 801, 912
_FAULTS = (700, 702, 710, *range(714, 720))

_WORDS = struct.Struct("6Q")


class OutOfMemoryError(HeddleError, MemoryError):
    pass


@cache
def library() -> ctypes.CDLL:
    path = embedded_runtime()
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise HeddleError(f"cannot load the runtime: {error}\nnote: remove '{path.parent}' to build it again") from None
    if checking.is_checking():
        checking.introduce(loaded)
    return loaded


@cache
def function(name: str) -> Any:
    return library()[name]


def status_of(device: int, name: str, *arguments: int | ctypes._CData) -> int:
    """An argument that is no integer is passed by its address."""
    words = [word if isinstance(word, int) else ctypes.addressof(word) for word in arguments]
    packed = _WORDS.pack(*(word % 2**64 for word in words), *[0] * (6 - len(words)))
    status: int = function("__heddle_call_on")(device, function(name), packed)
    return status


def call(device: int, name: str, *arguments: int | ctypes._CData) -> None:
    if status := status_of(device, name, *arguments):
        raise error_for(status)


def create(device: int, name: str, *arguments: int | ctypes._CData) -> int:
    """For a call whose first parameter receives a handle or an address."""
    result = ctypes.c_uint64()
    call(device, name, result, *arguments)
    return result.value


def is_done(device: int, name: str, handle: int) -> bool:
    if (status := status_of(device, name, handle)) not in (0, NOT_READY):
        raise error_for(status)
    return not status


def text(value: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(value.encode())


def error_for(status: int) -> HeddleError:
    report = ctypes.create_string_buffer(4096)
    function("__heddle_take_report")(report, ctypes.c_size_t(len(report)))
    describe = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int)(("cudaGetErrorString", library()))
    message = (report.value or describe(status)).decode(errors="replace")
    if status in _FAULTS:
        note = "the device has stopped; `Context.recover()` restarts it, but a card or a lost GPU needs a new process"
        return KernelError(f"{message}\nnote: {note}")
    return OutOfMemoryError(message) if status == OUT_OF_MEMORY else HeddleError(message)
