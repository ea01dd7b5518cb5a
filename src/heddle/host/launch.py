"""Checks a bound launch, and runs it."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heddle.errors import HeddleError, LaunchError
from heddle.host import runtime
from heddle.host.arrays import is_tensor, mark_written
from heddle.host.config import LaunchConfig
from heddle.host.context import Context
from heddle.host.faults import Record
from heddle.host.modules import LoadedKernel
from heddle.host.staging import staged
from heddle.host.streams import Stream
from heddle.host.uses import Use

WAITS = 1  # one of HeddleLaunchFlags

_DEMANDS = {
    "1d": "a grid and a block that extend in x alone",
    "2d": "a grid and a block with no extent in z",
    "whole_warps": "a multiple of 32 threads in a block",
    "small_indices": "fewer than 2**31 threads along x",
}
_REFUSALS = (
    runtime.INVALID_VALUE,
    runtime.INVALID_CONFIGURATION,
    runtime.OUT_OF_RESOURCES,
    runtime.TOO_MANY_BLOCKS,
    runtime.NOT_SUPPORTED,
    runtime.INVALID_CLUSTER,
)


def choose_context(uses: Sequence[Use], stream: Stream | None) -> Context:
    """That of the arrays on devices, or else of the stream, or else the current one."""
    places = [(f"`{use.name}`", use.view.stream.context) for use in uses if use.view.stream]
    places += [("the stream", stream.context)] if stream else []
    for name, context in places[1:]:
        if context is not places[0][1]:
            raise LaunchError(f"{places[0][0]} is on {places[0][1]}, but {name} is on {context}")
    return places[0][1] if places else Context.current()


def check_shape(kernel: LoadedKernel, config: LaunchConfig) -> None:
    name, context = kernel.checks.kernel, kernel.module.context
    for requirement, reason in kernel.requirements.items():
        if requirement not in config.keeps_to:
            raise LaunchError(f"`{name}` needs {_DEMANDS[requirement]}, not {config}\nnote: {reason}")
    if 0 < kernel.max_threads < config.threads:
        raise LaunchError(f"`{name}` was compiled for at most {kernel.max_threads} threads in a block, not {config}")
    if config.shared_bytes > context.max_shared_bytes:
        raise LaunchError(f"a block on {context} has at most {context.max_shared_bytes:,} shared bytes, not {config}")


def launch_error(status: int, kernel: LoadedKernel, config: LaunchConfig) -> HeddleError:
    error = runtime.error_for(status)
    if status in _REFUSALS:
        return LaunchError(f"{kernel.module.context} cannot run `{kernel.checks.kernel}` with {config}: {error}")
    return error


@dataclass
class Launch:
    """It has passed every check."""

    kernel: LoadedKernel
    config: LaunchConfig
    values: Sequence[Any]
    uses: Sequence[Use]

    @property
    def context(self) -> Context:
        return self.kernel.module.context

    @property
    def staged_uses(self) -> list[Use]:
        """The checker gets copies too, since it knows the bounds only of what the runtime has allocated."""
        is_apart = self.context.kind != "cpu" or self.context.build_options.check
        return [use for use in self.uses if not use.view.stream] if is_apart else []

    @property
    def must_be_waited_for(self) -> bool:
        return self.kernel.prints or any(use.view.must_be_waited_for for use in self.uses)

    def run(self, stream: Stream | None) -> None:
        """Without a stream, in that of another library's array, or else in the default one."""
        context, checks = self.context, self.kernel.checks
        theirs = (use.view.stream for use in self.uses if use.view.stream and use.view.stream.is_borrowed)
        stream = stream or next(theirs, Stream.default(context))
        if not self.must_be_waited_for:
            record = context.faults.watch(stream.handle, checks)
            if record.value and any(use.view.is_foreign for use in self.uses):
                context.faults.check(stream.handle)  # Their owner waits by its own means, so only this can tell.
            self.enqueue(stream, record)
            return
        record = context.faults.take()
        self.enqueue(stream, record, waits=True)
        context.faults.settle(record, checks)
        context.faults.check(stream.handle)

    def enqueue(self, stream: Stream, record: Record, waits: bool = False) -> None:
        others = {
            use.view.stream for use in self.uses if use.view.stream and not use.view.stream.keeps_order_with(stream)
        }
        for other in others:
            stream.wait(other)
        for use in self.uses:
            if use.writes and is_tensor(use.view.owner):
                mark_written(use.view.owner)
        if self.kernel.prints:
            sys.stdout.flush()
        if lent := self.staged_uses:
            with staged(lent, stream) as places:
                self._send(stream, record, places, waits=False)
        else:
            self._send(stream, record, {}, waits or self.kernel.prints)
        if self.kernel.prints:
            ctypes.CDLL(None).fflush(None)
        for other in others:
            other.wait(stream)

    def _send(self, stream: Stream, record: Record, places: Mapping[int, int], waits: bool) -> None:
        kernel, config = self.kernel, self.config
        values = [places.get(slot, value) for slot, value in enumerate(self.values)]
        values += [record.address] * kernel.checks.takes_record
        flags = WAITS * waits | config.flags
        header = config.packed, flags, kernel.handle, stream.handle, self.context.ordinal, kernel.parameter_bytes
        if status := runtime.function("__heddle_launch_packed")(kernel.layout.pack(*header, *values)):
            raise launch_error(status, kernel, config)
