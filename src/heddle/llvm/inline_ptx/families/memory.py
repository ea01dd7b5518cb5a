"""Loads, stores, fences, and addresses in the state spaces. Caches are not modelled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from heddle.ir.nodes import Const, Value
from heddle.ir.types import I1, I64, integer
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import SINK, Operand
from heddle.llvm.inline_ptx.table import computes, performs
from heddle.llvm.inline_ptx.types import B64, BITS, FLOATS, INTEGERS, PtxType, join, split

# A block's own shared offsets are valid in its cluster's window too.
SHARED = "shared|shared::cta|shared::cluster"
SCOPES = {"cta": "block", "cluster": "device", "gpu": "device", "sys": "system"}
SCOPE = "|".join(SCOPES)
CACHE_POLICY = "L2::cache_hint?"

_SPACES = f"global|local|const|{SHARED}"
_RESTRICTED = "sync_restrict::shared::cta|sync_restrict::shared::cluster"
_DATA = f"v2|v4|v8? b8|u8|s8|b128|{BITS}|{INTEGERS}|{FLOATS}"
_PRIORITIES = ("evict_normal", "evict_unchanged", "evict_first", "evict_last")
_L1_PRIORITY = "|".join(f"L1::{name}" for name in (*_PRIORITIES, "no_allocate"))
_L2_PRIORITY = "|".join(f"L2::{name}" for name in _PRIORITIES)
_HINTS = f"{CACHE_POLICY} {_L1_PRIORITY}? {_L2_PRIORITY}? mmio?"


def without_policy(ptx: Instruction, count: int, policy: str) -> Sequence[Operand]:
    """The operands, less the cache policy that `.L2::cache_hint` adds."""
    operands = ptx.operands(count, count + bool(policy))
    for operand in operands[count:]:
        ptx.read(operand, B64)
    return operands[:count]


def _ordering(order: str, scope: str) -> dict[str, Any]:
    if order in ("", "weak"):
        return {}
    return {"volatile": True} if order == "volatile" else {"order": order, "scope": SCOPES[scope or "sys"]}


def _indivisible(order: str, scope: str, count: int, type: PtxType) -> dict[str, Any] | None:
    """The attributes with which a vector moves as one integer, if other threads may be watching it.

    PTX promises that only of each element. But a card moves up to 16 bytes at once, and CUB's scans rely on it.
    """
    if order in ("", "weak") or not (count > 1 or type.bits > 64) or count * type.bits > 128:
        return None
    return _ordering("relaxed" if order == "volatile" and count * type.bits > 64 else order, scope)


def _places(ptx: Instruction, start: Value, count: int, type: PtxType) -> list[tuple[Value, int]]:
    """The address and alignment of each machine word of an access. PTX aligns a vector as a whole."""
    size = count * type.bits // 8
    return [(ptx.builder.offset(start, at), at & -at or size) for at in range(0, size, min(type.bits // 8, 8))]


@performs(
    f"ld weak|volatile|relaxed|acquire? {SCOPE}? {_SPACES}? {_DATA} ca|cg|cs|lu|cv? {_HINTS} "
    "nc? L2::64B|L2::128B|L2::256B?"
)
def _load(
    ptx: Instruction,
    order: str,
    scope: str,
    space: str,
    vector: str,
    type: PtxType,
    cache: str = "",
    policy: str = "",
    *_hints: str,
) -> None:
    builder, (destination, address) = ptx.builder, without_policy(ptx, 2, policy)
    targets = ptx.vector(destination, vector)
    if whole := _indivisible(order, scope, len(targets), type):
        bits = integer(len(targets) * type.bits)
        loaded = builder.load(bits, ptx.address(address, space), bits.size, **whole)
        for target, part in zip(targets, split(builder, loaded, type.ir), strict=True):
            ptx.write(target, part, type)
        return
    # Programs poll with the loads that pass by the L1 cache, so those must not be hoisted out of a loop.
    attrs = _ordering(order or "volatile" * (cache in ("cg", "cv")), scope)
    places = _places(ptx, ptx.address(address, space), len(targets), type)
    word, words = (I64, 2) if type.bits > 64 else (type.ir, 1)
    for index, target in enumerate(targets):
        if target != SINK:
            own = places[index * words : (index + 1) * words]
            ptx.write(target, join(builder, [builder.load(word, *place, **attrs) for place in own]), type)


@performs(f"ldu global? {_DATA}")
def _load_uniform(ptx: Instruction, space: str, vector: str, type: PtxType) -> None:
    _load(ptx, "", "", space, vector, type)


@performs(f"st weak|volatile|relaxed|release? {SCOPE}? global|local|{SHARED}? {_DATA} {_HINTS} wb|cg|cs|wt?")
def _store(
    ptx: Instruction,
    order: str,
    scope: str,
    space: str,
    vector: str,
    type: PtxType,
    policy: str,
    *_hints: str,
) -> None:
    builder, (address, data) = ptx.builder, without_policy(ptx, 2, policy)
    sources = ptx.vector(data, vector)
    if SINK not in sources and (whole := _indivisible(order, scope, len(sources), type)):
        joined = join(builder, [ptx.read(source, type, relaxed=True) for source in sources])
        builder.store(ptx.address(address, space), joined, joined.type.size, **whole)
        return
    attrs = _ordering(order, scope)
    places = _places(ptx, ptx.address(address, space), len(sources), type)
    word, words = (I64, 2) if type.bits > 64 else (type.ir, 1)
    for index, source in enumerate(sources):
        if source != SINK:
            parts = split(builder, ptx.read(source, type, relaxed=True), word)
            for part, (pointer, align) in zip(parts, places[index * words :], strict=False):
                builder.store(pointer, part, align, **attrs)


@computes(f"cvta to? {_SPACES} u64")
def _convert_address(ptx: Instruction, to_space: str, space: str, _: PtxType) -> Value:
    builder, source = ptx.builder, ptx.operands(2)[1]
    pointer = ptx.pointer(source, "" if to_space else space)
    if to_space and space.startswith("shared"):
        return builder.resize(builder.op("shared_offset", pointer), I64)
    return pointer


@computes(f"isspacep {_SPACES}")
def _is_in_space(ptx: Instruction, space: str) -> Value:
    pointer = ptx.pointer(ptx.operands(2)[1], "")
    return ptx.intrinsic("nvvm.isspacep." + space.removesuffix("::cta").replace("::", "."), pointer, result=I1)[0]


@computes(f"prefetch|prefetchu global|local? L1|L2|{_L2_PRIORITY}")
def _prefetch(ptx: Instruction, space: str, _: str) -> None:
    address = ptx.address(ptx.operands(1)[0], space)
    if space != "local":
        ptx.builder.op("prefetch", address)


@computes("prefetch tensormap const|param?")
def _prefetch_tensor_map(ptx: Instruction, _: str, space: str) -> None:
    ptx.address(ptx.operands(1)[0], space)


@computes("applypriority global? L2::evict_normal")
@computes("discard global? L2")
def _advise_cache(ptx: Instruction, space: str, _: str) -> None:
    ptx.address(ptx.operands(2)[0], space)


@computes(f"createpolicy fractional|range {_L2_PRIORITY} {_L2_PRIORITY}? global? b64")
@computes("createpolicy cvt L2 b64")
def _create_policy(ptx: Instruction, *_: PtxType | str) -> Value:
    """A policy is opaque, and only ever a hint."""
    ptx.operands(1, 4)
    return Const(I64, 0)


@performs(f"fence {SCOPE} sc|acq_rel|acquire|release?")
@performs("membar cta|gl|sys")
def _fence(ptx: Instruction, scope: str, _: str = "") -> None:
    ptx.operands(0)
    ptx.builder.op("fence", scope=SCOPES["gpu" if scope == "gl" else scope])


@computes("fence proxy async|alias global|shared::cta|shared::cluster?")
@computes(f"fence proxy async::generic acquire|release {_RESTRICTED} cluster")
@computes(f"fence proxy tensormap::generic release {SCOPE}")
@computes(f"fence acquire|release {_RESTRICTED} cluster")
@computes("fence mbarrier_init release cluster")
@computes("membar proxy alias")
def _fence_within_worker(ptx: Instruction, *_: str) -> None:
    """One processor thread does all of a cluster's work, and its copies, in order."""
    ptx.operands(0)


@computes(f"fence proxy tensormap::generic acquire {SCOPE}")
def _acquire_tensor_map(ptx: Instruction, *_: str) -> None:
    ptx.address(ptx.operands(2)[0], "")
