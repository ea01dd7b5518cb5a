"""`cp.async`, from global to shared memory."""

from __future__ import annotations

from heddle.ir.nodes import Const
from heddle.ir.types import I32
from heddle.llvm.inline_ptx.families.memory import CACHE_POLICY
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import PRED, U32


@performs(f"cp async ca|cg shared|shared::cta global {CACHE_POLICY} L2::64B|L2::128B|L2::256B?")
def _copy(ptx: Instruction, _: str, cache: str, shared: str, source_space: str, policy: str, _prefetch: str) -> None:
    target, source, amount, *rest = ptx.operands(3 + bool(policy), 4 + bool(policy))
    size, sizes = ptx.constant(amount), (4, 8, 16) if cache == "ca" else (16,)
    if size not in sizes:
        raise ptx.fault(f"`.{cache}` copies {' or '.join(map(str, sizes))} bytes, not {size}")
    if len(rest) == bool(policy):
        present = ptx.read(size, U32)
    elif ptx.is_predicate(rest[0]):
        present = ptx.builder.op("select", ptx.read(rest[0], PRED), Const(I32, 0), size)
    else:
        present = ptx.read(rest[0], U32)
    ptx.builder.op("copy_async", ptx.address(target, shared), ptx.address(source, source_space), present, size=size)


@performs("cp async commit_group")
def _commit(ptx: Instruction, *_: str) -> None:
    ptx.operands(0)
    ptx.builder.op("commit_copies")


@performs("cp async wait_group")
def _wait(ptx: Instruction, *_: str) -> None:
    ptx.builder.op("wait_copies", pending=ptx.constant(ptx.operands(1)[0]))


@performs("cp async wait_all")
def _wait_for_all(ptx: Instruction, *_: str) -> None:
    _commit(ptx)
    ptx.builder.op("wait_copies", pending=0)
