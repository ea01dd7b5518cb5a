"""Builds Python kernels into loadable modules, through the cache. A hit imports no compiler."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from heddle.backend.cpu.target import resolve
from heddle.compiler import cache
from heddle.compiler.installation import fingerprints, llvm_release
from heddle.compiler.kernel_keys import spell
from heddle.compiler.locks import ForkSafeLock
from heddle.compiler.options import DeviceOptions
from heddle.errors import CompileError, HeddleError, InternalError, Location
from heddle.language.faults import FaultSite
from heddle.language.marks import Requirement
from heddle.language.types import FunctionType, Type

if TYPE_CHECKING:
    from heddle.frontend.python import KernelCode
    from heddle.launches import LaunchShapes

_compiling = ForkSafeLock()


class Specialisation(NamedTuple):
    """One kernel at one set of types: `lower_kernel`'s arguments."""

    function: FunctionType
    arguments: tuple[Type, ...]
    attributes: tuple[tuple[str, str], ...] = ()

    def lower(
        self, name: str = "", earlier_faults: Sequence[FaultSite] = (), describes_variables: bool = False
    ) -> KernelCode:
        with compiling():
            from heddle.frontend.python import lower_kernel

            return lower_kernel(
                self.function, self.arguments, dict(self.attributes), name, earlier_faults, describes_variables
            )


class BuiltKernel(NamedTuple):
    name: str
    fat_binary: bytes
    requirements: Mapping[Requirement, str]
    faults: tuple[FaultSite, ...]
    prints: bool


@contextmanager
def compiling() -> Iterator[None]:
    """LLVM's options hold for the whole process, so one thread compiles at a time."""
    if _compiling.was_abandoned:
        raise HeddleError(
            "this process was forked while another thread was compiling, so it can run only cached kernels\n"
            "note: launch each kernel once before the fork, or start processes with the 'spawn' method"
        )
    with _compiling:
        # Compiling makes many objects and little garbage, and a collection would go through all of the program's too.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()


def build_key(options: DeviceOptions, *code: str) -> str:
    processor = repr(resolve(options.cpu)) if "cpu" in options.targets else ""
    return cache.digest(fingerprints().compiler, llvm_release(), repr(options), processor, *code)


def kernel_key(kernel: Specialisation, options: DeviceOptions) -> str:
    return build_key(options, spell(kernel))


def built_kernel(kernel: Specialisation, options: DeviceOptions, key: str) -> BuiltKernel:
    """`key` is `kernel_key`'s."""

    def fill(folder: Path) -> None:
        from heddle.compiler.loadable import loadable_module

        code = kernel.lower(describes_variables=not options.is_optimised)
        (folder / "kernel.fatbin").write_bytes(loadable_module(code.llvm_ir, options, lambda: launch_shapes(code)))
        facts = [code.name, dict(code.requirements), code.faults, "@vprintf" in code.llvm_ir]
        (folder / "kernel.json").write_text(json.dumps(facts))

    if not (folder := cache.find("python-kernels", key)):
        try:
            with compiling():
                folder = cache.entry("python-kernels", key, fill)
        except CompileError as error:  # The compiler's own frames would bury the message.
            raise error.with_traceback(None) from None
        except (AssertionError, LookupError, TypeError, ValueError, AttributeError) as error:
            raise InternalError(f"{type(error).__name__}: {error}") from error
    name, requirements, faults, prints = json.loads((folder / "kernel.json").read_bytes())
    sites = tuple(FaultSite(Location(*location), message) for location, message in faults)
    return BuiltKernel(name, (folder / "kernel.fatbin").read_bytes(), requirements, sites, prints)


def launch_shapes(code: KernelCode) -> LaunchShapes:
    """What the kernel's requirements say of its blocks, which spares the CPU the versions for other shapes."""
    if "1d" not in code.requirements:
        return {}
    return {code.name: [(32 if "whole_warps" in code.requirements else None, 1)]}
