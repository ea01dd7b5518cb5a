"""From a front end's LLVM IR to one object, by named stages that can each be printed."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from heddle import fatbin
from heddle.backend.cpu import codegen
from heddle.backend.cpu.abi import CpuKernel
from heddle.backend.cpu.checks.source import prepare_for_checks
from heddle.backend.cpu.debugging import mirror_scalars
from heddle.backend.cpu.descriptor import add_descriptor
from heddle.backend.cpu.environment import check_symbols_are_defined as check_definitions
from heddle.backend.cpu.lowering import CpuOptions, lower_module
from heddle.backend.cpu.report import KernelReport
from heddle.backend.cpu.target import resolve
from heddle.backend.ptx.symbols import check_symbols_are_defined
from heddle.compiler.device_library import device_library
from heddle.compiler.options import SHADER_TARGETS, DeviceOptions
from heddle.compiler.shards import compile_shards, split
from heddle.compiler.side_process import side_process
from heddle.fatbin.shaders import ShaderImage
from heddle.ir.nodes import Function, Module, Symbol
from heddle.ir.text import print_module
from heddle.ir.verify import verify
from heddle.launches import LaunchShapes
from heddle.llvm.debug_info import DebugInfo
from heddle.llvm.nvptx import UNROLL_LIMIT, optimise_for_all_targets, uses_tensor_cores
from heddle.llvm.reader import ModuleReader
from heddle.passes.bulk_memory import expand_bulk_memory, forward_parameters
from heddle.passes.call_graph import remove_unused_symbols
from heddle.passes.float_modes import fuse_multiply_adds
from heddle.passes.inline import inline_calls
from heddle.passes.promote import promote
from heddle.passes.reducible import make_reducible
from heddle.passes.simplify import simplify
from heddle.passes.whole_words import store_whole_words
from heddle.platforms import is_cross_build

if TYPE_CHECKING:
    from heddle.backend.shader.lowering import Shaders

_LARGE_FUNCTION = 1500
_CPU_UNROLL_LIMIT = 500

OlderPtx = Callable[[], Sequence[fatbin.PtxImage]]
"""Waits for the same code's PTX for lower architectures."""

Recoverer = Callable[[str, DeviceOptions, LaunchShapes], fatbin.FatBinary]
"""From `compact_llvm`, a fat binary with only recoveries and their libraries."""


def recover_nothing(*_: object) -> fatbin.FatBinary:
    return fatbin.FatBinary()


def _each_function(run: Callable[[Function], None], kernels_only: bool = False) -> Callable[[Module], None]:
    def run_on_module(module: Module) -> None:
        for function in module.kernels if kernels_only else module.definitions:
            run(function)

    return run_on_module


def _keep_what_the_host_reaches(module: Module) -> None:
    visible: list[Symbol] = [variable for variable in module.variables.values() if "visible" in variable.flags]
    remove_unused_symbols(module, [*module.kernels, *visible])


_PASSES: tuple[Callable[[Module], None], ...] = (
    inline_calls,
    _keep_what_the_host_reaches,
    _each_function(forward_parameters, kernels_only=True),
    _each_function(expand_bulk_memory),
    _each_function(promote),
    _each_function(make_reducible),
    _each_function(store_whole_words),
    _each_function(fuse_multiply_adds),
    _each_function(simplify),
)
# The checker sees each access as the source has it.
_PASSES_FOR_CHECKS = (
    prepare_for_checks,
    inline_calls,
    _keep_what_the_host_reaches,
    _each_function(forward_parameters, kernels_only=True),
    _each_function(partial(expand_bulk_memory, only_private=True)),
    _each_function(promote),
    _each_function(make_reducible),
    _each_function(fuse_multiply_adds),
    _each_function(simplify),
)


