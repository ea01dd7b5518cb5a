"""The device code of a command line's one source, in either language."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from heddle.cli.build_flags import read_invocation
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.launches import LaunchShapes
from heddle.toolkit.driver import device_ir
from heddle.toolkit.invocation import Invocation


def device_code(arguments: Sequence[str]) -> tuple[str, DeviceOptions, LaunchShapes]:
    invocation = read_invocation(arguments, default_cpu="native")
    if not any(path.endswith(".py") for path in invocation.inputs):
        llvm_ir, shapes = device_ir(invocation)
        return llvm_ir, invocation.device, shapes
    from heddle.toolkit.python.modules import python_module
    from heddle.toolkit.python.scripts import kernels_in

    path, options = python_source(invocation), invocation.device
    if not invocation.architectures:
        options = replace(options, architecture=90, specific=True)  # as for a launch on the CPU
    module = python_module(path, kernels_in(path), options)
    return module.llvm_ir, options, module.launch_shapes


def python_source(invocation: Invocation) -> str:
    if len(invocation.inputs) != 1 or not invocation.inputs[0].endswith(".py"):
        raise HeddleError(f"expected one Python file, but got {' '.join(invocation.inputs) or 'none'}")
    return invocation.inputs[0]
