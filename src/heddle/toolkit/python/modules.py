"""Joins a file's kernels into one module of device code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from heddle.compiler.device_link import link_llvm
from heddle.compiler.options import DeviceOptions
from heddle.compiler.python_kernels import launch_shapes
from heddle.errors import HeddleError
from heddle.frontend.python import KernelCode
from heddle.launches import LaunchShapes
from heddle.toolkit.python.scripts import FoundKernel


class PythonModule(NamedTuple):
    kernels: Sequence[tuple[FoundKernel, KernelCode]]
    llvm_ir: str
    launch_shapes: LaunchShapes


def python_module(path: str, found: Sequence[FoundKernel], options: DeviceOptions) -> PythonModule:
    if not found:
        raise HeddleError(f"'{path}' has no kernel to compile")
    codes = [each.specialisation.lower(each.name) for each in found]
    if len({code.name for code in codes}) < len(codes):
        raise HeddleError("the names of two kernels differ only outside ASCII; rename one")
    shapes = {name: shape for code in codes for name, shape in launch_shapes(code).items()}
    llvm_ir = link_llvm([code.llvm_ir for code in codes], options.architecture)
    return PythonModule(list(zip(found, codes, strict=True)), llvm_ir, shapes)