class _Build:
    """Each property is a stage, run when first wanted. A stage may change the module of the one before."""

    def __init__(
        self,
        llvm_ir: str,
        options: DeviceOptions,
        launch_shapes: Callable[[], LaunchShapes],
        recoverer: Recoverer = recover_nothing,
    ) -> None:
        self.launch_shapes = launch_shapes
        self.recoverer = recoverer
        self.source = llvm_ir
        self.options = options
        self.target = resolve(options.cpu)

    def _verified(self, module: Module) -> Module:
        if os.environ.get("HEDDLE_VERIFY"):
            verify(module)
        return module

    @cached_property
    def llvm(self) -> str:
        return optimise_for_all_targets(self.source, self.options.architecture, not self.options.is_optimised)

    @cached_property
    def _unroll_limit(self) -> int:
        """Widening multiplies code, and gains little from the unrolling that a GPU is asked for. Nor does a proof."""
        functions = (
            self.llvm.split("\ndefine ") if "llvm.loop.unroll" in self.source and self.options.is_optimised else []
        )
        is_large = any(function.count("\n  ") > _LARGE_FUNCTION for function in functions)
        return _CPU_UNROLL_LIMIT if is_large else UNROLL_LIMIT

    @cached_property
    def _llvm_to_widen(self) -> str:
        if self._unroll_limit == UNROLL_LIMIT:
            return self.llvm
        return optimise_for_all_targets(self.source, self.options.architecture, False, self._unroll_limit)

    @cached_property
    def compact_llvm(self) -> str:
        """Peeling sets apart a first or last step that differs, which a proof needs."""
        architecture, debug = self.options.architecture, not self.options.is_optimised
        return optimise_for_all_targets(self.source, architecture, debug, self._unroll_limit, peels=True)

    def _thread_code(self, reader: ModuleReader, passes: Sequence[Callable[[Module], None]] = _PASSES) -> Module:
        module = self._verified(reader.read())
        for run in passes:
            run(module)
            self._verified(module)
        return module

    @cached_property
    def ir(self) -> Module:
        if self.options.check:
            return self._thread_code(self._cpu_reader, _PASSES_FOR_CHECKS)
        if self.options.debug:
            return self._thread_code(self._cpu_reader, (_each_function(mirror_scalars), *_PASSES))
        return self._thread_code(self._cpu_reader)

    @cached_property
    def _cpu_reader(self) -> ModuleReader:
        keeps_scopes = self.options.debug and not self.options.check
        return ModuleReader(self._llvm_to_widen, lambda: device_library("portable").read_text(), keeps_scopes)

    @cached_property
    def shaders(self) -> Shaders:
        from heddle.backend.shader.lowering import lower_module as lower_to_shaders

        reader = ModuleReader(self.llvm, lambda: device_library("shader").read_text())
        module = self._thread_code(reader)
        check_definitions(module)
        lowered = lower_to_shaders(module, reader.read_library_function, self.options.flush_denormals)
        self._verified(lowered.module)
        return lowered

    def _cpu_options(self) -> CpuOptions:
        options = self.options
        settings = CpuOptions(self.target, options.engine, options.debug, options.flush_denormals, self.launch_shapes())
        return replace(settings, check=options.check, trace=options.trace)

    @cached_property
    def cpu_kernels(self) -> list[tuple[CpuKernel, KernelReport]]:
        kernels = lower_module(self.ir, self._cpu_options())
        self._verified(self.ir)
        return kernels

    @property
    def gangs(self) -> Module:
        _ = self.cpu_kernels
        return self.ir

    def _cpu_code(self) -> tuple[Module, list[CpuKernel], str]:
        """The text is assembly for the kernels that the module only declares."""
        has_tables = self.options.debug or self.options.line_info or self.options.check  # which shards cannot share
        is_native = self.target.system == "linux" and not is_cross_build()
        if is_native and not has_tables and len(shards := split(self.ir)) > 1:
            return self.ir, *compile_shards(self.ir, shards, self._cpu_options())
        return self.gangs, [kernel for kernel, _ in self.cpu_kernels], ""

    def cpu_llvm(self, module: Module) -> str:
        if self.options.debug and module.definitions:
            return codegen.to_llvm(module, self.target, DebugInfo(self._cpu_reader.source_map))
        return codegen.to_llvm(module, self.target, self.options.line_info)

    def ptx(self) -> AbstractContextManager[Callable[[], str]]:
        """Starts on the PTX, and gives a function that waits for it."""
        from heddle.backend.ptx.emit import PtxOptions, emit_ptx

        options, text, library = self.options, self.llvm, device_library("ptx")
        modes = options.contract, options.flush_denormals, options.precise_division, options.precise_sqrt
        lines = options.line_info or options.debug
        settings = PtxOptions(options.architecture, *modes, lines, options.specific, options.fast_math_functions)
        return side_process(lambda: emit_ptx(text, library.read_text, settings))

    @cached_property
    def recovered(self) -> fatbin.FatBinary:
        return self.recover(self.recoverer, self.options)

    def recover(self, recoverer: Recoverer, options: DeviceOptions) -> fatbin.FatBinary:
        if recoverer is recover_nothing or options.check or not uses_tensor_cores(self.llvm):
            return fatbin.FatBinary()
        return recoverer(self.compact_llvm, options, self.launch_shapes())

    def fat_binary(self, ptx: str, older: Sequence[fatbin.PtxImage] = ()) -> bytes:
        kernels = tuple(
            fatbin.KernelInfo(
                signature.name,
                tuple(fatbin.lay_out_parameters((param.size, param.align) for param in signature.params)),
                signature.attrs.get("max_threads", 0),
            )
            for signature in ModuleReader(self.llvm).kernel_signatures()
        )
        images = (fatbin.PtxImage(self.options.architecture, ptx), *older) if ptx else ()
        shaders = tuple(self._shader_image(target) for target in SHADER_TARGETS if target in self.options.targets)
        whole = replace(self.recovered, kernels=kernels, ptx=images, shaders=shaders)
        return fatbin.encode(replace(whole, architecture=self.options.architecture))

    def _shader_image(self, target: str) -> ShaderImage:
        from heddle.backend.shader.metal.precompile import precompiled

        return precompiled(self.shaders.image(target))

    def object(self, module_symbol: str, older_ptx: OlderPtx = tuple) -> bytes:
        on_cpu = "cpu" in self.options.targets
        with self.ptx() if "cuda" in self.options.targets else nullcontext(str) as ptx:
            module, kernels, assembly = self._cpu_code() if on_cpu else (Module(), [], "")
            _ = self.recovered
            portable = ptx()
            if not on_cpu:  # whose back end would have said the same, with a line number
                check_symbols_are_defined(portable)
            fat_binary = self.fat_binary(portable, older_ptx())
        add_descriptor(module, module_symbol, fat_binary, self.target.level if on_cpu else None, kernels)
        text = codegen.with_assembly(self.cpu_llvm(module), assembly)
        return codegen.load(text, self.target, self.options.debug).object()


