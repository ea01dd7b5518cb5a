"""Random histories of a cache, held to the Datalog rules; and states that break each rule."""

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.attention import Model, assert_close, attention

from heddle.library import KVCache, PoolFullError
from heddle.library.paging.specification import solve, verify

MODEL, BLOCKS, SWAP_BLOCKS = Model("f16", 2, 1, 8, 4), 7, 5
TEXTS = st.lists(st.sampled_from([0, 0, 0, 1]), max_size=11)
PICKS = st.integers(0, 99)


def token_arrays(text, first=0):
    """Keys and values that depend on all the text so far, as a model's do."""
    seeds = [[end, *text[:end]] for end in range(first + 1, len(text) + 1)]
    drawn = [np.random.default_rng(seed).standard_normal((2, 1, 8)) for seed in seeds]
    return np.array(drawn, np.float16).reshape(-1, 2, 1, 8).swapaxes(0, 1)


class CacheMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cache = KVCache(blocks=BLOCKS, swap_blocks=SWAP_BLOCKS, block_size=4, key_heads=1, head_size=8)
        self.texts = {}

    def picked(self, pick):
        return list(self.texts)[pick % len(self.texts)]

    def at_addresses(self, verdict, sequence):
        """What lies where the rules say that its tokens are."""
        planes = np.array([plane[0].to_host().reshape(-1) for plane in (self.cache.keys, self.cache.values)])
        firsts = (verdict.offsets.get((sequence.number, position)) for position in range(len(sequence)))
        return {at: planes[:, first // 2 :][:, None, :8] for at, first in enumerate(firsts) if first is not None}

    @rule(prompt=TEXTS)
    def start(self, prompt):
        sequence = self.cache.start(prompt)
        self.texts[sequence] = prompt[: len(sequence)]
        self.grow({sequence: prompt[len(sequence) :]})

    @precondition(lambda self: self.texts)
    @rule(pick=PICKS)
    def fork(self, pick):
        parent = self.picked(pick)
        self.texts[self.cache.fork(parent)] = self.texts[parent]

    @precondition(lambda self: self.texts)
    @rule(pick=PICKS)
    def free(self, pick):
        self.cache.free(sequence := self.picked(pick))
        del self.texts[sequence]

    @precondition(lambda self: self.texts)
    @rule(
        picks=st.dictionaries(PICKS, TEXTS, min_size=1, max_size=3), mode=st.sampled_from(["ids", "counts", "cancel"])
    )
    def extend(self, picks, mode):
        self.grow({self.picked(pick): text for pick, text in picks.items()}, mode)

    @precondition(lambda self: self.texts)
    @rule(picks=st.lists(PICKS, min_size=1, max_size=4), token=st.integers(0, 1))
    def decode(self, picks, token):
        self.grow({self.picked(pick): [token] for pick in picks})

    def grow(self, additions, mode="ids"):
        before = [each.table for each in self.texts], self.cache.usage()
        try:
            step = self.cache.extend({each: len(new) if mode == "counts" else new for each, new in additions.items()})
        except PoolFullError:
            assert ([each.table for each in self.texts], self.cache.usage()) == before
            return
        verdict = verify(self.cache)
        assert not verdict.violations
        if mode == "cancel":
            step.cancel()
            return
        arrays = [token_arrays(self.texts[each] + new, len(self.texts[each])) for each, new in additions.items()]
        step.write(0, *np.concatenate(arrays, axis=1))
        queries = [np.concatenate(own, axis=1) for own in arrays]
        expected = []
        for (sequence, new), query in zip(additions.items(), queries, strict=True):
            self.texts[sequence] = self.texts[sequence] + new
            held = self.at_addresses(verdict, sequence)
            assert len(held) == len(sequence)
            expected.append(attention(query, *np.stack([*held.values()], axis=1)) if new else query)
        assert_close(MODEL, step.attend(0, np.concatenate(queries)), np.concatenate(expected))

    @invariant()
    def every_token_is_where_the_rules_say(self):
        verdict, usage = verify(self.cache), self.cache.usage()
        assert not verdict.violations
        assert usage.free == len(self.cache.tables.pool.free_blocks())
        assert usage.used == len({number for each in self.texts for number in each.table} - {-1})
        assert usage.swapped == len({block for each in self.texts for block in each.blocks if block.number < 0})
        for sequence, text in self.texts.items():
            assert len(sequence) == len(text)
            written = token_arrays(text)
            for position, held in self.at_addresses(verdict, sequence).items():
                assert (held == written[:, position]).all()


TestCache = CacheMachine.TestCase
TestCache.settings = settings(max_examples=25, stateful_step_count=30, deadline=None, derandomize=True, database=None)

SOUND = """
pool(3,4,32,64). swap_space(1). root_table(7,0). virtual_token(7,0..4). block_table_entry(0,0,2). swapped_block(0,1,0).
prefix(2). reference_count(0,0). reference_count(1,0). reference_count(2,2). free_list(0,0). free_list(1,1).
"""


def test_addresses_follow_the_table():
    assert solve([SOUND], 64) == ([], {(7, position): (8 + position) * 32 for position in range(4)})


@pytest.mark.parametrize(
    ("old", "new", "violation"),
    [
        ("0..4", "0..8", "unmapped(7,8)"),
        ("0..4", "0..3", "wasted(0,1)"),
        ("swapped_block(0,1,0).", "swapped_block(0,1,0). swapped_block(0,0,1).", "mapped_twice(0,0)"),
        ("32,64", "32,72", "misaligned(7,0)"),
        ("entry(0,0,2)", "entry(0,0,3)", "out_of_bounds(7,0)"),
        ("entry(0,0,2)", "entry(0,0,-1)", "out_of_bounds(7,0)"),
        ("swap_space(1)", "swap_space(0)", "swap_space"),
        ("count(2,2)", "count(2,1)", "miscounted(2)"),
        ("list(1,1)", "list(1,2)", "free_but_held(2)"),
        ("list(1,1)", "list(1,0)", "freed_twice(0)"),
        ("free_list(1,1).", "", "leaked(1)"),
        ("swapped_block(0,1,0)", "block_table_entry(0,1,2)", "aliased(device(2))"),
        ("prefix(2).", "prefix(2). unwritten(7,3).", "shared_write(0,0)"),
        ("prefix(2).", "prefix(2). unwritten(7,4).", "swapped_write(0,1)"),
    ],
)
def test_each_rule_notices_its_fault(old, new, violation):
    assert violation in solve([SOUND.replace(old, new)]).violations
