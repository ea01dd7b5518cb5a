"""Turns a module of thread code into the functions that the CPU device runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from heddle.backend.cpu.abi import CpuKernel, KernelFlags, Version, VersionKind
from heddle.backend.cpu.bulk_copies import call_runtime_for_bulk_copies
from heddle.backend.cpu.debugging import declare_shared_variables
from heddle.backend.cpu.engines import WAITING_LOOP, Obstacle, find_obstacle
from heddle.backend.cpu.environment import check_symbols_are_defined, mark_failed_assertions, synchronises_grid
from heddle.backend.cpu.estimates import use_estimates
from heddle.backend.cpu.fiber import lower_to_thread_code
from heddle.backend.cpu.high_products import fence_high_products
from heddle.backend.cpu.masks import expand_masks
from heddle.backend.cpu.matrix.warpgroups import tile_bytes
from heddle.backend.cpu.report import KernelReport
from heddle.backend.cpu.shared_memory import SharedLayout, place_shared_memory
from heddle.backend.cpu.signalling_nans import pass_over_signalling_nans
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.variables import mark_per_device_variables
from heddle.backend.cpu.vector.geometry import choose_geometries
from heddle.backend.cpu.vector.kernel import build_version, find_endless_wait, find_split_warp, prepare_for_gangs
from heddle.errors import CompileError
from heddle.ir.cfg import clone_function
from heddle.ir.nodes import Function, Module, Symbol
from heddle.ir.ops import CLUSTER_OPS
from heddle.ir.types import F64
from heddle.launches import LaunchShapes
from heddle.passes.async_copies import finish_copies_at_once
from heddle.passes.broadcasts import protect_broadcasts
from heddle.passes.call_graph import CallGraph, remove_unused_symbols
from heddle.passes.float_modes import flush_denormals
from heddle.passes.waiting import find_polls, mark_waits


@dataclass(frozen=True)
class CpuOptions:
    target: CpuTarget
    engine: Literal["auto", "vector", "fiber"] = "auto"
    debug: bool = False
    flush_denormals: bool = False
    launch_shapes: LaunchShapes = field(default_factory=dict)
    check: bool = False
    trace: bool = False


def lower_module(module: Module, options: CpuOptions) -> list[tuple[CpuKernel, KernelReport]]:
    """Replaces each kernel by its versions. The module must have been inlined and made reducible."""
    check_symbols_are_defined(module)
    in_cluster = _find_cluster_code(module)
    prepare = _prepare_with_checks if options.check else _prepare
    layouts, waits_for_blocks = prepare(module, in_cluster, options)
    graph = CallGraph(module)
    for function in module.definitions:
        mark_failed_assertions(function)
    flushed_by_processor = _apply_flushing(module, graph) if options.flush_denormals else set()
    helpers = [function for function in module.definitions if not function.is_kernel]
    called_from_fibers: set[Function] = set()
    lowered = []
    for kernel in module.kernels:
        obstacle = find_obstacle(kernel, graph)
        versions, report = _build_versions(kernel, module, obstacle, options)
        callees = graph.reachable(kernel)
        called_from_fibers.update(callees if versions[-1].kind is VersionKind.FIBERS else ())
        flags = KernelFlags(0) if waits_for_blocks.isdisjoint([kernel, *callees]) else KernelFlags.MAY_WAIT
        flags |= KernelFlags.FLUSH_DENORMALS if kernel in flushed_by_processor else 0
        flags |= KernelFlags.USES_CLUSTER if kernel in in_cluster else 0
        flags |= KernelFlags.CHECKED if options.check else 0
        if versions[-1].kind is VersionKind.FIBERS:
            versions[-1].scratch_bytes = tile_bytes([kernel, *callees])
        stack = sum(i.attrs["size"] for f in [kernel, *callees] for i in f.instructions() if i.op == "alloca")
        cluster = kernel.attrs.get("cluster", (0, 0, 0))
        lowered.append((CpuKernel(kernel.name, versions, *layouts[kernel], flags, stack, cluster), report))
    for function in helpers:
        lower_to_thread_code(function, module, may_yield=function in called_from_fibers, debug=options.debug)
    roots: list[Symbol] = [variable for variable in module.variables.values() if "visible" in variable.flags]
    for kernel_code, _ in lowered:
        module.functions.update({version.entry.name: version.entry for version in kernel_code.versions})
        roots += [version.entry for version in kernel_code.versions]
    remove_unused_symbols(module, roots)
    for function in module.definitions:
        use_estimates(function, module, options.target)
        if options.target.is_x86:
            fence_high_products(function, module)
        else:
            pass_over_signalling_nans(function, module)
        if not options.target.mask_registers:
            expand_masks(function)
    return lowered


_Prepared = tuple[dict[Function, SharedLayout], set[Function]]
"""Each kernel's shared memory, and the functions that may wait for another block."""