def _dump_ptx(build: _Build) -> str:
    with build.ptx() as ptx:
        return ptx()


def _dump_shaders(build: _Build, target: str) -> str:
    from heddle.backend.shader.listing import listing

    return listing(build.shaders.image(target))


_DUMPS: dict[str, Callable[[_Build], str]] = {
    "llvm": lambda build: build.llvm,
    "ir": lambda build: print_module(build.ir),
    "gangs": lambda build: print_module(build.gangs),
    "cpu": lambda build: build.cpu_llvm(build.gangs),
    "asm": lambda build: codegen.load(build.cpu_llvm(build.gangs), build.target, build.options.debug).assembly(),
    "ptx": _dump_ptx,
    "shader": lambda build: print_module(build.shaders.module),
    "spirv": lambda build: _dump_shaders(build, "vulkan"),
    "metal": lambda build: _dump_shaders(build, "metal"),
}
STAGES = tuple(_DUMPS)


def compile_device(
    llvm_ir: str,
    options: DeviceOptions,
    module_symbol: str,
    launch_shapes: Callable[[], LaunchShapes] = dict,
    older_ptx: OlderPtx = tuple,
    recoverer: Recoverer = recover_nothing,
) -> bytes:
    """A relocatable object with the CPU kernels, the fat binary, and the record named `module_symbol`.

    `launch_shapes` is called as late as can be, since it may wait for the host pass.
    """
    return _Build(llvm_ir, options, launch_shapes, recoverer).object(module_symbol, older_ptx)


def compile_apart(
    llvm_ir: str,
    options: DeviceOptions,
    module_symbol: str,
    launch_shapes: Callable[[], LaunchShapes] = dict,
    recoverer: Recoverer = recover_nothing,
) -> tuple[bytes, bytes | None]:
    """The fat binary, and an object like `compile_device`'s but with no PTX, if the CPU is a target."""
    build = _Build(llvm_ir, options, launch_shapes)
    with build.ptx() if "cuda" in options.targets else nullcontext(str) as ptx:
        build.options = replace(options, targets=("cpu",))
        code = build.object(module_symbol) if "cpu" in options.targets else None
        build.options = options  # Only now, so that the object does not carry a copy of the rest.
        build.recovered = build.recover(recoverer, options)
        return build.fat_binary(ptx()), code


def compact_llvm(llvm_ir: str, options: DeviceOptions) -> str:
    """What recovery reads."""
    return _Build(llvm_ir, options, dict).compact_llvm


def dump_stage(
    llvm_ir: str, options: DeviceOptions, stage: str, launch_shapes: Callable[[], LaunchShapes] = dict
) -> str:
    return _DUMPS[stage](_Build(llvm_ir, options, launch_shapes))


def explain(
    llvm_ir: str, options: DeviceOptions, launch_shapes: Callable[[], LaunchShapes] = dict
) -> list[KernelReport]:
    return [report for _, report in _Build(llvm_ir, options, launch_shapes).cpu_kernels]


def explain_shaders(llvm_ir: str, options: DeviceOptions) -> dict[str, str]:
    """How each kernel runs on Vulkan and Metal, if either is a target."""
    return _Build(llvm_ir, options, dict).shaders.forms if set(options.targets) & set(SHADER_TARGETS) else {}
