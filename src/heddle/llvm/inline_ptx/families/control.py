"""Branches, barriers and warp-wide instructions. Most are NVVM's intrinsics under another spelling."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.nodes import TRUE, Const, Value
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Operand
from heddle.llvm.inline_ptx.table import computes, performs
from heddle.llvm.inline_ptx.types import PRED, U32, PtxType

_BARRIER_COUNT = 16


@performs("bra uni?")
def _branch(ptx: Instruction, _: str) -> None:
    ptx.site.leave("jump", targets=[ptx.label(ptx.operands(1)[0])])


@performs("exit")
def _exit(ptx: Instruction) -> None:
    ptx.operands(0)
    ptx.intrinsic("nvvm.exit")


@performs("trap|brkpt")
def _trap(ptx: Instruction) -> None:
    ptx.operands(0)
    ptx.intrinsic("trap")


@performs("nanosleep u32")
def _sleep(ptx: Instruction, type: PtxType) -> None:
    ptx.builder.op("sleep", ptx.read(ptx.operands(1)[0], type))


@computes("griddepcontrol launch_dependents|wait")
def _order_grids(ptx: Instruction, _: str) -> None:
    """A grid never starts before the one it depends on has finished."""
    ptx.operands(0)


@computes("setmaxnreg inc|dec sync aligned u32")
def _set_register_count(ptx: Instruction, *_: PtxType | str) -> None:
    count = ptx.constant(ptx.operands(1)[0])
    if count not in range(24, 257, 8):
        raise ptx.fault(f"a thread has a multiple of 8 registers from 24 to 256, not {count}")


@computes("pmevent mask?")
def _profiler_event(ptx: Instruction, _: str) -> None:
    ptx.constant(ptx.operands(1)[0])


def _barrier_and_threads(ptx: Instruction, operands: Sequence[Operand]) -> list[Value]:
    if isinstance(operands[0], int) and not 0 <= operands[0] < _BARRIER_COUNT:
        raise ptx.fault(f"barriers are numbered from 0 to {_BARRIER_COUNT - 1}")
    number, *threads = (ptx.read(operand, U32) for operand in operands)
    return [number, threads[0] if threads else Const(I32, 0)]


@performs("bar|barrier sync|arrive cta? aligned?")
def _barrier(ptx: Instruction, kind: str, *_: str) -> None:
    operands = ptx.operands(1 if kind == "sync" else 2, 2)
    ptx.intrinsic(f"nvvm.barrier.cta.{kind}.count", *_barrier_and_threads(ptx, operands))


@performs("bar|barrier popc u32 red cta? aligned?")
@performs("bar|barrier and|or pred red cta? aligned?")
def _reducing_barrier(ptx: Instruction, operation: str, *_: PtxType | str) -> Value:
    *barrier, vote = ptx.operands(3, 4)[1:]
    args = [*_barrier_and_threads(ptx, barrier), ptx.read(vote, PRED)]
    return ptx.intrinsic(f"nvvm.barrier.cta.red.{operation}.count", *args)[0]


@performs("bar warp sync")
def _synchronise_warp(ptx: Instruction, *_: str) -> None:
    ptx.builder.op("sync_warp", ptx.read(ptx.operands(1)[0], U32))


def _members_first(ptx: Instruction, sync: str, *types: PtxType) -> list[Value]:
    """PTX gives the member mask last. The old forms without `.sync` mean the threads that are here."""
    if not sync:
        return [ptx.builder.op("active_mask"), *ptx.sources(*types)]
    *sources, members = ptx.sources(*types, U32)
    return [members, *sources]


@performs("shfl sync? up|down|bfly|idx b32")
def _shuffle(ptx: Instruction, sync: str, mode: str, type: PtxType) -> None:
    ptx.write_pair(*ptx.intrinsic(f"nvvm.shfl.sync.{mode}.i32p", *_members_first(ptx, sync, type, U32, U32)))


@performs("vote sync? all|any|uni pred")
@performs("vote sync? ballot b32")
def _vote(ptx: Instruction, sync: str, kind: str, _: PtxType) -> Value:
    return ptx.intrinsic(f"nvvm.vote.{kind}.sync", *_members_first(ptx, sync, PRED))[0]


@performs("match sync any|all b32|b64")
def _match(ptx: Instruction, sync: str, kind: str, type: PtxType) -> None:
    results = ptx.intrinsic(f"nvvm.match.{kind}.sync.i{type.bits}", *_members_first(ptx, sync, type))
    if kind == "all":
        ptx.write_pair(*results)
    else:
        ptx.write(ptx.destination, results[0])


@performs("redux sync add|min|max u32|s32")
@performs("redux sync and|or|xor b32")
def _reduce(ptx: Instruction, sync: str, operation: str, type: PtxType) -> Value:
    operation = type.sign + operation if operation in ("min", "max") else operation
    return ptx.builder.op("warp_reduce", *_members_first(ptx, sync, type), operation=operation)


@performs("activemask b32")
def _active_mask(ptx: Instruction, _: PtxType) -> Value:
    ptx.operands(1)
    return ptx.builder.op("active_mask")


@performs("elect sync")
def _elect(ptx: Instruction, sync: str) -> None:
    builder = ptx.builder
    leader = builder.op("ctz", builder.op("ballot", *_members_first(ptx, sync), TRUE))
    ptx.write_pair(leader, builder.compare("eq", builder.special("laneid"), leader))
