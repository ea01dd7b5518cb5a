"""Paged attention's problems and their float64 answers. Run as a script, it checks a few on the current device."""

import sys
from typing import NamedTuple

import ml_dtypes
import numpy as np

from heddle.library import paged_attention, write_kv

TYPES = {"f16": (np.float16, 2e-3), "bf16": (ml_dtypes.bfloat16, 1.6e-2)}


class Model(NamedTuple):
    type: str
    heads: int
    key_heads: int
    head_size: int
    block_size: int


def attention(query, keys, values, scale=None):
    """Of one sequence, whose last tokens the queries are."""
    query, keys, values = (np.asarray(array).astype(np.float64) for array in (query, keys, values))
    if not len(keys):
        return np.zeros_like(query)
    keys, values = (array.repeat(query.shape[1] // keys.shape[1], axis=1) for array in (keys, values))
    scores = np.einsum("qhd,khd->hqk", query, keys) * (query.shape[2] ** -0.5 if scale is None else scale)
    scores[:, ~np.tri(len(query), len(keys), len(keys) - len(query), dtype=bool)] = -np.inf
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.einsum("hqk,khd->qhd", weights / weights.sum(-1, keepdims=True), values)


def problem(model, lengths, counts=None, scale=None):
    """The arguments, and the answer. Slots that no token has hold NaN, and entries that none needs are wild."""
    chance, dtype, size = np.random.default_rng(sum(lengths)), TYPES[model.type][0], model.block_size
    needs = [-(-length // size) for length in lengths]
    free = list(chance.permutation(sum(needs) + 3))
    caches = np.full((2, len(free), size, model.key_heads, model.head_size), np.nan, dtype)
    tables = np.full((len(lengths), max(needs) + 1), 10**9, np.int32)
    queries, expected = [], []
    for table, need, length, count in zip(tables, needs, lengths, counts or [1] * len(lengths), strict=True):
        table[:need] = [free.pop() for _ in range(need)]
        own = chance.standard_normal((2, length, model.key_heads, model.head_size)).astype(dtype)
        caches[:, table[np.arange(length) // size], np.arange(length) % size] = own
        queries.append((2 * chance.standard_normal((count, model.heads, model.head_size))).astype(dtype))
        expected.append(attention(queries[-1], *own, scale))
    arguments = {
        "query": np.concatenate(queries),
        "key_cache": caches[0],
        "value_cache": caches[1],
        "block_tables": tables,
        "lengths": np.array(lengths, np.int32),
        "query_starts": counts and np.cumsum([0, *counts], dtype=np.int32),
        "scale": scale,
    }
    return arguments, np.concatenate(expected)


def assert_close(model, found, expected):
    tolerance = TYPES[model.type][1]
    np.testing.assert_allclose(found.astype(np.float64), expected, rtol=tolerance, atol=tolerance)


def check(model, lengths, counts=None, scale=None, **options):
    arguments, expected = problem(model, lengths, counts, scale)
    assert_close(model, paged_attention(**arguments, **options), expected)


if __name__ == "__main__":
    small = Model("f16", 4, 2, 40, 8)
    for tensor_cores in {False, "tensor_cores" in sys.argv}:
        for splits in (1, 2):
            check(small, [70, 0, 5], tensor_cores=tensor_cores, splits=splits)
            check(small, [70, 1, 5], [66, 1, 2], tensor_cores=tensor_cores, splits=splits)
    cache, new = np.zeros((2, 2, 4, 1, 8), np.float16), np.ones((2, 1, 8), np.float16)
    write_kv(new, 2 * new, *cache, np.array([6, -1]))
    assert cache[:, 1, 2].sum() == cache.sum() == 24
    print("right")
