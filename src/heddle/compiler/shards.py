"""Compiles a large module's kernels for the CPU in several processes.

Each shard has some of the kernels, and its own copy of what they call, and gives assembly. The module keeps only
its variables, so there is one of each, and takes all the assembly into its own object. No linker is needed, and
no symbol becomes visible. How a module is split depends on its code alone, so any machine gives the same object.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from heddle.backend.cpu import codegen
from heddle.backend.cpu.abi import CpuKernel
from heddle.backend.cpu.lowering import CpuOptions, lower_module
from heddle.backend.cpu.variables import mark_per_device_variables
from heddle.compiler.side_process import side_by_side
from heddle.ir.nodes import Function, Module, Symbol
from heddle.llvm.writer import ELSEWHERE
from heddle.passes.call_graph import CallGraph, remove_unused_symbols

_INSTRUCTIONS_PER_SHARD = 600
_INSTRUCTIONS_ROUND_A_KERNEL = 40
_MOST_SHARDS = 32
_PRIVATE_LABEL = re.compile(r'(?<![\w.$"])\.L(?=\w)')


class _Compiled(NamedTuple):
    kernels: list[CpuKernel]
    """Their entries are declarations."""
    variables: list[str]
    assembly: str


def split(module: Module) -> list[list[Function]]:
    """Shards of like size. There is one if it would not pay, or if copies of a function could be told apart."""
    sizes = {kernel: _INSTRUCTIONS_ROUND_A_KERNEL + sum(1 for _ in kernel.instructions()) for kernel in module.kernels}
    count = min(sum(sizes.values()) // _INSTRUCTIONS_PER_SHARD, len(sizes), _MOST_SHARDS)
    if count < 2 or CallGraph(module).address_taken:
        return [module.kernels]
    shards: list[list[Function]] = [[] for _ in range(count)]
    for kernel in sorted(sizes, key=lambda kernel: -sizes[kernel]):
        min(shards, key=lambda shard: sum(map(sizes.__getitem__, shard))).append(kernel)
    return shards


def compile_shards(
    module: Module, shards: Sequence[Sequence[Function]], options: CpuOptions
) -> tuple[list[CpuKernel], str]:
    """The kernels and their assembly, which takes the place of the module's functions."""
    results = side_by_side([partial(_compile, module, shard, n, options) for n, shard in enumerate(shards)])
    by_name = {kernel.name: kernel for result in results for kernel in result.kernels}
    kernels = [by_name[kernel.name] for kernel in module.kernels]
    mark_per_device_variables(module)
    used = {name for result in results for name in result.variables}
    roots: list[Symbol] = [each for each in module.variables.values() if each.name in used or "visible" in each.flags]
    remove_unused_symbols(module, roots)
    module.functions = {version.entry.name: version.entry for kernel in kernels for version in kernel.versions}
    return kernels, "".join(result.assembly for result in results)


def _compile(module: Module, shard: Sequence[Function], number: int, options: CpuOptions) -> _Compiled:
    remove_unused_symbols(module, list(shard))
    kernels = [kernel for kernel, _ in lower_module(module, options)]
    entries = {version.entry for kernel in kernels for version in kernel.versions}
    for function in set(module.definitions) - entries:
        function.name += f".shard{number}"
    for variable in module.variables.values():
        variable.flags.add(ELSEWHERE)
    assembly = codegen.load(codegen.to_llvm(module, options.target, False), options.target, False).assembly()
    for kernel in kernels:
        kernel.versions = [replace(version, entry=Function(version.entry.name)) for version in kernel.versions]
    return _Compiled(kernels, list(module.variables), _PRIVATE_LABEL.sub(f".Lshard{number}.", assembly))
