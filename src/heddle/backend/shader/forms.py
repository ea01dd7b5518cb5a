"""Chooses between lockstep and rounds for a kernel, or gives it both."""

from __future__ import annotations

from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature, KernelFlags
from heddle.backend.shader.divergence import Divergence
from heddle.backend.shader.launch import constant
from heddle.backend.shader.lockstep import lower_to_lockstep
from heddle.backend.shader.rounds import WARP_OPS, lower_to_rounds, slot_bytes
from heddle.backend.shader.routines import Routines, by_feature
from heddle.backend.shader.variables import KernelMemory
from heddle.backend.shader.warps import is_volatile_store
from heddle.fatbin.shaders import ShaderKernel
from heddle.ir.builder import Builder, at_start
from heddle.ir.cfg import clone_function
from heddle.ir.nodes import Function
from heddle.ir.ops import BARRIERS

_SHARED_ALIGNMENT = 16


def choose_forms(
    kernel: Function, facts: ShaderKernel, memory: KernelMemory, routines: Routines
) -> tuple[ShaderKernel, str]:
    """A kernel runs in lockstep if it can, and otherwise in rounds. One with warp ops needs subgroups for that."""
    instrs = list(kernel.instructions())
    has_warps = any(instr.op in WARP_OPS or is_volatile_store(instr) for instr in instrs)
    may_wait = has_warps or any(instr.op in (*BARRIERS, "spin") for instr in instrs)
    obstacle = Divergence(kernel).obstacle() if may_wait else None
    copy = {abi.LAUNCH["memory"] // 4} & {instr.attrs["index"] for instr in instrs if instr.op == "launch_word"}
    in_lockstep = 4 * any(instr.op == "barrier_count" for instr in instrs)
    in_rounds = slot_bytes(kernel) or 4
    with at_start(kernel) as builder:
        end = builder.op("add", constant(builder, "dynamic_bytes"), memory.dynamic_offset + _SHARED_ALIGNMENT - 1)
        area = builder.op("and", end, -_SHARED_ALIGNMENT)

    if obstacle:
        lower_to_rounds(kernel, area, routines)
        exchange, form = (in_rounds, in_rounds), f"runs in rounds, which is slow, since it has {obstacle}"
    elif has_warps:
        position = next(index for index, instr in enumerate(kernel.blocks[0].body) if instr is area)
        fast, general = (_form_of(kernel, name) for name in ("lockstep", "rounds"))
        lower_to_lockstep(fast, fast.blocks[0].body[position])
        lower_to_rounds(general, general.blocks[0].body[position], routines)
        kernel.blocks = []
        entry = Builder(kernel)
        by_feature(entry, Feature.WARPS, lambda: entry.call(fast), lambda: entry.call(general))
        entry.end("return")
        exchange, form = (in_rounds, in_lockstep), "runs in lockstep if subgroups are 32 wide, and otherwise in rounds"
    else:
        lower_to_lockstep(kernel, area)
        exchange, form = (in_lockstep, in_lockstep), "runs in lockstep"
    flags = facts.flags | (KernelFlags.PARAMETERS_IN_MEMORY if copy else 0)
    sizes = memory.static_shared_bytes, memory.dynamic_offset, memory.local_bytes
    return ShaderKernel(kernel.name, "", int(flags), *sizes, exchange), form


def _form_of(kernel: Function, name: str) -> Function:
    form = clone_function(kernel)
    form.name, form.attrs = f"{kernel.name}.{name}", {}
    return form
