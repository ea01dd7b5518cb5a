"""Paged attention against PyTorch's on contiguous memory and against a copy; and how much of a cache goes to waste."""

from __future__ import annotations

import random
import statistics
from functools import partial
from typing import Any

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.race import print_row
from benchmarks.tensors import describe, seconds_of_each
from heddle.library import KVCache, PoolFullError, paged_attention

HEADS, KEY_HEADS, HEAD_SIZE, BLOCK_SIZE = 32, 8, 128, 16
WORK = {"Decode": (64, 4096, 1), "Decode one": (1, 32768, 1), "Prefill": (1, 2048, 2048)}
"""Sequences, context and queries."""
CHATS = {(16, 256): 0.5, (256, 1024): 0.3, (1024, 4096): 0.2}
"""The range of a conversation's last length, with its share."""
CONVERSATIONS, POOL_BLOCKS = 1000, 4096


def race(device: str) -> None:
    import torch

    print(f"{describe(device)}\n")
    print_row("Work", "Sequences, context", "Type", "Heddle (ms)", "PyTorch (ms)", "Of PyTorch", "GB/s", "Of a copy")
    print_row("---", "---", "---", *["--:"] * 5)
    with hd.Context(device):
        for title, shape in WORK.items():
            for dtype in (torch.float16, torch.bfloat16):
                _race(torch, device, title, dtype, *shape)


def _race(torch: Any, device: str, title: str, dtype: Any, sequences: int, context: int, queries: int) -> None:
    both = torch.randn(2, sequences, KEY_HEADS, context, HEAD_SIZE, dtype=dtype, device=device)
    query = torch.randn(sequences, HEADS, queries, HEAD_SIZE, dtype=dtype, device=device)
    order = torch.randperm(sequences * context // BLOCK_SIZE, device=device)
    pages = torch.empty(2, len(order), BLOCK_SIZE, KEY_HEADS, HEAD_SIZE, dtype=dtype, device=device)
    pages[:, order] = both.transpose(2, 3).reshape(pages.shape)
    tokens, spare = query.transpose(1, 2).flatten(0, 1).contiguous(), torch.empty_like(both[0])
    lengths, out = torch.full([sequences], context, dtype=torch.int32, device=device), torch.empty_like(tokens)
    starts = torch.arange(sequences + 1, dtype=torch.int32, device=device) * queries if queries > 1 else None
    own = partial(paged_attention, tokens, *pages, order.int().view(sequences, -1), lengths, out, query_starts=starts)
    attend = torch.nn.functional.scaled_dot_product_attention
    peers = [partial(attend, query, *both, is_causal=queries > 1, enable_gqa=True)]
    if queries == 1:  # A group's heads can pass for the queries of one head, so that its keys are read once.
        peers.append(partial(attend, query.view(sequences, KEY_HEADS, -1, HEAD_SIZE), *both))
    if not torch.allclose(
        own(), peers[0]().transpose(1, 2).flatten(0, 1), rtol=2e-2, atol=2e-2 if queries > 1 else 2e-3
    ):
        raise BenchmarkError(f"{title} gave a wrong result")
    mine, copy, *theirs = seconds_of_each(device, [own, partial(spare.copy_, both[0]), *peers])
    times = (f"{1e3 * seconds:.3g}" for seconds in (mine, min(theirs)))
    rates = (f"{1e-9 * both.nbytes / mine:.0f}", f"{copy / mine:.2f}") if queries == 1 else ("", "")
    name = str(dtype).removeprefix("torch.")
    print_row(title, f"{sequences}, {context}", name, *times, f"{min(theirs) / mine:.2f}", *rates)


def fragmentation() -> None:
    """Conversations start with a prompt and grow a token a step. Only steps at which some are waiting count."""
    chance = random.Random(0)
    finals = [chance.randrange(*each) for each in chance.choices(list(CHATS), list(CHATS.values()), k=CONVERSATIONS)]
    chats = [(chance.randint(1, final // 2), final) for final in finals]
    print_row("Allocation", "Waste", "Sequences at once")
    print_row("---", "--:", "--:")
    longest = max(high for _, high in CHATS)
    for title, samples in {
        f"Paged, {BLOCK_SIZE} tokens a block": _paged(chats),
        f"Contiguous, for {longest:,} tokens": _contiguous(chats, lambda final: longest),
        "Contiguous, told each final length": _contiguous(chats, lambda final: final),
    }.items():
        tokens, slots, running = map(statistics.fmean, zip(*samples, strict=True))
        print_row(title, f"{1 - tokens / slots:.1%}", f"{running:.0f}")


def _paged(chats: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """Tokens, slots taken and sequences, at each step. When the pool is full, the newest goes back to wait."""
    tables = KVCache(blocks=POOL_BLOCKS, block_size=BLOCK_SIZE, key_heads=1, head_size=8).tables
    waiting, running, samples = chats[::-1], {}, []
    while waiting:
        while waiting and waiting[-1][0] < (tables.usage().free - len(running) - 1) * BLOCK_SIZE:
            prompt, running[sequence := tables.start()] = waiting.pop()
            tables.commit(tables.reserve({sequence: prompt}))
        try:
            tables.commit(tables.reserve(dict.fromkeys(running, 1)))
        except PoolFullError:
            sequence, final = running.popitem()
            waiting.append((len(sequence), final))
            tables.free(sequence)
        samples.append((sum(map(len, running)), tables.usage().used * BLOCK_SIZE, len(running)))
        for sequence in [each for each, final in running.items() if len(each) >= final]:
            del running[sequence]
            tables.free(sequence)
    return samples


def _contiguous(chats: list[tuple[int, int]], reserved: Any) -> list[tuple[int, int, int]]:
    """The gaps between reservations are not counted against it."""
    waiting, running, samples = chats[::-1], [], []
    while waiting:
        taken = sum(reserved(final) for _, final in running)
        while waiting and taken + reserved(waiting[-1][1]) <= POOL_BLOCKS * BLOCK_SIZE:
            taken += reserved(waiting[-1][1])
            running.append(waiting.pop())
        samples.append((sum(length + 1 for length, _ in running), taken, len(running)))
        running = [(length + 1, final) for length, final in running if length + 1 < final]
    return samples
