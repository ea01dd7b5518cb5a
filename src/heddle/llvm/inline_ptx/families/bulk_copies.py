"""`cp.async.bulk` and `cp.reduce.async.bulk`, of bytes and of tensors (TMA)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from heddle.ir.nodes import Value
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.families.clusters import in_block
from heddle.llvm.inline_ptx.families.matrices import spelling
from heddle.llvm.inline_ptx.families.memory import CACHE_POLICY, without_policy
from heddle.llvm.inline_ptx.families.split_barriers import COMPLETION, complete_transactions
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Address, Operand
from heddle.llvm.inline_ptx.table import computes, performs
from heddle.llvm.inline_ptx.types import S32, TYPES, U32, WORDS, PtxType

_RANK = "1d|2d|3d|4d|5d"
_INWARD = f"multicast::cluster? {CACHE_POLICY} async bulk shared::cluster|shared::cta global {COMPLETION}"
_OUTWARD = "async bulk global shared::cta bulk_group"
_ACROSS = f"async bulk shared::cluster shared::cta {COMPLETION}"


def _tensor(ptx: Instruction, operand: Operand, rank: str) -> tuple[Value, list[Value]]:
    """The map and the coordinates in `[map, {x, y}]`."""
    if not isinstance(operand, Address) or len(operand.coordinates) != 1:
        raise ptx.fault("expected a tensor map and coordinates, such as `[%1, {%2, %3}]`")
    coordinates = [ptx.read(item, S32) for item in ptx.vector(operand.coordinates[0], f"v{rank[0]}")]
    return ptx.address(replace(operand, coordinates=()), ""), coordinates


def _deliver(ptx: Instruction, target: Operand, ending: Sequence[Operand], copy: Callable[[Value], Value]) -> None:
    """`copy` fills a place and gives its size. `ending` is the barrier, and the mask of blocks if it is a multicast."""
    builder, place, barrier = ptx.builder, ptx.address(target, "shared"), ptx.address(ending[0], "shared")
    if len(ending) == 1:
        return complete_transactions(builder, barrier, copy(place))

    def to_lowest(blocks: Value) -> tuple[Value, Sequence[Value]]:
        rank, rest = builder.op("ctz", blocks), builder.op("and", blocks, builder.op("sub", blocks, 1))
        complete_transactions(builder, in_block(builder, barrier, rank), copy(in_block(builder, place, rank)))
        return builder.compare("ne", rest, 0), [rest]

    mask = builder.resize(ptx.read(ending[1], TYPES["b16"]), I32)
    with builder.when(builder.compare("ne", mask, 0)):
        builder.loop([mask], to_lowest)


def _copy(ptx: Instruction, target: Value, source: Value, size: Operand, operation: str, element: str = "u8") -> Value:
    count = ptx.read(size, U32)
    ptx.builder.op("copy_bulk", target, source, count, operation=operation, element=element)
    return count


@performs(f"cp {_INWARD}")
def _load(ptx: Instruction, multicast: str, policy: str, *_: str) -> None:
    target, source, size, *ending = without_policy(ptx, 4 + bool(multicast), policy)
    _deliver(ptx, target, ending, lambda place: _copy(ptx, place, ptx.address(source, "global"), size, "load"))


@performs(f"cp {CACHE_POLICY} {_OUTWARD}")
def _store(ptx: Instruction, policy: str, *_: str) -> None:
    _reduce(ptx, policy, "store", TYPES["u8"])


@performs(f"cp {CACHE_POLICY} and|or|xor b32|b64 reduce {_OUTWARD}")
@performs(f"cp {CACHE_POLICY} inc|dec u32 reduce {_OUTWARD}")
@performs(f"cp {CACHE_POLICY} min|max {WORDS}|f16|bf16 reduce {_OUTWARD}")
@performs(f"cp {CACHE_POLICY} add u32|s32|u64|f32|f64 reduce {_OUTWARD}")
@performs(f"cp {CACHE_POLICY} add f16|bf16 noftz reduce {_OUTWARD}")
def _reduce(ptx: Instruction, policy: str, operation: str, type: PtxType, *_: str) -> None:
    target, source, size = without_policy(ptx, 3, policy)
    _copy(ptx, ptx.address(target, "global"), ptx.address(source, "shared"), size, operation, spelling(type))


@performs(f"cp {_ACROSS}")
def _send(ptx: Instruction, *_: str) -> None:
    _reduce_across(ptx, "store", TYPES["u8"])


@performs(f"cp and|or|xor b32 reduce {_ACROSS}")
@performs(f"cp inc|dec u32 reduce {_ACROSS}")
@performs(f"cp min|max u32|s32 reduce {_ACROSS}")
@performs(f"cp add u32|s32|u64 reduce {_ACROSS}")
def _reduce_across(ptx: Instruction, operation: str, type: PtxType, *_: str) -> None:
    target, source, size, barrier = ptx.operands(4)
    start = ptx.address(source, "shared")
    _deliver(ptx, target, [barrier], lambda place: _copy(ptx, place, start, size, operation, spelling(type)))


@performs(f"cp {_RANK} {_INWARD} tensor tile?")
def _load_tensor(ptx: Instruction, rank: str, multicast: str, policy: str, *_: str) -> None:
    target, tensor, *ending = without_policy(ptx, 3 + bool(multicast), policy)
    map, corner = _tensor(ptx, tensor, rank)
    _deliver(ptx, target, ending, lambda box: ptx.builder.op("copy_tensor", map, box, *corner, operation="load"))


@performs(f"cp {_RANK} {CACHE_POLICY} {_OUTWARD} tensor tile?")
def _store_tensor(ptx: Instruction, rank: str, policy: str, *_: str) -> None:
    _reduce_tensor(ptx, rank, policy, "store")


@performs(f"cp {_RANK} {CACHE_POLICY} add|min|max|inc|dec|and|or|xor reduce {_OUTWARD} tensor tile?")
def _reduce_tensor(ptx: Instruction, rank: str, policy: str, operation: str, *_: str) -> None:
    tensor, source = without_policy(ptx, 2, policy)
    map, corner = _tensor(ptx, tensor, rank)
    ptx.builder.op("copy_tensor", map, ptx.address(source, "shared"), *corner, operation=operation)


@computes(f"cp {CACHE_POLICY} async bulk prefetch L2 global")
def _prefetch(ptx: Instruction, policy: str, *_: str) -> None:
    ptx.address(without_policy(ptx, 2, policy)[0], "global")


@computes(f"cp {_RANK} {CACHE_POLICY} async bulk prefetch tensor L2 global tile?")
def _prefetch_tensor(ptx: Instruction, rank: str, policy: str, *_: str) -> None:
    _tensor(ptx, without_policy(ptx, 1, policy)[0], rank)


@performs("cp async bulk commit_group")
def _commit(ptx: Instruction, *_: str) -> None:
    ptx.operands(0)
    ptx.builder.op("commit_copies", bulk=True)


@performs("cp async bulk wait_group read?")
def _wait(ptx: Instruction, *_: str) -> None:
    ptx.builder.op("wait_copies", pending=ptx.constant(ptx.operands(1)[0]), bulk=True)
