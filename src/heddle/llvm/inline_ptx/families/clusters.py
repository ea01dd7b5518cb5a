"""Clusters of blocks: their barrier, and one another's shared memory."""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.ops import CLUSTER_RANK_SHIFT
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.families.atomics import ir_operation
from heddle.llvm.inline_ptx.families.split_barriers import COMPLETION, complete_transactions
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.table import computes, performs
from heddle.llvm.inline_ptx.types import FLOATS, U32, WORDS, PtxType


def in_block(builder: Builder, pointer: Value, rank: Value) -> Value:
    """The same place in the shared memory of another block."""
    return builder.op("shared_pointer", builder.op("map_shared", builder.op("shared_offset", pointer), rank))


@performs("barrier cluster arrive release|relaxed? aligned?")
@performs("barrier cluster wait acquire? aligned?")
def _barrier(ptx: Instruction, _: str, action: str, *_order: str) -> None:
    ptx.operands(0)
    ptx.builder.op(f"cluster_{action}")


@computes("mapa shared::cluster u32|u64")
@computes("mapa shared::cluster? u64")
def _map_address(ptx: Instruction, space: str, type: PtxType) -> Value:
    builder, (_, address, rank) = ptx.builder, ptx.operands(3)
    mapped = in_block(builder, ptx.pointer(address, space), ptx.read(rank, U32))
    return builder.resize(builder.op("shared_offset", mapped), type.ir) if space else mapped


@computes("getctarank shared::cluster u32|u64")
@computes("getctarank shared::cluster? u64")
def _rank_of_address(ptx: Instruction, space: str, _: PtxType) -> Value:
    builder = ptx.builder
    offset = builder.op("shared_offset", ptx.pointer(ptx.operands(2)[1], space))
    # A shift would do, but only in a kernel with a cluster op do offsets hold their rank.
    return builder.op("lshr", builder.op("sub", offset, builder.op("map_shared", offset, 0)), CLUSTER_RANK_SHIFT)


@performs(f"st shared::cluster? v2|v4? b32|b64|{WORDS}|{FLOATS} async weak|cluster? {COMPLETION}")
def _store(ptx: Instruction, space: str, vector: str, type: PtxType, *_: str) -> None:
    builder, (address, data, barrier) = ptx.builder, ptx.operands(3)
    start, sources, size = ptx.address(address, space), ptx.vector(data, vector), type.bits // 8
    for index, source in enumerate(sources):
        builder.store(builder.offset(start, index, size), ptx.read(source, type))
    complete_transactions(builder, ptx.address(barrier, space), Const(I32, len(sources) * size))


_REDUCTION = f"async relaxed cluster {COMPLETION}"


@performs(f"red shared::cluster? inc|dec u32 {_REDUCTION}")
@performs(f"red shared::cluster? min|max u32|s32 {_REDUCTION}")
@performs(f"red shared::cluster? and|or|xor b32 {_REDUCTION}")
@performs(f"red shared::cluster? add u32|s32|u64 {_REDUCTION}")
def _reduce(ptx: Instruction, space: str, operation: str, type: PtxType, *_: str) -> None:
    builder, (address, data, barrier) = ptx.builder, ptx.operands(3)
    place, value = ptx.address(address, space), ptx.read(data, type)
    builder.op("atomic", place, value, operation=ir_operation(operation, type), order="relaxed", scope="device")
    complete_transactions(builder, ptx.address(barrier, space), Const(I32, type.bits // 8))
