"""`paged_attention` and `write_kv`."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from heddle.errors import HeddleError, LaunchError
from heddle.host.arrays import ArrayView
from heddle.host.numbers import checked_number
from heddle.host.uses import Use, check_overlaps
from heddle.language.scalars import BF16, F16, F32, I32, I64, Scalar
from heddle.library.arguments import Arguments, checked_view, new_array, overlaps_itself, require_shape
from heddle.library.attention.parts import Sizes
from heddle.library.attention.plan import MOST_SPLITS, Kind, attention_operation, write_operation

ELEMENTS = (F16, BF16)
_LARGEST_HEAD, _HEAD_UNIT = 256, 8
_CACHE_ALIGNMENT, _TOKEN_ALIGNMENT = 16, 4
_TOKEN_AXES = "tokens, heads, head size"


def paged_attention(
    query: Any,
    key_cache: Any,
    value_cache: Any,
    block_tables: Any,
    lengths: Any,
    out: Any = None,
    *,
    query_starts: Any = None,
    scale: float | None = None,
    splits: int | None = None,
    stream: object = None,
    tensor_cores: bool | None = None,
) -> Any:
    """Causal attention of each sequence's last tokens to all of its own, which lie in the blocks that its table names.

    Each sequence has one query, unless `query_starts` says where those of each begin.
    """
    element, keys, values = _caches(key_cache, value_cache)
    blocks, block_size, key_heads, head_size = keys.shape
    queries = checked_view("query", query, _TOKEN_AXES, [element])
    tokens, heads, _ = queries.shape
    require_shape("query", queries, (tokens, heads, head_size))
    if not heads or heads % key_heads:
        raise LaunchError(f"`query` has {heads} heads, which is no multiple of the cache's {key_heads}")
    tables = checked_view("block_tables", block_tables, "sequences, blocks", [I32])
    sequences, width = tables.shape
    counts = {"lengths": (lengths, sequences)}
    if query_starts is not None:
        counts["query_starts"] = query_starts, sequences + 1
    if tokens != sequences and (query_starts is None or not sequences):
        raise LaunchError(
            f"`query` has {tokens} tokens for {sequences} sequences\nnote: `query_starts` lets a sequence have several"
        )
    if splits is not None and not 1 <= checked_number("splits", splits, I32) <= MOST_SPLITS:
        raise LaunchError(f"`splits` must be from 1 to {MOST_SPLITS}, not {splits}")
    factor = checked_number("scale", head_size**-0.5 if scale is None else scale, F32) * math.log2(math.e)
    out = new_array(query, queries.shape, element) if out is None else out
    target = checked_view("out", out, _TOKEN_AXES, [element])
    require_shape("out", target, queries.shape)

    arguments = Arguments(sequences, tokens, blocks, width, int(splits or 0))
    arguments.array("query", queries, _TOKEN_ALIGNMENT)
    arguments.array("out", target, element.size, writes=True)
    arguments.array("key_cache", keys, _CACHE_ALIGNMENT)
    arguments.array("value_cache", values, _CACHE_ALIGNMENT)
    arguments.array("block_tables", tables, I32.size)
    for name, (array, count) in counts.items():
        require_shape(name, view := checked_view(name, array, "sequences", [I32]), [count])
        arguments.array(name, view, I32.size)
    arguments.values.append(checked_number("scale", factor, F32))
    check_overlaps(arguments.uses)

    is_tiled = arguments.has_tensor_cores(stream) if tensor_cores is None else bool(tensor_cores)
    kind = Kind(
        element, Sizes(head_size, heads // key_heads, block_size), key_heads, query_starts is not None, is_tiled
    )
    arguments.run((paged_attention, kind), partial(attention_operation, kind), stream)
    return out


def write_kv(key: Any, value: Any, key_cache: Any, value_cache: Any, slots: Any, *, stream: object = None) -> None:
    """Stores each token's key and value in its slot, which is `block * block_size + offset`, or -1 for none."""
    element, keys, values = _caches(key_cache, value_cache)
    blocks, block_size, heads, head_size = keys.shape
    places = checked_view("slots", slots, "tokens", [I64, I32])
    slot_type = I64 if places.element is I64 else I32
    arguments = Arguments(places.shape[0], heads, blocks)
    arguments.array("slots", places, slot_type.size)
    for name, array in (("key", key), ("value", value)):
        view = checked_view(name, array, _TOKEN_AXES, [element])
        require_shape(name, view, (places.shape[0], heads, head_size))
        arguments.array(name, view, _TOKEN_ALIGNMENT)
    arguments.array("key_cache", keys, _CACHE_ALIGNMENT, writes=True)
    arguments.array("value_cache", values, _CACHE_ALIGNMENT, writes=True)
    *read, key_use, value_use = arguments.uses
    _check_caches_apart(key_use, value_use)
    for use in (key_use, value_use):
        check_overlaps([*read, use])
    sizes = Sizes(head_size, 1, block_size)
    arguments.run((write_kv, element, sizes, slot_type), partial(write_operation, element, sizes, slot_type), stream)


def check_head_size(size: int, error: type[HeddleError] = LaunchError) -> None:
    if not 0 < size <= _LARGEST_HEAD or size % _HEAD_UNIT:
        raise error(f"a head's size must be a multiple of {_HEAD_UNIT}, up to {_LARGEST_HEAD}, not {size}")


def _caches(key_cache: object, value_cache: object) -> tuple[Scalar, ArrayView, ArrayView]:
    axes = "blocks, block size, heads, head size"
    keys = checked_view("key_cache", key_cache, axes, ELEMENTS)
    element = F16 if keys.element is F16 else BF16
    values = checked_view("value_cache", value_cache, axes, [element])
    require_shape("value_cache", values, keys.shape)
    if 0 in keys.shape:
        raise LaunchError(f"`key_cache` is empty: it has the shape {keys.shape}")
    check_head_size(keys.shape[-1])
    return element, keys, values


def _check_caches_apart(keys: Use, values: Use) -> None:
    """They may interleave, as two parts of one array do."""
    first, second = keys.view, values.view
    if first.strides and first.strides == second.strides:
        strides = abs(second.address - first.address), *first.strides
        if not overlaps_itself(first._replace(shape=(2, *first.shape), strides=strides)):
            return
    check_overlaps([keys, values])
