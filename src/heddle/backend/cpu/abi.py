"""The layouts and entry points of `native/runtime/abi.h`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag

from heddle.ir.nodes import Function, Module, Symbol, Variable
from heddle.ir.types import I32, I64, PTR, VOID, Type
from heddle.llvm.syntax import round_up

ABI_VERSION = 4
BUFFER_SLACK = 4096


class VersionKind(IntEnum):
    FIBERS = 0
    TILED_GANGS = 1
    WHOLE_WARPS = 2
    RANKED_GANGS = 3


class KernelFlags(IntFlag):
    FLUSH_DENORMALS = 1
    MAY_WAIT = 2
    USES_CLUSTER = 4
    CHECKED = 8


class VariableFlags(IntFlag):
    READ_ONLY = 1
    PER_DEVICE = 2


class ProductFlags(IntFlag):
    ACCUMULATE = 1
    A_IN_REGISTERS = 2
    TRANSPOSE_A = 4
    TRANSPOSE_B = 8
    NEGATE = 16
    SATURATE = 32


ELEMENTS = tuple("u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32_ftz tf32 tf32_ftz s8 e4m3 e5m2".split())
BULK_OPERATIONS = ("load", "store", "add", "min", "max", "inc", "dec", "and", "or", "xor")
TRAPS = ("instruction", "assert", "split_warp")
REDUCTIONS = ("add", "smin", "smax", "umin", "umax", "and", "or", "xor")


class Record:
    """A C struct, given as `type field field ...` runs."""

    def __init__(self, name: str, *runs: tuple[Type, str]) -> None:
        self.name = name
        self.fields: dict[str, tuple[int, Type]] = {}
        end = 0
        for type, names in runs:
            for field in names.split():
                self.fields[field] = (round_up(end, type.size), type)
                end = self.fields[field][0] + type.size
        self.size = round_up(end, 8)

    def table(self, name: str, rows: Sequence[dict[str, int | Symbol]]) -> Variable:
        """A constant array of these structs. Fields that a row leaves out are zero."""
        variable = Variable(name, "global", self.size * len(rows), 8, ["read_only"])
        data = bytearray(variable.size)
        for index, row in enumerate(rows):
            for field, (offset, type) in self.fields.items():
                at, value = index * self.size + offset, row.get(field, 0)
                if isinstance(value, Symbol):
                    variable.pointers.append((at, value, 0))
                else:
                    data[at : at + type.size] = value.to_bytes(type.size, "little")
        variable.data = bytes(data)
        return variable


BLOCK = Record(
    "HeddleBlock",
    (I32, "index[0] index[1] index[2] size[0] size[1] size[2] grid[0] grid[1] grid[2]"),
    (I32, "dynamic_shared_bytes dynamic_shared_offset worker worker_count shared_bytes"),
    (PTR, "shared scratch local_begin local_end"),
    (I64, "variable_displacement"),
    (I32, "cluster[0] cluster[1] cluster[2] is_explicit_cluster shared_address"),
    (I64, "cached_bytes"),
)
THREAD = Record("HeddleThread", (I32, "index[0] index[1] index[2] rank"), (PTR, "block"))
VERSION = Record(
    "HeddleCpuVersion",
    (I32, "kind columns rows index_bits"),
    (I64, "scratch_bytes scratch_bytes_per_gang"),
    (PTR, "entry"),
)
KERNEL = Record(
    "HeddleCpuKernel",
    (PTR, "name"),
    (I32, "static_shared_bytes dynamic_shared_offset flags version_count"),
    (I64, "stack_bytes"),
    (PTR, "versions"),
)
VARIABLE = Record("HeddleCpuVariable", (PTR, "name address"), (I64, "bytes flags"))
POINTER = Record("HeddleCpuPointer", (PTR, "variable"), (I64, "offset"))
MODULE = Record(
    "HeddleModule",
    (I32, "abi_version kernel_count variable_count pointer_count"),
    (PTR, "fat_binary"),
    (I64, "fat_binary_bytes"),
    (PTR, "cpu_level kernels variables pointers cluster_sizes"),
)

_ENTRY_POINTS: dict[str, tuple[list[Type], Type]] = {
    "cpu_vprintf": ([PTR, PTR, PTR], I32),
    "cpu_assert_failed": ([PTR, PTR, PTR, I32, PTR], VOID),
    "cpu_malloc": ([PTR, I64], PTR),
    "cpu_free": ([PTR, PTR], VOID),
    "cpu_nanoseconds": ([], I64),
    "cpu_exit_thread": ([PTR], VOID),
    "cpu_trap": ([I32], VOID),
    "cpu_spin": ([PTR], VOID),
    "cpu_end_wait": ([PTR], VOID),
    "cpu_grid_is_cooperative": ([PTR], I32),
    "cpu_grid_arrive": ([PTR], I32),
    "cpu_grid_wait": ([PTR], VOID),
    "cpu_copy_bulk": ([PTR, PTR, PTR, I32, I32, I32], VOID),
    "cpu_copy_tensor": ([PTR, PTR, PTR, *[I32] * 7], I32),
    "fiber_yield": ([PTR], VOID),
    "fiber_barrier": ([PTR, I32, I32, I32], I32),
    "fiber_barrier_arrive": ([PTR, I32, I32], VOID),
    "fiber_active_mask": ([PTR, I32], I32),
    "fiber_shuffle": ([PTR, I32, I32, I32], I32),
    "fiber_ballot": ([PTR, I32, I32], I32),
    "fiber_match": ([PTR, I32, I64], I32),
    "fiber_reduce": ([PTR, I32, I32, I32], I32),
    "fiber_cluster_arrive": ([PTR], VOID),
    "fiber_cluster_wait": ([PTR], VOID),
    "fiber_warpgroup_mma": ([PTR, PTR, I64, I64, *[I32] * 5], VOID),
}


def entry_point(module: Module, name: str) -> Function:
    return module.declare(f"__heddle_{name}", *_ENTRY_POINTS[name], runtime=True)


@dataclass
class Version:
    """One way to run a kernel."""

    entry: Function
    kind: VersionKind
    columns: int = 1
    rows: int = 1
    index_bits: int = 0
    scratch_bytes: int = 0
    scratch_bytes_per_gang: int = 0


@dataclass
class CpuKernel:
    name: str
    versions: list[Version]
    static_shared_bytes: int
    dynamic_shared_offset: int
    flags: KernelFlags
    stack_bytes: int
    cluster: tuple[int, int, int] = (0, 0, 0)
