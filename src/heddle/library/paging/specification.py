"""Holds a cache's state to specification.lp, with clingo."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from heddle.library.paging.cache import KVCache
from heddle.library.paging.errors import PagingError
from heddle.library.paging.tables import SWAPPED, Block

RULES = Path(__file__).with_suffix(".lp")
_PAGE = 4096
_LARGEST_PLANE, _MOST_TOKENS = 2**31 - 2 * _PAGE, 1 << 20


class Verdict(NamedTuple):
    violations: list[str]
    offsets: dict[tuple[int, int], int]
    """For a sequence's number and a position, the byte of `keys[layer]` or `values[layer]` at which that token is."""


def verify(cache: KVCache) -> Verdict:
    with cache.lock:
        return solve(facts_of(cache), cache.keys[0].address % _PAGE)


def facts_of(cache: KVCache) -> Iterator[str]:
    tables, plane = cache.tables, cache.keys[0]
    if plane.nbytes > _LARGEST_PLANE or max(len(plane), sum(map(len, tables.sequences))) > _MOST_TOKENS:
        raise PagingError(
            f"the specification is for under 2 GiB of keys in a layer, and {_MOST_TOKENS:,} tokens or blocks"
        )
    token_bytes = plane.nbytes // (len(plane) * cache.block_size)
    yield f"pool({len(plane)}, {cache.block_size}, {token_bytes}, {plane.address % _PAGE})."
    yield f"swap_space({min(tables.swap_blocks, 2**31 - 1)})."
    copies: dict[Block, int] = {}
    for table, sequence in enumerate(tables.sequences):
        yield f"root_table({sequence.number}, {table})."
        yield f"virtual_token({sequence.number}, 0..{len(sequence) - 1})."
        if sequence.reservation:
            yield f"unwritten({sequence.number}, {sequence.reservation[sequence].start}..{len(sequence) - 1})."
        for index, block in enumerate(sequence.blocks):
            if block.number == SWAPPED:
                yield f"swapped_block({table}, {index}, {copies.setdefault(block, len(copies))})."
            else:
                yield f"block_table_entry({table}, {index}, {block.number})."
    yield from (f"prefix({block.number})." for block in tables.prefixes.values() if block.number != SWAPPED)
    yield from (f"reference_count({block}, {count})." for block, count in enumerate(tables.pool.references()))
    yield from (f"free_list({depth}, {block})." for depth, block in enumerate(tables.pool.free_blocks()))


def solve(facts: Iterable[str], base: int = 0) -> Verdict:
    try:
        import clingo
    except ImportError:
        raise PagingError("the specification needs clingo\nnote: install Heddle with the extra `datalog`") from None
    control = clingo.Control()
    control.add("base", [], "\n".join([RULES.read_text(), *facts]))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        atoms = next(iter(models)).symbols(shown=True)
    addresses = ([part.number for part in atom.arguments] for atom in atoms if atom.name == "resolved_kv_address")
    return Verdict(
        sorted(str(atom.arguments[0]) for atom in atoms if atom.name == "violation"),
        {(sequence, position): address - base for sequence, position, address in addresses},
    )
