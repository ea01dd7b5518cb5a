"""Makes the sections of a fat binary that recovered kernels need, through the cache."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from heddle import fatbin
from heddle.compiler import cache
from heddle.compiler.options import DeviceOptions
from heddle.compiler.python_kernels import build_key
from heddle.compiler.side_process import filling_the_cache
from heddle.fatbin.recoveries import Recovery
from heddle.ir.nodes import Function, Module, Variable
from heddle.ir.text import print_module
from heddle.launches import BlockShape, LaunchShapes
from heddle.recovery.obligations import Refusal
from heddle.recovery.recover import Gemm
from heddle.toolkit.gemms.outcomes import candidates, outcome_of, refusal_text, refusing_on_faults
from heddle.toolkit.gemms.wording import parameter_names


def recovered_sections(llvm_ir: str, options: DeviceOptions, launch_shapes: LaunchShapes) -> fatbin.FatBinary:
    parts = [_cached(kernel, options, launch_shapes.get(kernel.name, ())) for kernel in candidates(llvm_ir)]
    libraries = dict(library for part in parts for library in part.libraries)
    recoveries = tuple(recovery for part in parts for recovery in part.recoveries)
    return fatbin.FatBinary(recoveries=recoveries, libraries=tuple(libraries.items()))


def _cached(kernel: Function, options: DeviceOptions, shapes: Collection[BlockShape]) -> fatbin.FatBinary:
    def fill(folder: Path) -> None:
        (folder / "sections").write_bytes(fatbin.encode(_sections(kernel, options, shapes)))

    variables = {arg.name: arg for instr in kernel.instructions() for arg in instr.args if isinstance(arg, Variable)}
    code = print_module(Module({kernel.name: kernel}, variables))
    key = build_key(
        options, code, repr(sorted(shapes, key=repr)), *parameter_names(kernel), _solver_release(), _joiner()
    )
    return fatbin.decode((cache.entry("recoveries", key, fill) / "sections").read_bytes())


def _solver_release() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("z3-solver")
    except PackageNotFoundError:
        return ""


def _joiner() -> str:
    """The compiler's fingerprint leaves out the toolkit."""
    return cache.digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _sections(kernel: Function, options: DeviceOptions, shapes: Collection[BlockShape]) -> fatbin.FatBinary:
    gemms, refusal = outcome_of(kernel, options, shapes)
    if not refusal:
        try:
            with refusing_on_faults(kernel):
                return _retargeted(kernel, gemms, options)
        except Refusal as fault:
            refusal = fault
    return fatbin.FatBinary(recoveries=(Recovery(kernel.name, refusal_text(refusal)),))


def _retargeted(kernel: Function, gemms: Sequence[Gemm], options: DeviceOptions) -> fatbin.FatBinary:
    from heddle.toolkit.gemms.guard_plans import recovery_of
    from heddle.toolkit.gemms.retarget import Retargeting

    def build(target: Retargeting) -> str:
        return target.library().key

    targets = [Retargeting(gemm, replace(options, line_info=False)) for gemm in gemms]
    with filling_the_cache(partial(build, each) for each in targets[1:]):  # Each takes seconds.
        first = targets[0].library()
    built = [first, *(target.library() for target in targets[1:])]
    recoveries = tuple(recovery_of(kernel, target, library.key) for target, library in zip(targets, built, strict=True))
    return fatbin.FatBinary(
        recoveries=recoveries, libraries=tuple({each.key: each.fat_binary for each in built}.items())
    )
