"""Builds one version of a kernel for the vector engine."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from heddle.backend.cpu.abi import Version, VersionKind
from heddle.backend.cpu.environment import bind_parameters, lower_environment, takes_thread
from heddle.backend.cpu.report import SlowAccess
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.geometry import Geometry
from heddle.backend.cpu.vector.grid import GangLoop
from heddle.backend.cpu.vector.instructions import Instructions
from heddle.backend.cpu.vector.linearise import Lineariser
from heddle.backend.cpu.vector.meetings import find_meeting_across_arms, names_lanes
from heddle.backend.cpu.vector.prefetch import add_prefetches, prefetch_grid_strides
from heddle.backend.cpu.vector.private import lay_out_private_memory
from heddle.backend.cpu.vector.quotients import QuotientCopies
from heddle.backend.cpu.vector.resume import cut_at_barriers
from heddle.backend.cpu.vector.runs import take_blocks_in_runs
from heddle.backend.cpu.vector.serial_loops import outline_serial_loops
from heddle.backend.cpu.vector.waits import find_wait_for_own_gang, give_way_in_waits, holds_up_lanes
from heddle.ir.builder import Builder, rewrite
from heddle.ir.cfg import clone_function
from heddle.ir.nodes import Const, Function, Instr, Module, Value, is_op, is_special, signed
from heddle.ir.ops import BARRIERS
from heddle.ir.types import I32
from heddle.passes.addresses import split_addresses, split_inductions
from heddle.passes.call_graph import callee_of
from heddle.passes.early_exits import retire_early_exits
from heddle.passes.hoist import hoist_invariants
from heddle.passes.inline import inline_at
from heddle.passes.loop_form import lower_switches, put_in_loop_form
from heddle.passes.promote import promote
from heddle.passes.simplify import remove_dead_code, remove_unreachable_blocks, simplify
from heddle.passes.totality import make_total
from heddle.passes.uniformity import Uniformity


def prepare_for_gangs(kernel: Function, lanes: int) -> None:
    """What all of a kernel's versions share."""
    give_way_in_waits(kernel)
    lay_out_private_memory(kernel, lanes)
    lower_switches(kernel)
    take_blocks_in_runs(kernel)
    prefetch_grid_strides(kernel)
    split_inductions(kernel)
    split_addresses(kernel)
    simplify(kernel)
    add_prefetches(kernel)
    simplify(kernel)
    hoist_invariants(kernel)


def find_split_warp(kernel: Function, geometry: Geometry) -> Instr | None:
    """A warp op at which lanes from two arms of a branch may meet."""
    if sum(map(names_lanes, kernel.instructions())) < 2:
        return None
    source = clone_function(kernel)
    _assume_about_indices(source, geometry)
    return find_meeting_across_arms(_find_uniformity(source, geometry))


def find_endless_wait(kernel: Function, geometry: Geometry) -> Instr | None:
    """A loop in which some lanes of a gang may wait for others."""
    if not any(map(holds_up_lanes, kernel.instructions())):
        return None
    source = clone_function(kernel)
    lower_switches(source)
    _assume_about_indices(source, geometry)
    return find_wait_for_own_gang(source, _find_uniformity(source, geometry))


def build_version(
    kernel: Function, module: Module, geometry: Geometry, target: CpuTarget
) -> tuple[Version, list[SlowAccess]]:
    source = clone_function(kernel)
    has_barriers = any(instr.op in BARRIERS for instr in source.instructions())
    index_bits = _assume_about_indices(source, geometry)
    quotients = QuotientCopies(target)
    uniformity = _analyse(source, geometry, target, has_barriers, quotients)

    entry = Function(f"{kernel.name}.{geometry.name}", kernel.params)
    entry.location = kernel.location
    gangs = GangLoop(entry, geometry, has_barriers, _distinguishing_specials(kernel, geometry))
    gang = Gang(gangs.builder, geometry, target, uniformity)
    gangs.build(lambda mask: Lineariser(Instructions(gang, source, module, gangs)).emit(mask))
    remove_unreachable_blocks(entry)
    inline_at(entry, [i for i in entry.instructions() if (callee := callee_of(i)) and "outlined" in callee.attrs])
    remove_dead_code(entry, keep=gangs.landmarks)
    hoist_invariants(entry)
    if has_barriers:
        cut_at_barriers(entry, gangs)
        gangs.shorten_dispatch()
    gangs.finish()
    promote(entry)
    lower_environment(entry, module, gangs.block_record)
    bind_parameters(entry, gangs.block_record)
    make_total(entry)
    simplify(entry)

    fixed, per_gang = (0, gangs.frame_bytes) if has_barriers else (gangs.frame_bytes, 0)
    version = Version(entry, geometry.kind, geometry.columns, geometry.rows, index_bits, fixed, per_gang)
    return version, quotients.explain(gang.slow_accesses)


