"""The launch plans. They read nothing from the device, so the host never waits."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from heddle.compiler.options import DeviceOptions
from heddle.fatbin.plans import Op, Operand, PlanBuilder, Term
from heddle.language.scalars import F32, I32, I64, Scalar
from heddle.library.attention import parts, portable, tensor_cores, writes
from heddle.library.attention.parts import Batch, Pages, Results, Sizes, Tokens, pieces
from heddle.library.operation import LARGEST_EXTENT, Operation, number, pointer, register_sums

MOST_SPLITS, _FEWEST_KEYS_IN_SPLIT = 128, 128
_HELPER_THREADS = 128
_CPU_STATE_BYTES = 32 << 10


class Kind(NamedTuple):
    """What the kernels are compiled for."""

    element: Scalar
    sizes: Sizes
    key_heads: int
    is_prefill: bool
    uses_tensor_cores: bool


class _Shape(NamedTuple):
    kernel: Any
    settings: object
    rows: int
    """Of a tile."""
    items: int
    """Blocks for each tile and split."""
    threads: int
    busy: int
    """So many blocks keep a multiprocessor busy to the end."""
    shared_bytes: int = 0


def attention_operation(kind: Kind, options: DeviceOptions) -> Operation:
    operation, sizes = Operation("paged_attention"), kind.sizes
    plan, heads = operation.plan, kind.key_heads * sizes.group
    record, sequences, tokens, blocks, width, wanted_splits = (plan.argument() for _ in range(6))
    query, out = _tokens(plan, kind.element), _tokens(plan, kind.element)
    keys, values = _pages(plan, kind.element), _pages(plan, kind.element)
    tables, table_stride, lengths = (plan.argument() for _ in range(3))
    starts = pointer(plan.argument(), I32) if kind.is_prefill else None
    scale = number(plan.argument(), F32)

    def launch(when: Term, kernel: Any, shape: tuple[Operand, int, int], *arguments: object) -> None:
        operation.launch(when, [options], kernel, shape, (sizes, *arguments), record)

    def batch(lengths: Term) -> Batch:
        places = pointer(tables, I32), number(table_stride, I64), pointer(lengths, I32)
        return Batch(*places, starts, number(sequences, I32), kind.key_heads)

    shape = _tensor_core_shape(kind) if kind.uses_tensor_cores else _portable_shape(kind, options)
    tiles = (
        tokens * sizes.group // shape.rows + sequences if kind.is_prefill else tokens * pieces(sizes.group, shape.rows)
    )
    enough = (plan.step(Op.MULTIPROCESSORS) * shape.busy).pieces((tiles * shape.items).at_least(1))
    most = (width * sizes.block // _FEWEST_KEYS_IN_SPLIT).at_most(MOST_SPLITS)
    splits = (wanted_splits > 0).choose(wanted_splits, enough.at_most(most).at_least(1))
    grid, any_work = tiles * shape.items * splits, sequences > 0
    plan.require((grid < 2**31) & (tokens * heads < LARGEST_EXTENT), "there are too many queries")

    accepted, is_split = plan.scratch(any_work, sequences * 4), (tokens > 0) & (splits > 1)
    partial = plan.scratch(is_split, tokens * heads * splits * (4 * (sizes.head + 2)))
    results = Results(out, pointer(partial, F32), heads, number(splits, I32))
    limits = (number(limit, I32) for limit in (width, blocks, tokens))
    checking = sequences, _HELPER_THREADS, 0
    launch(any_work, parts.check_sequences, checking, batch(lengths), *limits, pointer(accepted, I32))
    arguments = shape.settings, batch(accepted), query, keys, values, scale, results
    launch(any_work, shape.kernel, (grid, shape.threads, shape.shared_bytes), *arguments)
    launch(is_split, parts.merge_splits, (tokens * heads, _HELPER_THREADS, 0), results)
    return operation


def write_operation(element: Scalar, sizes: Sizes, slot_type: Scalar, options: DeviceOptions) -> Operation:
    operation = Operation("write_kv")
    plan = operation.plan
    record, tokens, heads, blocks, slots = (plan.argument() for _ in range(5))
    arrays = _tokens(plan, element), _tokens(plan, element), _pages(plan, element), _pages(plan, element)
    arguments = sizes, number(heads, I32), number(blocks, I32), pointer(slots, slot_type), *arrays
    operation.launch(tokens > 0, [options], writes.write_slots, (tokens, _HELPER_THREADS, 0), arguments, record)
    return operation


def _tokens(plan: PlanBuilder, element: Scalar) -> Tokens:
    return Tokens(pointer(plan.argument(), element), *(number(plan.argument(), I64) for _ in range(2)))


def _pages(plan: PlanBuilder, element: Scalar) -> Pages:
    return Pages(pointer(plan.argument(), element), *(number(plan.argument(), I64) for _ in range(3)))


def _tensor_core_shape(kind: Kind) -> _Shape:
    sizes, name = kind.sizes, kind.element.name
    warps, keys, stages = (4, 64 if sizes.head <= 128 else 32, 2) if kind.is_prefill else (1, 16, 3)
    tiling = tensor_cores.Tiling(
        warps, keys, stages, f"m16n8k16.row.col.f32.{name}.{name}.f32", math.gcd(sizes.block, keys)
    )
    shared_bytes = tensor_cores.shared_elements(sizes, tiling) * kind.element.size
    rows, busy = warps * tensor_cores.WARP_ROWS, 2 if kind.is_prefill else 24
    return _Shape(tensor_cores.attend, tiling, rows, kind.key_heads, 32 * warps, busy, shared_bytes)


def _portable_shape(kind: Kind, options: DeviceOptions) -> _Shape:
    sizes, is_cpu = kind.sizes, "cpu" in options.targets
    registers = register_sums(options)
    if kind.is_prefill:
        return _Shape(portable.prefill, registers, portable.PREFILL_ROWS, kind.key_heads, portable.PREFILL_ROWS, 4)
    width = pieces(sizes.group, pieces(sizes.group, min(registers, 4)))
    count = kind.key_heads * pieces(sizes.group, width)
    most = max(_CPU_STATE_BYTES // (4 * width * sizes.head), 1) if is_cpu else 1
    bundles = max(n for n in range(1, most + 1) if count % n == 0)
    bundling = portable.Bundling(width, bundles, registers // width)
    return _Shape(portable.decode, bundling, sizes.group, count // bundles, portable.LANES, 8 if is_cpu else 32)
