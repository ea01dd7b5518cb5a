"""`mbarrier`, as atomics on its word of shared memory. A wait is then a polling loop like any other.

The word is opaque to programs. From the bottom, it holds the arrivals that each phase expects, those that this
phase still lacks, the phase's parity, and the transactions outstanding, which may go below zero.
"""

from __future__ import annotations

from typing import Any

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import I32, I64
from heddle.llvm.inline_ptx.families.memory import SHARED
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Operand
from heddle.llvm.inline_ptx.table import computes, performs
from heddle.llvm.inline_ptx.types import B64, U32, PtxType

_EXPECTED, _PENDING, _PARITY, _TRANSACTIONS = 0, 20, 40, 41
_COUNT_MASK = (1 << 20) - 1
_OUTSTANDING = _COUNT_MASK << _PENDING | -1 << _TRANSACTIONS
_SCOPE = "cta|cluster?"
COMPLETION = "mbarrier::complete_tx::bytes"


def _in_field(ptx: Instruction, operand: Operand, field: int) -> Value:
    return ptx.builder.op("shl", ptx.builder.resize(ptx.read(operand, U32), I64), field)


def _add(builder: Builder, word: Value, amount: Value) -> Value:
    return builder.op("atomic", word, amount, operation="add", order="acq_rel", scope="block")


def _change(builder: Builder, word: Value, amount: Value) -> Value:
    """Adds to the word, and ends the phase if nothing is then outstanding. Returns what the word held."""
    before = _add(builder, word, amount)
    after = builder.op("add", before, amount)
    with builder.when(builder.compare("eq", builder.op("and", after, _OUTSTANDING), 0)):
        refill = builder.op("shl", builder.op("and", after, _COUNT_MASK), _PENDING)
        flip = builder.op("sub", 1 << _PARITY, builder.op("shl", builder.op("and", after, 1 << _PARITY), 1))
        _add(builder, word, builder.op("add", refill, flip))
    return before


def complete_transactions(builder: Builder, word: Value, count: Value) -> None:
    _change(builder, word, builder.op("sub", 0, builder.op("shl", builder.resize(count, I64), _TRANSACTIONS)))


@performs(f"mbarrier init {SHARED}? b64")
def _initialise(ptx: Instruction, _: str, space: str, _type: PtxType) -> None:
    address, count = ptx.operands(2)
    state = ptx.builder.op("or", _in_field(ptx, count, _EXPECTED), _in_field(ptx, count, _PENDING))
    ptx.builder.store(ptx.address(address, space), state)


@performs(f"mbarrier inval {SHARED}? b64")
def _invalidate(ptx: Instruction, _: str, space: str, _type: PtxType) -> None:
    ptx.address(ptx.operands(1)[0], space)


@performs(f"mbarrier arrive|arrive_drop expect_tx|noComplete? {SHARED}? release|relaxed? {_SCOPE} b64")
def _arrive(ptx: Instruction, kind: str, variant: str, space: str, *_: PtxType | str) -> Value:
    builder, (_token, address, *rest) = ptx.builder, ptx.operands(2 + bool(variant), 3)
    word = ptx.address(address, space)
    count = rest[0] if rest and variant != "expect_tx" else 1
    amount = _in_field(ptx, rest[0], _TRANSACTIONS) if variant == "expect_tx" else Const(I64, 0)
    for field in (_PENDING, _EXPECTED) if kind == "arrive_drop" else (_PENDING,):
        amount = builder.op("sub", amount, _in_field(ptx, count, field))
    if variant == "noComplete":
        return _add(builder, word, amount)
    # The phase cannot end before this arrival. Read apart from the update, it is seen to be the same across a warp.
    token = builder.load(I64, word)
    _change(builder, word, amount)
    return token


@performs(f"mbarrier expect_tx|complete_tx {SHARED}? relaxed? {_SCOPE} b64")
def _count_transactions(ptx: Instruction, kind: str, space: str, *_: PtxType | str) -> None:
    builder, (address, count) = ptx.builder, ptx.operands(2)
    if kind == "expect_tx":
        _change(builder, ptx.address(address, space), _in_field(ptx, count, _TRANSACTIONS))
    else:
        complete_transactions(builder, ptx.address(address, space), ptx.read(count, U32))


@performs(f"mbarrier test_wait|try_wait parity? {SHARED}? acquire|relaxed? {_SCOPE} b64")
def _has_passed(ptx: Instruction, kind: str, parity: str, space: str, *_: PtxType | str) -> Value:
    """`try_wait` may give up at any time, and here does so at once."""
    builder, (_passed, address, phase, *_limit) = ptx.builder, ptx.operands(3, 3 + (kind == "try_wait"))
    awaited = _in_field(ptx, phase, _PARITY) if parity else ptx.read(phase, B64)
    patience: dict[str, Any] = {"patient": True} if kind == "try_wait" else {}
    state = builder.load(I64, ptx.address(address, space), order="acquire", scope="block", **patience)
    return builder.compare("ne", builder.op("and", builder.op("xor", state, awaited), 1 << _PARITY), 0)


@computes("mbarrier pending_count b64")
def _pending_count(ptx: Instruction, _: str, type: PtxType) -> Value:
    builder = ptx.builder
    return builder.resize(builder.op("and", builder.op("lshr", *ptx.sources(type), _PENDING), _COUNT_MASK), I32)


@performs(f"cp async mbarrier arrive noinc? {SHARED}? b64")
def _arrive_after_copies(
    ptx: Instruction, _async: str, _on: str, _arrive: str, noinc: str, space: str, _: PtxType
) -> None:
    """Without `.noinc`, the phase expects one more arrival until the copies are done, and so only has to wait."""
    builder, word = ptx.builder, ptx.address(ptx.operands(1)[0], space)
    builder.op("commit_copies")
    builder.op("wait_copies", pending=0)
    if noinc:
        _change(builder, word, Const(I64, -1 << _PENDING))
