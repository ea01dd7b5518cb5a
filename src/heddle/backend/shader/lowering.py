"""From a module of thread code to shaders. All that Vulkan and Metal have in common is done here, once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from heddle.backend.shader import metal, spirv
from heddle.backend.shader.abi import KernelFlags
from heddle.backend.shader.atomics import lock_wide_updates, lower_atomics
from heddle.backend.shader.barriers import narrow_barriers
from heddle.backend.shader.copies import expand_copies
from heddle.backend.shader.floats import lower_floats
from heddle.backend.shader.forms import choose_forms
from heddle.backend.shader.integers import expand_integer_ops, legalise_integers
from heddle.backend.shader.launch import lower_environment
from heddle.backend.shader.matrices import lower_matrix_ops
from heddle.backend.shader.named_barriers import lower_named_barriers
from heddle.backend.shader.pieces import Programs
from heddle.backend.shader.pointers import lower_pointers
from heddle.backend.shader.refusals import Refusal, find_refusals
from heddle.backend.shader.reports import lower_reports
from heddle.backend.shader.routines import Routines
from heddle.backend.shader.spills import allow_spilling
from heddle.backend.shader.variables import ModuleMemory, place_kernel_memory
from heddle.backend.shader.warps import lower_to_exchanges
from heddle.fatbin.shaders import ShaderImage, ShaderKernel
from heddle.ir.nodes import Function, Module, Variable
from heddle.ir.types import PTR
from heddle.passes.async_copies import finish_copies_at_once
from heddle.passes.broadcasts import protect_broadcasts
from heddle.passes.call_graph import callee_of
from heddle.passes.float_modes import flush_denormals
from heddle.passes.inline import inline_at
from heddle.passes.promote import promote
from heddle.passes.reducible import make_reducible
from heddle.passes.simplify import simplify
from heddle.passes.totality import make_total
from heddle.passes.waiting import mark_waits

_PRINTERS = {"metal": (metal.KNOWN, metal.print_kernel), "vulkan": (spirv.KNOWN, spirv.print_kernel)}


@dataclass
class Shaders:
    """A lowered module."""

    module: Module
    memory: ModuleMemory
    kernels: list[ShaderKernel]
    """Without their code."""
    forms: dict[str, str] = field(default_factory=dict)
    """For each kernel, in words, how its threads run."""

    def image(self, target: str) -> ShaderImage:
        known, print_kernel = _PRINTERS[target]
        programs = Programs(known)

        def printed(kernel: ShaderKernel) -> ShaderKernel:
            program = programs.of(self.module.functions[kernel.name])
            return replace(kernel, pieces=print_kernel(program, kernel.local_bytes))

        kernels = tuple(kernel if kernel.refusal else printed(kernel) for kernel in self.kernels)
        return ShaderImage(target, self.memory.segments(), self.memory.relocations(), self.memory.visible(), kernels)


def lower_module(module: Module, library: Callable[[str], Function | None], flushes: bool) -> Shaders:
    """`library` reads a function of the device library, and all that it calls, into the module."""
    routines, refusals = Routines(module, library), find_refusals(module)
    kernels = {kernel: ShaderKernel(kernel.name) for kernel in module.kernels}
    for kernel in [kernel for kernel in kernels if kernel not in refusals]:
        try:
            kernels[kernel] = replace(kernels[kernel], flags=_lower_thread_ops(kernel, routines, flushes))
        except Refusal as error:
            refusals[kernel] = error
    roots = [kernel for kernel in kernels if kernel not in refusals]

    # Each stage may bring in functions. The last changes their signatures, so it waits until all calls are built.
    for function in _reached(roots):
        _lower_arithmetic(function, routines)
        module.variables.update((v.name, v) for i in function.instructions() for v in i.args if isinstance(v, Variable))
    memory, places = ModuleMemory(module), {kernel: place_kernel_memory(kernel) for kernel in roots}
    for function in _reached(roots):
        lower_pointers(function, memory, places[function].offsets if function in places else {})
        simplify(function)
    forms = {}
    for kernel in roots:
        kernels[kernel], forms[kernel.name] = choose_forms(kernel, kernels[kernel], places[kernel], routines)
    for function in _reached(roots):
        narrow_barriers(function)
        lock_wide_updates(function, routines)
        allow_spilling(function, routines)
        (expand_integer_ops if "native" in function.attrs else legalise_integers)(function)
        simplify(function)

    for kernel, refusal in refusals.items():
        kernels[kernel], forms[kernel.name] = ShaderKernel(kernel.name, str(refusal)), f"cannot run: {refusal}"
    return Shaders(
        Module({function.name: function for function in _reached(roots)}), memory, list(kernels.values()), forms
    )


def _reached(roots: Sequence[Function]) -> Iterator[Function]:
    """Each function once. Its callees are looked for after it has been dealt with."""
    work, seen = list(roots), set(roots)
    for function in work:
        yield function
        for instr in function.instructions():
            if (callee := callee_of(instr)) and callee not in seen:
                seen.add(callee)
                work.append(callee)


def _inline_all_but_routines(function: Function) -> None:
    """What stays a call takes and gives single words, and touches no memory but the library's tables."""

    def may_stay(callee: Function) -> bool:
        types = [callee.result, *(param.type for param in callee.params)]
        is_plain = all(type is not PTR and not type.members and type.bits <= 64 for type in types)
        is_routine = "pure" in callee.attrs or "native" in callee.attrs
        return is_plain and is_routine and all(instr.op != "alloca" for instr in callee.instructions())

    while calls := [i for i in function.instructions() if (f := callee_of(i)) and f.blocks and not may_stay(f)]:
        inline_at(function, calls)
        promote(function)
        simplify(function)


def _lower_thread_ops(kernel: Function, routines: Routines, flushes: bool) -> KernelFlags:
    _inline_all_but_routines(kernel)
    if flushes:
        flush_denormals(kernel)
    finish_copies_at_once(kernel)
    protect_broadcasts(kernel)
    mark_waits(kernel)
    lower_named_barriers(kernel)
    reports = lower_reports(kernel)
    lower_matrix_ops(kernel, routines)
    lower_to_exchanges(kernel)
    lower_atomics(kernel)
    lower_environment(kernel)
    return KernelFlags.REPORTS if reports else KernelFlags(0)


def _lower_arithmetic(function: Function, routines: Routines) -> None:
    if "native" not in function.attrs:
        _inline_all_but_routines(function)
        expand_copies(function)
        promote(function)
        make_reducible(function)
        make_total(function)
        lower_floats(function, routines)
        simplify(function)
