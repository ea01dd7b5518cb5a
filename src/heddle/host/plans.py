"""Runs a module's launch plan, with the checks and the ordering of a launch."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping, Sequence

from heddle.errors import LaunchError
from heddle.host import runtime
from heddle.host.faults import Checks, Record
from heddle.host.launch import Launch
from heddle.host.modules import LoadedKernel, LoadedModule
from heddle.host.streams import Stream, release_with


def loaded_plan(module: LoadedModule, codes: Sequence[str], checks: Checks) -> LoadedKernel:
    """`codes` has the `struct` format of each argument. The plan has the name that `checks` gives."""
    handle = runtime.create(module.context.ordinal, "heddleGetPlan", module.handle, runtime.text(checks.kernel))
    release_with(module, runtime.status_of, runtime.NO_DEVICE, "heddleDestroyPlan", handle)
    module.context.keep_freed_memory()
    layout = "".join(f"{code}{8 - struct.calcsize(code)}x" for code in codes)
    return LoadedKernel(module, handle, struct.Struct(f"<{layout}"), 8 * len(codes), 0, {}, checks, False)


class PlanLaunch(Launch):
    """Its `kernel` is a `loaded_plan`, whose first argument is the fault record."""

    def _send(self, stream: Stream, record: Record, places: Mapping[int, int], waits: bool) -> None:
        values = [places.get(slot, value) for slot, value in enumerate(self.values)] if places else self.values
        packed, device = self.kernel.layout.pack(record.address, *values), self.context.ordinal
        arguments = ctypes.create_string_buffer(packed)
        if status := runtime.status_of(
            device, "heddleRunPlan", self.kernel.handle, arguments, len(values) + 1, stream.handle
        ):
            error = runtime.error_for(status)
            raise LaunchError(str(error)) if status == runtime.INVALID_VALUE else error
        if waits:
            runtime.call(device, "cudaStreamSynchronize", stream.handle)