def _prepare(module: Module, in_cluster: set[Function], options: CpuOptions) -> _Prepared:
    for function in module.definitions:
        finish_copies_at_once(function)
        call_runtime_for_bulk_copies(function, module)
        protect_broadcasts(function)
        if options.debug:
            declare_shared_variables(function)
    layouts = place_shared_memory(module, in_cluster)
    mark_per_device_variables(module)
    return layouts, _mark_waits(module, in_cluster)


def _prepare_with_checks(module: Module, in_cluster: set[Function], options: CpuOptions) -> _Prepared:
    """Waits are found first, since the checker's calls hide where an access goes."""
    from heddle.backend.cpu.checks.idle_loops import pause_in_idle_loops
    from heddle.backend.cpu.checks.instrument import instrument

    for function in module.definitions:
        pause_in_idle_loops(function)
    polls = {poll for function in module.definitions for poll in find_polls(function, function in in_cluster)}
    waits_for_blocks = _mark_waits(module, in_cluster)
    for function in module.definitions:
        call_runtime_for_bulk_copies(function, module)
    mark_per_device_variables(module)
    instrument(module, polls, options.trace)
    for function in module.definitions:
        finish_copies_at_once(function)
    return place_shared_memory(module, in_cluster), waits_for_blocks


def _mark_waits(module: Module, in_cluster: set[Function]) -> set[Function]:
    return {f for f in module.definitions if mark_waits(f, f in in_cluster) or synchronises_grid(f)}


def _find_cluster_code(module: Module) -> set[Function]:
    """The kernels whose blocks work with the rest of their cluster, and all that they call."""
    users = {f for f in module.definitions if any(instr.op in CLUSTER_OPS for instr in f.instructions())}
    if not users:
        return users
    graph = CallGraph(module)
    reached = ({kernel, *graph.reachable(kernel)} for kernel in module.kernels)
    return {function for functions in reached if functions & users for function in functions}


def _apply_flushing(module: Module, graph: CallGraph) -> set[Function]:
    """The processor's flush-to-zero mode is free, but also flushes doubles. Returns the kernels that can use it."""
    with_doubles = {f for f in module.definitions if any(instr.type is F64 for instr in f.instructions())}
    free = {kernel for kernel in module.kernels if kernel not in with_doubles}
    for function in module.definitions:
        if function not in free and "library" not in function.attrs:
            flush_denormals(function)
    return {
        kernel for kernel in free if all("library" in f.attrs or f not in with_doubles for f in graph.reachable(kernel))
    }


def _build_versions(
    kernel: Function, module: Module, obstacle: Obstacle | None, options: CpuOptions
) -> tuple[list[Version], KernelReport]:
    geometries = choose_geometries(kernel, options.launch_shapes.get(kernel.name, ()), options.engine == "auto")
    for geometry in geometries:
        if not obstacle and (spin := find_endless_wait(kernel, geometry)):
            obstacle = Obstacle(WAITING_LOOP, spin.location)
    if obstacle and options.engine == "vector":
        raise CompileError(
            f"the vector engine cannot run {obstacle.what}",
            obstacle.location or kernel.location,
            "unset HEDDLE_ENGINE, and this kernel will run on fibers",
        )

    def on_fibers(reason: str) -> tuple[list[Version], KernelReport]:
        return [_fiber_version(kernel, module, options.debug)], KernelReport(
            kernel.name, "fiber", reason, kernel.location
        )

    if obstacle:
        return on_fibers(f"it has {obstacle}")
    if options.debug or options.engine == "fiber":
        return on_fibers("-G asks for it" if options.debug else "HEDDLE_ENGINE asks for it")
    if options.engine == "auto" and "meets_in_a_tangle" in kernel.attrs:
        return on_fibers("it has a barrier or warp operation in a loop with several entries")
    source = clone_function(kernel)
    if options.engine == "auto" and (split := find_split_warp(source, geometries[0])):
        return on_fibers(f"it has {Obstacle('a warp operation that lanes in another arm may join', split.location)}")
    prepare_for_gangs(source, geometries[0].lanes)
    built = [build_version(source, module, geometry, options.target) for geometry in geometries]
    versions = [version for version, _ in built]
    reason = f"its warps can run in lockstep, as gangs of {' or '.join(geometry.name for geometry in geometries)}"
    if versions[-1].kind is VersionKind.WHOLE_WARPS:
        versions.append(_fiber_version(kernel, module))
        reason += "; a block that does not divide into these would run on fibers"
    return versions, KernelReport(kernel.name, "vector", reason, kernel.location, tuple(built[0][1]))


def _fiber_version(kernel: Function, module: Module, debug: bool = False) -> Version:
    entry = clone_function(kernel)
    entry.name += ".fiber"
    lower_to_thread_code(entry, module, may_yield=True, debug=debug)
    return Version(entry, VersionKind.FIBERS)
