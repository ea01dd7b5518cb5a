"""Paged attention against float64. The CPU runs the tensor cores' kernel too."""

import numpy as np
import pytest
import torch
from support import attention as problems
from support.attention import Model, assert_close, check, problem
from support.elsewhere import PLACES, output_of

import heddle as hd
from heddle.library import paged_attention, write_kv

USUAL, SMALL = Model("f16", 8, 2, 128, 16), Model("f16", 2, 1, 8, 4)
MODELS = {
    "usual": USUAL,
    "odd": Model("bf16", 7, 1, 40, 5),
    "wide": Model("bf16", 18, 1, 256, 64),
    "uneven": Model("f16", 2, 1, 136, 32),
    "ungrouped": Model("f16", 3, 3, 64, 1),
}
LENGTHS = [700, 1, 0, 64, 33, 129]
COUNTS = [150, 1, 0, 64, 0, 2]


@pytest.mark.parametrize("counts", [None, COUNTS], ids=["decode", "prefill"])
@pytest.mark.parametrize("family", ["portable", "tensor_cores"])
@pytest.mark.parametrize("name", MODELS)
def test_ragged_batches(device, name, family, counts):
    for splits in (1, 5, None):
        check(MODELS[name], LENGTHS, counts, splits=splits, tensor_cores=family == "tensor_cores")


def test_a_long_context_with_sharp_scores(device):
    check(USUAL, [20000])
    check(USUAL, [3000], [3], scale=-0.7)


def test_views_of_other_layouts_are_used_in_place(device):
    arguments, expected = problem(USUAL, [40, 17])
    by_head = np.stack([arguments[name].swapaxes(1, 2) for name in ("key_cache", "value_cache")], axis=1)
    fused = np.concatenate([arguments["query"]] * 3, axis=1)
    views = {
        "key_cache": by_head[:, 0].swapaxes(1, 2),
        "value_cache": by_head[:, 1].swapaxes(1, 2),
        "query": fused[:, 8:16],
    }
    out = np.zeros((2, 9, 128), np.float16)
    paged_attention(**arguments | views | {"block_tables": arguments["block_tables"][:, :3]}, out=out[:, :8])
    assert_close(USUAL, out[:, :8], expected)
    assert not out[:, 8].any()


def test_tensors_give_a_tensor(device):
    arguments, expected = problem(USUAL, [40, 17])
    tensors = {name: torch.from_numpy(array).to(device.kind) for name, array in arguments.items() if array is not None}
    assert_close(USUAL, paged_attention(**tensors).cpu().numpy(), expected)


def test_an_empty_batch_does_nothing(device):
    arguments, _ = problem(SMALL, [3])
    empty = {name: arguments[name][:0] for name in ("query", "block_tables", "lengths")}
    assert paged_attention(**arguments | empty).shape == (0, 2, 8)


@pytest.mark.parametrize("slot_type", [np.int64, np.int32])
def test_new_tokens_go_to_their_slots_alone(device, slot_type):
    both, new = np.zeros((3, 2, 4, 2, 8), np.float16), np.arange(96, dtype=np.float16).reshape(2, 3, 2, 8)
    expected = both.copy()
    expected[2, :, 1], expected[0, :, 3] = new[:, 0], new[:, 2]
    write_kv(*new, both[:, 0], both[:, 1], np.array([9, -1, 3], slot_type))
    assert (both == expected).all()
    with pytest.raises(hd.KernelError, match="token 0 has the slot 12, which the cache does not have"):
        write_kv(*new[:, :1], both[:, 0], both[:, 1], np.array([12], slot_type))
    with pytest.raises(hd.LaunchError, match="overlaps `value_cache`"):
        write_kv(*new, both[:, 0], both[:, 0], np.array([9, -1, 3], slot_type))
    assert (both == expected).all()


@pytest.mark.parametrize(
    ("name", "at", "value", "message"),
    [
        ("block_tables", (1, 1), 99, "the block table of sequence 1 names block 99"),
        ("block_tables", (0, 0), -1, "the block table of sequence 0 names block -1"),
        ("lengths", 1, 17, "sequence 1 has the length 17, which its block table cannot hold"),
        ("lengths", 0, -5, "sequence 0 has the length -5"),
        ("lengths", 0, 1, "sequence 0 has more queries than its 1 tokens"),
        ("query_starts", 0, 1, "must rise from 0 to 5, and does not at sequence 0"),
        ("query_starts", 1, 2**31 - 1, "must rise from 0 to 5"),
        ("query_starts", 1, -(2**31), "must rise from 0 to 5"),
        ("query_starts", 2, 4, "must rise from 0 to 5, and does not at sequence 1"),
    ],
)
def test_bad_tables_are_named_and_never_followed(device, name, at, value, message):
    arguments, expected = problem(SMALL, [9, 6], [2, 3])
    spoilt = arguments[name].copy()
    spoilt[at] = value
    with pytest.raises(hd.KernelError, match=message):
        paged_attention(**arguments | {name: spoilt})
    assert_close(SMALL, paged_attention(**arguments), expected)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("query", lambda q: q.astype(np.float32), "`query` must hold float16, but holds float32"),
        ("query", lambda q: q[0], r"must have the axes \[tokens, heads, head size\]"),
        ("query", lambda q: q[:, :7], "7 heads, which is no multiple of the cache's 2"),
        ("query", lambda q: q[:, :, :64], r"`query` must have the shape \(2, 8, 128\)"),
        ("query", lambda q: q[:1], "1 tokens for 2 sequences"),
        ("query", lambda q: q[:, :, ::-1], "the last axis of `query` must be dense"),
        ("value_cache", lambda v: v[1:], "`value_cache` must have the shape"),
        ("block_tables", lambda t: t.astype(np.int64), "must hold int32"),
        ("lengths", lambda lengths: [3, 4], "`lengths` must be an array, but is list"),
        ("scale", lambda _: "1", "`scale` must be f32"),
    ],
)
def test_wrong_arguments_are_named(name, change, message):
    arguments, _ = problem(USUAL, [3, 4])
    with pytest.raises(hd.LaunchError, match=message):
        paged_attention(**arguments | {name: change(arguments[name])})


@pytest.mark.parametrize("place", PLACES)
def test_elsewhere(place):
    assert output_of(place, problems, *["tensor_cores"] * (place == "checker")) == "right\n"
