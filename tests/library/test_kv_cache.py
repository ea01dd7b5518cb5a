"""The cache's manager, by example. test_paging_specification.py holds it to its rules at random."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.attention import Model, assert_close, attention

import heddle as hd
from heddle.library import KVCache, PagingError, PoolFullError

MODEL = Model("f16", 2, 1, 8, 4)


def small_cache(blocks, **options):
    return KVCache(blocks=blocks, block_size=4, key_heads=1, head_size=8, layers=2, **options)


def embedded(tokens, layer, heads=1):
    return (
        np.sin(np.add.outer(np.array(tokens) * 1.7 + layer, np.arange(8 * heads)))
        .astype(np.float16)
        .reshape(-1, heads, 8)
    )


def feed(cache, texts):
    """Extends each sequence to its text, and checks its attention to all of that."""
    new = {sequence: text[len(sequence) :] for sequence, text in texts.items()}
    step, tokens = cache.extend(new), [token for text in new.values() for token in text]
    for layer in range(2):
        with cache.lock:  # Or another thread's step could swap these out, once the last layer is written.
            step.write(layer, embedded(tokens, layer), embedded(tokens, layer + 2))
            found = step.attend(layer, embedded(tokens, 0, 2))
        expected = [
            attention(embedded(new[sequence], 0, 2), embedded(text, layer), embedded(text, layer + 2))
            for sequence, text in texts.items()
        ]
        assert_close(MODEL, found, np.concatenate(expected))
    return step


def started(cache, text):
    feed(cache, {(sequence := cache.start(text)): text})
    return sequence


def test_a_fork_copies_only_the_block_that_it_writes(device):
    cache, text = small_cache(8), list(range(6))
    parent = started(cache, text)
    child = cache.fork(parent)
    assert child.table == parent.table == [0, 1] and cache.usage().used == 2
    feed(cache, {child: [*text, 50], parent: [*text, 60]})
    assert (child.table, parent.table) == ([0, 2], [0, 1])
    feed(cache, {child: [*text, 50, 1], parent: [*text, 60, 2]})


def test_a_prefix_is_shared_and_outlives_its_sequence(device):
    cache, text = small_cache(8), list(range(12))
    cache.free(started(cache, text))
    assert cache.usage() == (0, 3, 5, 0)
    assert [len(cache.start(prompt)) for prompt in ([*text, 1], text, [*text[:7], 99, 8], [99, *text[1:]])] == [
        12,
        8,
        4,
        0,
    ]
    assert started(cache, [*text[:9], 7]).table[:2] == [0, 1]


def test_a_block_is_shared_only_once_every_layer_has_it():
    cache, text = small_cache(8), list(range(5))
    step = cache.extend({cache.start(): text})
    step.write(0, embedded(text, 0), embedded(text, 0))
    assert len(cache.start(text)) == 0
    step.write(1, embedded(text, 0), embedded(text, 0))
    assert len(cache.start(text)) == 4


def test_cached_prefixes_give_way_from_their_ends():
    cache, text = small_cache(4), list(range(12))
    cache.free(started(cache, text))
    started(cache, [70] * 8)
    assert len(cache.start([*text, 0])) == 8


def test_sequences_take_turns_in_a_pool_that_holds_one(device):
    cache, texts = small_cache(3, swap_blocks=3), [list(range(9)), list(range(20, 29))]
    sequences = [started(cache, text) for text in texts]
    for turn in range(4):
        assert sequences[turn % 2].table == [-1] * 3 and cache.usage() == (3, 0, 0, 3)
        texts[turn % 2].append(turn)
        feed(cache, {sequences[turn % 2]: texts[turn % 2]})


def test_a_full_pool_leaves_every_sequence_intact():
    cache, text = small_cache(4, swap_blocks=1), list(range(7))
    first, second = started(cache, text), started(cache, [9] * 5)
    before = first.table, second.table, cache.usage()
    with pytest.raises(PoolFullError, match="needs 2 more blocks, and only 1 of the pool's 4"):
        cache.extend({first: 6})
    with pytest.raises(PoolFullError):
        cache.extend({first: 1, second: 4})
    assert (first.table, second.table, cache.usage()) == before
    feed(cache, {first: [*text, 1], second: [9] * 8})


def test_a_cancelled_step_is_as_if_never_made():
    cache, text = small_cache(4), list(range(3))
    sequence, other = started(cache, text), cache.start()
    step = cache.extend({sequence: [5] * 8, other: 1})
    step.write(0, embedded([5] * 9, 0), embedded([5] * 9, 0))
    cache.free(other)
    with pytest.raises(PagingError, match="was cancelled"):
        step.write(1, embedded([5] * 9, 0), embedded([5] * 9, 0))
    cache.extend({sequence: 2}).cancel()
    assert (len(sequence), cache.usage().used) == (3, 1)
    feed(cache, {sequence: [*text, 7, 8]})


def test_calls_out_of_order_are_named():
    cache, one = small_cache(4), embedded([1], 0)
    sequence = cache.start()
    step = cache.extend({sequence: 1})
    step.write(0, one, one)
    refusals = {
        "is unfinished": lambda: cache.fork(sequence),
        "has not written layer 1": lambda: step.attend(1, one),
        "has written layer 0 already": lambda: step.write(0, one, one),
        "`layer` must be a whole number from 0 to 1": lambda: step.write(2, one, one),
        "belongs to another cache": lambda: small_cache(1).free(sequence),
        "comes from `start` or `fork`": lambda: cache.free(3),
        "a dictionary": lambda: cache.extend([sequence]),
        "list of integers": lambda: cache.start("text"),
        "count of tokens": lambda: cache.extend({cache.start(): -1}),
        "multiple of 8": lambda: KVCache(blocks=1, key_heads=1, head_size=12, context="cpu"),
        "float16 or bfloat16": lambda: small_cache(1, dtype=np.float32),
    }
    for message, call in refusals.items():
        with pytest.raises(PagingError, match=message):
            call()
    with pytest.raises(hd.LaunchError, match=r"`key` must have the shape \(1, 1, 8\)"):
        step.write(1, embedded([1, 2], 0), one)
    step.write(1, one, one)
    cache.free(sequence)
    with pytest.raises(PagingError, match="out of date"):
        step.attend(0, one)
    with pytest.raises(PagingError, match="sequence 0 is freed twice"):
        cache.free(sequence)


def test_threads_share_a_cache():
    cache = small_cache(16, swap_blocks=16)

    def converse(number):
        text = [1, 2, 3, 4, number]
        sequence = started(cache, text)
        for token in range(10):
            feed(cache, {sequence: (text := [*text, token])})
        cache.free(sequence)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(converse, range(12)))
    assert cache.usage().used == cache.usage().swapped == 0
