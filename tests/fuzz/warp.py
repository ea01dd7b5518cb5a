"""Warp operations. Every mask names exactly the lanes that arrive, and no other lane is ever read."""

from __future__ import annotations

from dataclasses import replace

from fuzz.context import FULL_MASK, MAX_BLOCK, MAX_THREADS, Context, Index, Level
from fuzz.control import MAX_TRIPS, barrier, farewell, keep, rarely
from fuzz.expressions import bounded, condition, value
from fuzz.scalars import F32, F64, I32, I64, U32, U64, storable
from fuzz.tree import Statement

POLL = "while (!(atomicXor"
"""How a generated wait begins."""


def shuffle(context: Context) -> Statement | None:
    if not (mask := context.mask):
        return None
    kind, width = context.pick(U32, I32, U32, U64, I64, F32, F64), context.pick(2, 4, 8, 16, 32, 32, 32)
    amount = context.pick(str(context.rng.randrange(1, width)), bounded(context, width, context.level()))
    function, source, own_lane = context.pick(
        ("__shfl_sync", f"lane / {width} * {width} + amount", "lane"),
        ("__shfl_up_sync", "lane - amount", "0"),
        ("__shfl_down_sync", "lane + amount", "0"),
        ("__shfl_xor_sync", "lane ^ amount", "0"),
    )
    opening, argument = "{", "amount"
    if mask != FULL_MASK and context.chance(0.3):
        opening, mask = f"if ({mask} == {FULL_MASK}) {{", FULL_MASK
    elif mask != FULL_MASK:
        argument = f"has_lane({mask}, {source}) ? amount : {own_lane}"
    return Statement(
        opening,
        f"int amount = {amount};",
        f"{kind} sent = {storable(value(context, kind, depth=1), kind)};",
        keep(context, f"{function}({mask}, sent, {argument}, {width})", kind),
        "}",
    )


def collective(context: Context) -> Statement | None:
    """A vote, a match or a reduction."""
    if not (mask := context.mask):
        return None
    predicate, word = condition(context, context.level()), value(context, U32, context.level(), 1)
    key = f"({context.pick(U32, U64)}){bounded(context, context.pick(2, 5), context.level())}"
    result, level = context.pick(
        (f"__ballot_sync({mask}, {predicate})", Level.WARP),
        (f"(u32)(__{context.pick('any', 'all')}_sync({mask}, {predicate}) != 0)", Level.WARP),
        (f"__match_any_sync({mask}, {key})", Level.THREAD),
        (f"match_all({mask}, {key})", Level.WARP),
        (
            f"__reduce_{context.pick('add', 'min', 'max', 'and', 'or', 'xor')}_sync({mask}, {word})",
            Level.WARP,
        ),
        (f"(u32)__reduce_{context.pick('min', 'max')}_sync({mask}, (i32){word})", Level.WARP),
    )
    return Statement(keep(context, result, U32, level))


def warp_exchange(context: Context) -> Statement | None:
    if not (mask := context.mask):
        return None
    cells = context.scope.name("cells")
    context.scope.declarations.append(Statement(f"__shared__ u32 {cells}[{MAX_BLOCK}];"))
    return Statement(
        "{",
        f"int source = {bounded(context, 32, context.level())};",
        f"{cells}[tid] = {value(context, U32)};",
        f"__syncwarp({mask});",
        keep(context, f"{cells}[has_lane({mask}, source) ? tid - lane + source : tid]", U32),
        f"__syncwarp({mask});",
        "}",
    )


def wait(context: Context) -> Statement | None:
    """A loop that seems to wait for another thread, and ends by its second round. Lockstep can mostly
    run it, since all lanes meet again before any writes."""
    if context.control != Level.BLOCK:
        return None
    meetings = [shuffle, collective, barrier] if context.mask == FULL_MASK else [barrier]
    flag = f"{context.scope.allocate(U32, MAX_THREADS)} + gid"
    return Statement(
        "{",
        f"if {context.pick('(lane == 0)', '(threadIdx.x == 1)', condition(context, context.level()))} {{",
        f"{POLL}({flag}, 1) & 1)) observe(hash, {value(context, U32, depth=1)});",
        "}",
        [context.pick(*meetings)(context)],
        "}",
    )


def masked_branch(context: Context) -> Statement | None:
    """A divergent branch whose arms know their lanes."""
    if not (context.mask and context.may_nest):
        return None
    taken, others = context.scope.name("mask"), context.scope.name("mask")
    inner = context.under(Level.THREAD)
    return Statement(
        "{",
        f"bool chosen = {condition(context, context.pick(Level.ROW, Level.THREAD, Level.THREAD))};",
        f"u32 {taken} = __ballot_sync({context.mask}, chosen), {others} = {context.mask} & ~{taken};",
        "if (chosen) {",
        replace(inner, mask=taken).body(),
        "} else {",
        replace(inner, mask=others).body() if context.chance(0.5) else [],
        "}",
        "}",
    )


def masked_loop(context: Context) -> Statement | None:
    """A divergent loop that knows which lanes are still in it."""
    if not (context.mask and context.may_nest):
        return None
    i, mask = context.scope.name("k"), context.scope.name("mask")
    inner = replace(context.under(Level.THREAD), mask=mask).leaving_by("break;", "continue;")
    return Statement(
        f"for (u32 {i} = 0, {mask} = {context.mask};; ++{i}) {{",
        f"bool stays = {i} < {bounded(context, MAX_TRIPS + 1, Level.THREAD)};",
        f"{mask} = __ballot_sync({mask}, stays);",
        "if (!stays) break;",
        inner.counting(Index(i, MAX_TRIPS, Level.BLOCK)).body(),
        "}",
    )


def announced_return(context: Context) -> Statement | None:
    """Lanes may return alone if they first take themselves out of the warp's mask."""
    if context.mask != "live":
        return None
    return Statement(
        "{",
        f"bool leaves = {rarely(context, Level.THREAD)};",
        "live = __ballot_sync(live, !leaves);",
        "if (leaves) {",
        *farewell(context),
        "}",
        "}",
    )
