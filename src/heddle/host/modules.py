"""Code that is loaded on a device."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heddle import fatbin
from heddle.host import runtime
from heddle.host.context import Context
from heddle.host.faults import Checks
from heddle.host.streams import release_with
from heddle.language.marks import Requirement

_HEADER = "<28sIQQiI"  # HeddlePackedLaunch, whose first part a LaunchConfig holds packed


class LoadedModule:
    def __init__(self, fat_binary: bytes, context: Context) -> None:
        self.context = context
        self.kernels = {kernel.name: kernel for kernel in fatbin.decode(fat_binary).kernels}
        image = ctypes.create_string_buffer(fat_binary, len(fat_binary))
        self.handle = runtime.create(context.ordinal, "__heddle_load_module", image, len(fat_binary))
        release_with(self, _unload, context, self.handle)

    def kernel(
        self,
        symbol: str,
        codes: Sequence[str],
        checks: Checks,
        prints: bool,
        requirements: Mapping[Requirement, str] | None = None,
    ) -> LoadedKernel:
        """`codes` has the `struct` format of each parameter."""
        info, layout, end = self.kernels[symbol], _HEADER, 0
        for parameter, code in zip(info.parameters, codes, strict=True):
            layout, end = f"{layout}{parameter.offset - end}x{code}", parameter.offset + parameter.size
        handle = runtime.create(self.context.ordinal, "__heddle_module_kernel", self.handle, runtime.text(symbol))
        return LoadedKernel(
            self, handle, struct.Struct(layout), end, info.max_threads, requirements or {}, checks, prints
        )

    def variable(self, symbol: str) -> tuple[int, int]:
        """Its address and its size."""
        size = ctypes.c_size_t()
        find = "__heddle_module_variable"
        return runtime.create(self.context.ordinal, find, size, self.handle, runtime.text(symbol)), size.value


class LoadedKernel(NamedTuple):
    module: LoadedModule
    handle: int
    layout: struct.Struct
    """Of a whole launch."""
    parameter_bytes: int
    max_threads: int
    requirements: Mapping[Requirement, str]
    checks: Checks
    prints: bool


def _unload(context: Context, handle: int) -> None:
    runtime.status_of(context.ordinal, "cudaDeviceSynchronize")
    runtime.status_of(context.ordinal, "__heddle_unload_module", handle)
