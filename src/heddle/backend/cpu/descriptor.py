"""Builds the `HeddleModule` record through which the runtime finds a translation unit's device code."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from heddle.backend.cpu import abi
from heddle.backend.cpu.variables import is_per_device
from heddle.ir.nodes import Module, Symbol, Variable
from heddle.llvm.writer import ALIAS

Row = dict[str, int | Symbol]


def add_descriptor(
    module: Module, names: str, fat_binary: bytes, level: str | None, kernels: Sequence[abi.CpuKernel]
) -> None:
    """The record has each of `names`, which spaces part. `level` is None when the module holds no CPU code."""

    def add(variable: Variable) -> Variable:
        variable.name = variable.name or f".heddle.{len(module.variables)}"
        module.variables[variable.name] = variable
        return variable

    def constant(data: bytes, align: int = 1) -> Variable:
        variable = Variable("", "global", len(data) + 1, align, ["read_only"])
        variable.data = data
        return add(variable)

    def describe_kernel(kernel: abi.CpuKernel) -> Row:
        versions = add(abi.VERSION.table("", [vars(version) for version in kernel.versions]))
        named: Row = {"name": constant(kernel.name.encode()), "version_count": len(kernel.versions)}
        return vars(kernel) | named | {"versions": versions}

    def describe_variable(variable: Variable) -> Row:
        flags = abi.VariableFlags.PER_DEVICE if is_per_device(variable) else 0
        return {"name": constant(variable.name.encode()), "address": variable, "bytes": variable.size, "flags": flags}

    listed = [v for v in module.variables.values() if "visible" in v.flags or is_per_device(v)]
    variables = [describe_variable(variable) for variable in listed]
    pointers: list[Row] = [
        {"variable": variable, "offset": offset}
        for variable in filter(is_per_device, listed)
        for offset, target, _ in variable.pointers
        if is_per_device(target)
    ]
    row: Row = {
        "abi_version": abi.ABI_VERSION,
        "kernel_count": len(kernels),
        "variable_count": len(variables),
        "pointer_count": len(pointers),
        "fat_binary": constant(fat_binary, 16),
        "fat_binary_bytes": len(fat_binary),
        "cpu_level": constant(level.encode()) if level else 0,
        "kernels": add(abi.KERNEL.table("", [describe_kernel(kernel) for kernel in kernels])),
        "variables": add(abi.VARIABLE.table("", variables)),
        "pointers": add(abi.POINTER.table("", pointers)),
        "cluster_sizes": constant(b"".join(struct.pack("<3I", *kernel.cluster) for kernel in kernels), 4),
    }
    name, *aliases = names.split()
    add(abi.MODULE.table(name, [row])).flags |= {"exported", *(ALIAS + alias for alias in aliases)}