def _find_uniformity(source: Function, geometry: Geometry) -> Uniformity:
    put_in_loop_form(source)
    return Uniformity(source, geometry.lanes, geometry.index_shapes(), _global_indices(source))


def _analyse(
    source: Function, geometry: Geometry, target: CpuTarget, has_barriers: bool, quotients: QuotientCopies
) -> Uniformity:
    """Also makes the changes that depend on the analysis. Some loops are copied only once their stragglers are."""
    uniformity = _find_uniformity(source, geometry)
    outline = partial(outline_serial_loops, target=target)
    steps: list[Callable[[Function, Uniformity], bool]] = [quotients.make, outline, quotients.make]
    if has_barriers:
        steps.append(retire_early_exits)
    for step in steps:
        if step(source, uniformity):
            simplify(source)
            uniformity = _find_uniformity(source, geometry)
    return uniformity


def _distinguishing_specials(kernel: Function, geometry: Geometry) -> set[str]:
    """Threads that differ only in an index that is never read are twins, and in lockstep they act as one.

    That is a legal schedule, and the one that a GPU comes close to. Programs that launch a 1D kernel with 2D blocks
    depend on it. It does not hold once something counts the threads.
    """
    names = {instr.attrs["name"] for instr in kernel.instructions() if instr.op == "special"}
    counts_threads = geometry.kind is not VersionKind.TILED_GANGS or any(
        instr.op in ("atomic", "cas", "barrier_count") or (instr.op == "call" and takes_thread(instr.args[0]))
        for instr in kernel.instructions()
    )
    return names | {"tid.x", "tid.y", "tid.z"} if counts_threads else names


def _global_indices(kernel: Function) -> set[Value]:
    """The sums `blockIdx.x * blockDim.x + threadIdx.x`, which are unsigned, so that C++ lets them wrap."""

    def is_block_start(value: Value) -> bool:
        product = is_op(value, "mul")
        return bool(product and all(any(is_special(a, name) for a in product.args) for name in ("ctaid.x", "ntid.x")))

    return {
        instr
        for instr in kernel.instructions()
        if instr.op == "add"
        and any(is_special(arg, "tid.x") for arg in instr.args)
        and any(map(is_block_start, instr.args))
    }


def _assume_about_indices(kernel: Function, geometry: Geometry) -> int:
    """Uses what the runtime checks before it picks this version. Returns the version's `index_bits`."""
    indices = _global_indices(kernel)
    if geometry.kind is not VersionKind.WHOLE_WARPS:
        users = kernel.users()
        is_signed = any(u.op != "zext" or "nneg" in u.attrs for i in indices for u in users[i] if u.type.bits == 64)
        is_signed = is_signed or any(user.op == "offset" for index in indices for user in users[index])
        return 0 if not indices or geometry.kind is VersionKind.RANKED_GANGS else 31 if is_signed else 32

    def specialise(builder: Builder, instr: Instr) -> Value | None:
        if geometry.rows > 1 and is_special(instr, "ntid.x"):
            return Const(I32, geometry.columns)
        # The index is not negative, so `index / 32` is a shift, and is seen to be the same across the warp.
        if instr.op in ("sdiv", "srem") and instr.args[0] in indices:
            divisor = signed(instr.args[1]) or 0
            if divisor > 0 and divisor.bit_count() == 1:
                if instr.op == "srem":
                    return builder.op("and", instr.args[0], divisor - 1)
                return builder.op("lshr", instr.args[0], divisor.bit_length() - 1)
        return None

    rewrite(kernel, specialise)
    simplify(kernel)
    return 31 if indices else 0
