"""The records in which Python kernels report a failed check (see `heddle.language.faults`).

They lie in pinned memory, so the host reads them without a copy. A launch that is waited for takes a record for
itself. Other launches of one kernel in one stream share a record, which is looked at whenever the host waits.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from heddle.compiler.locks import ForkSafeLock
from heddle.errors import KernelError
from heddle.host import runtime
from heddle.language.faults import RECORD_FORMAT, FaultSite

_RECORD = struct.Struct(RECORD_FORMAT)
_STRIDE = 64
_SLAB_BYTES = 4096

_reporting = ForkSafeLock()


class Checks(NamedTuple):
    """What a kernel's record may say."""

    kernel: str
    key: str = ""
    """Tells a Python kernel from all others. A CUDA C++ kernel has none, and takes no record."""
    sites: Sequence[FaultSite] = ()

    @property
    def takes_record(self) -> bool:
        return bool(self.key)


class Record(ctypes.c_uint32):
    """Its `value` is zero until a check fails."""

    address: int
    checks: Checks

    def take_error(self, checks: Checks) -> KernelError:
        """Clears the record. The kernel has ended."""
        site, *place, first, second = _RECORD.unpack(ctypes.string_at(self.address, _RECORD.size))
        ctypes.memset(self.address, 0, _RECORD.size)
        location, message = checks.sites[site - 1]
        return KernelError(message.format(first, second), location, checks.kernel, tuple(place[:3]), tuple(place[3:]))


class FaultLog:
    """One device's records."""

    def __init__(self, device: int) -> None:
        self._device = device
        self.spare: list[Record] = []
        self.watched: dict[int, dict[str, Record]] = {}
        """By stream, and then by the kernel's key."""
        self._ended_streams: list[int] = []

    def take(self) -> Record:
        while True:
            try:
                return self.spare.pop()
            except IndexError:
                self._add_slab()

    def _add_slab(self) -> None:
        slab = runtime.create(self._device, "cudaMallocHost", _SLAB_BYTES)
        ctypes.memset(slab, 0, _SLAB_BYTES)
        for address in range(slab, slab + _SLAB_BYTES, _STRIDE):
            record = Record.from_address(address)
            record.address = address
            self.spare.append(record)

    def settle(self, record: Record, checks: Checks) -> None:
        """Takes back a record whose kernel has ended, and raises what it says."""
        error = record.take_error(checks) if record.value else None
        self.spare.append(record)
        if error is not None:
            raise error

    def watch(self, stream: int, checks: Checks) -> Record:
        records = self.watched.setdefault(stream, {})
        if checks.key not in records:
            record = self.take()
            record.checks = checks
            records.setdefault(checks.key, record)
        return records[checks.key]

    def end_stream(self, stream: int, is_done: bool) -> None:
        records = self.watched.get(stream, {}).values()
        if is_done and not any(record.value for record in records):
            self.spare += self.watched.pop(stream, {}).values()
        else:
            self._ended_streams.append(stream)

    def wait_for_all(self) -> None:
        ended = [self._ended_streams.pop() for _ in self._ended_streams[:]] if self._ended_streams else []
        runtime.call(self._device, "cudaDeviceSynchronize")
        try:
            self.check()
        finally:
            for stream in ended:
                self.end_stream(stream, is_done=True)

    def check(self, stream: int = 0) -> None:
        """Raises what has failed in a stream. The default stream follows all others, so it speaks for them too."""
        tables = [self.watched.get(stream, {})] if stream else list(self.watched.values())
        if failed := [record for table in tables for record in list(table.values()) if record.value]:
            self._raise(failed)

    def _raise(self, failed: Iterable[Record]) -> None:
        runtime.call(self._device, "cudaDeviceSynchronize")  # A record is whole only when its kernel has ended.
        with _reporting:
            errors = [record.take_error(record.checks) for record in failed if record.value]
        for other in errors[1:]:
            errors[0].add_note(f"another launch failed too:\n{other}")
        if errors:
            raise errors[0]
