"""Readies a kernel for runs, and holds what they need to know of its control flow."""

from __future__ import annotations

from collections.abc import Iterator

from heddle.ir.cfg import Dominators, Loop, Loops, reachable
from heddle.ir.nodes import Block, Function, Instr, Module, Value, is_op, is_special
from heddle.passes.bulk_memory import forward_parameters
from heddle.passes.call_graph import callee_of
from heddle.passes.float_modes import fuse_multiply_adds
from heddle.passes.inline import inline_calls
from heddle.passes.loop_form import put_in_loop_form
from heddle.passes.promote import promote
from heddle.passes.reducible import make_reducible
from heddle.passes.simplify import simplify
from heddle.passes.speculate import speculate_pure_arms
from heddle.recovery.index_forms import restore_index_forms


def tensor_core_kernels(module: Module) -> list[Function]:
    """They are left inlined and in loop form. Math functions stay calls, for each device has its own build of them."""
    for function in module.definitions:
        if "pure" in function.attrs and function.result.is_float and ".nvvm_" not in function.name:
            function.blocks = []
    inline_calls(module)
    kernels = [kernel for kernel in module.kernels if any(i.op in ("mma", "wgmma") for i in kernel.instructions())]
    for kernel in kernels:
        for instr in kernel.instructions():
            if (callee := callee_of(instr)) and "pure" in callee.attrs and not callee.blocks:
                instr.attrs["pure"] = True
        for run in (forward_parameters, promote, make_reducible, fuse_multiply_adds, simplify, speculate_pure_arms):
            run(kernel)
        restore_index_forms(kernel)
        put_in_loop_form(kernel)
    return kernels


class Graph:
    def __init__(self, kernel: Function, flushes: bool) -> None:
        self.kernel = kernel
        self.flushes = flushes
        """Whether its denormal floats count as 0."""
        dominators = Dominators(kernel.blocks[0])
        self.loops = Loops(dominators)
        self.rank = {
            block: [
                dominators.rank[each] for each in (*(loop.header for loop in self.loops.around(block)[::-1]), block)
            ]
            for block in dominators.order
        }
        """An order in which a loop is finished before anything after it starts."""
        busy = [block for block in dominators.order if _has_effect(block) or block in self.loops.innermost]
        self.endings = set(dominators.order) - reachable(busy, dominators.predecessors.__getitem__)
        """From these, a thread does nothing more."""
        multiplying = {instr.block for instr in kernel.instructions() if instr.op == "mma"}
        self.product_loops = [loop for loop in self.loops.all if loop.blocks & multiplying]
        outermost = next(iter(self.product_loops), None)
        self.rounds = (
            outermost if outermost and any(_strides_by_grid(outermost, phi) for phi in outermost.header.phis) else None
        )
        """The loop in which a persistent block takes tile after tile."""


def _has_effect(block: Block) -> bool:
    return block.terminator.op in ("trap", "unreachable") or any(instr.has_effect for instr in block.body)


def step_of(loop: Loop, phi: Instr) -> Instr | None:
    """The instruction that adds to it, if each iteration adds the same."""
    following = is_op(phi.incoming(loop.latches[0]), "add", "offset")
    if following and phi in following.args:
        amount = following.args[following.args[0] is phi]
        if all(each.is_pure or each.block not in loop.blocks for each in _sources(amount)):
            return following
    return None


def _strides_by_grid(loop: Loop, phi: Instr) -> bool:
    step = step_of(loop, phi)
    amounts = _sources(step.args[step.args[0] is phi]) if step else ()
    return any(is_special(each, "nctaid") for each in amounts)


def _sources(value: Value) -> Iterator[Instr]:
    """Back to the first instructions that are not pure."""
    work, seen = [value], set()
    while work:
        if isinstance(each := work.pop(), Instr) and each not in seen:
            seen.add(each)
            yield each
            work += each.args if each.is_pure else ()
