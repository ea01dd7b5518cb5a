"""Which blocks each sequence has: sharing, copy on write and swapping. It never touches their contents itself.

Every call first works out whether it can succeed, from counts that it keeps beside the pool's, and only then acts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count, islice, takewhile
from typing import Any, NamedTuple, Protocol

from heddle.library.operation import LARGEST_EXTENT
from heddle.library.paging.errors import PagingError, PoolFullError, whole_number
from heddle.library.paging.pool import BlockPool
from heddle.library.paging.prefixes import Tokens, digests, token_ids

SWAPPED = -1
LONGEST = LARGEST_EXTENT - 1


class Contents(Protocol):
    def copy(self, sources: list[int], targets: list[int]) -> None: ...
    def save(self, numbers: list[int]) -> list[Any]: ...
    def restore(self, saved: list[Any], numbers: list[int]) -> None: ...


@dataclass(eq=False, slots=True)
class Block:
    number: int
    holders: int = 1
    """Sequences, and the index of prefixes if it has a digest."""
    digest: bytes | None = None
    saved: Any = None


@dataclass(eq=False, repr=False)
class CachedSequence:
    number: int
    blocks: list[Block] = field(default_factory=list)
    length: int = 0
    digest: bytes = b""
    """Of its last full block."""
    tail: Tokens | None = field(default_factory=lambda: token_ids(()))
    """The tokens after that block; None once it has been extended by a mere count."""
    reservation: Reservation | None = None
    """Until its newest tokens have been written."""

    def __len__(self) -> int:
        return self.length

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<sequence {self.number}, of {self.length} tokens>"

    @property
    def table(self) -> list[int]:
        """A block that is on the host is -1."""
        return [block.number for block in self.blocks]


class Growth(NamedTuple):
    start: int
    end: int
    tokens: Tokens | None


Reservation = dict[CachedSequence, Growth]


class Usage(NamedTuple):
    """In blocks. The first three make up the pool."""

    used: int
    cached: int
    """They hold prefixes that no sequence has now, and are taken when no block is free."""
    free: int
    swapped: int


class BlockTables:
    def __init__(self, pool: BlockPool, block_size: int, swap_blocks: int, contents: Contents) -> None:
        self.pool, self.block_size, self.swap_blocks, self._contents = pool, block_size, swap_blocks, contents
        self.sequences: dict[CachedSequence, None] = {}
        """The longest unused first."""
        self.prefixes: dict[bytes, Block] = {}
        self.changes = 0
        """Grows whenever a table may have changed."""
        self._idle: dict[Block, None] = {}
        self._free, self._swapped, self._numbers = pool.blocks, 0, count()

    def usage(self) -> Usage:
        return Usage(self.pool.blocks - self._free - len(self._idle), len(self._idle), self._free, self._swapped)

    def start(self, prompt: Any = ()) -> CachedSequence:
        """The last token is never taken from the cache, since its query is needed."""
        wanted = digests(b"", token_ids(prompt)[:-1], self.block_size)
        known = list(takewhile(self.prefixes.__contains__, wanted))
        blocks = [self.prefixes[digest] for digest in known]
        return self._add(
            CachedSequence(next(self._numbers), blocks, len(blocks) * self.block_size, b"".join(known[-1:]))
        )

    def fork(self, parent: CachedSequence) -> CachedSequence:
        self._require_settled(parent)
        return self._add(
            CachedSequence(next(self._numbers), [*parent.blocks], parent.length, parent.digest, parent.tail)
        )

    def free(self, sequence: CachedSequence) -> None:
        self._require_live(sequence, "is freed twice")
        if sequence.reservation is not None:
            self.cancel(sequence.reservation)
        self._drop(sequence.blocks[::-1])
        del self.sequences[sequence]
        sequence.blocks, sequence.length = [], 0

    def reserve(self, additions: Mapping[CachedSequence, Any]) -> Reservation:
        """Gives each sequence slots of its own for so many tokens, or for those ids, and has all its blocks present."""
        if not isinstance(additions, Mapping):
            raise PagingError(f"give a dictionary from sequences to their new tokens, not {type(additions).__name__}")
        reservation = {sequence: self._growth(sequence, added) for sequence, added in additions.items()}
        copying = self._sharing_their_ends(reservation)
        lacks = {each: -(-growth.end // self.block_size) - len(each.blocks) for each, growth in reservation.items()}
        needed = len(copying) + sum(lacks.values())
        self._make_room(reservation, needed)

        fresh = iter(self._allocate(needed))
        copies = list(islice(fresh, len(copying)))
        originals = [sequence.blocks[-1] for sequence in copying]
        if copies:
            self._contents.copy([block.number for block in originals], [block.number for block in copies])
        for sequence, copy in zip(copying, copies, strict=True):
            sequence.blocks[-1] = copy
        self._drop(originals)
        for sequence, growth in reservation.items():
            sequence.blocks += islice(fresh, lacks[sequence])
            sequence.length, sequence.reservation = growth.end, reservation
            self.sequences[sequence] = self.sequences.pop(sequence)
        return reservation

    def commit(self, reservation: Reservation) -> None:
        """The slots have been written, so the blocks that they fill may be shared."""
        indexed = []
        for sequence, (start, _, tokens) in reservation.items():
            sequence.reservation = None
            if tokens is None or sequence.tail is None:
                sequence.tail = None
                continue
            tokens = token_ids([*sequence.tail, *tokens])
            filled = sequence.blocks[start // self.block_size :]
            for block, digest in zip(filled, digests(sequence.digest, tokens, self.block_size), strict=False):
                sequence.digest = digest
                if self.prefixes.setdefault(digest, block) is block:
                    block.digest = digest
                    indexed.append(block)
            sequence.tail = tokens[len(tokens) - len(tokens) % self.block_size :]
        self._hold(indexed)

    def cancel(self, reservation: Reservation) -> None:
        for sequence, growth in reservation.items():
            kept = -(-growth.start // self.block_size)
            self._drop(sequence.blocks[kept:][::-1])
            sequence.blocks, sequence.length, sequence.reservation = sequence.blocks[:kept], growth.start, None

    def _add(self, sequence: CachedSequence) -> CachedSequence:
        self._hold(sequence.blocks)
        self.sequences[sequence] = None
        return sequence

    def _require_live(self, sequence: object, complaint: str) -> None:
        if not isinstance(sequence, CachedSequence):
            raise PagingError(f"a sequence comes from `start` or `fork`, and {sequence!r:.60} is none")
        if sequence not in self.sequences:
            raise PagingError(f"sequence {sequence.number} {complaint}, or belongs to another cache")

    def _require_settled(self, sequence: CachedSequence) -> None:
        self._require_live(sequence, "has been freed")
        if sequence.reservation is not None:
            raise PagingError(
                f"the last step of sequence {sequence.number} is unfinished\nnote: write each layer, or cancel the step"
            )

    def _growth(self, sequence: CachedSequence, added: Any) -> Growth:
        self._require_settled(sequence)
        is_count = isinstance(added, int | float) or getattr(added, "ndim", 1) == 0
        tokens = None if is_count else token_ids(added)
        number = whole_number("a count of tokens", added if tokens is None else len(tokens), 0, LONGEST - len(sequence))
        return Growth(sequence.length, sequence.length + number, tokens if number else token_ids(()))

    def _sharing_their_ends(self, reservation: Reservation) -> list[CachedSequence]:
        """Those that must copy a block before they write to it. The last holder need not."""
        left: Counter[Block] = Counter()
        found = []
        for sequence, (start, end, _) in reservation.items():
            if start % self.block_size and end > start and (last := sequence.blocks[-1]).holders - left[last] > 1:
                left[last] += 1
                found.append(sequence)
        return found

    def _make_room(self, sequences: Collection[CachedSequence], needed: int) -> None:
        """Brings their blocks back from the host, and leaves so many free besides."""
        absent = (block for each in sequences for block in each.blocks if block.number == SWAPPED)
        returning = list(dict.fromkeys(absent)) if self._swapped else []
        short = needed + len(returning) - self._free
        forgotten = list(islice(self._idle, max(short, 0)))
        room = self.swap_blocks - self._swapped + len(returning)
        leaving = self._victims(sequences, min(short - len(forgotten), room))
        if short > len(forgotten) + len(leaving):
            raise PoolFullError(
                f"this step needs {needed + len(returning):,} more blocks, and only "
                f"{self._free + len(forgotten) + len(leaving):,} of the pool's {self.pool.blocks:,} can be had\n"
                "note: free a sequence, extend fewer at a time, or give the cache more `blocks` or `swap_blocks`"
            )
        saved = self._contents.save([block.number for block in leaving]) if leaving else []
        self._forget(forgotten)
        self.pool.release([block.number for block in leaving for _ in range(block.holders)])
        for block, contents in zip(leaving, saved, strict=True):
            block.number, block.saved = SWAPPED, contents
        self._free, self._swapped = self._free + len(leaving), self._swapped + len(leaving)
        if returning:
            self._swap_in(returning)

    def _victims(self, spared: Collection[CachedSequence], wanted: int) -> list[Block]:
        if wanted <= 0:
            return []
        busy = {block for each in self.sequences if each in spared or each.reservation for block in each.blocks}
        present = (block for each in self.sequences for block in each.blocks[::-1] if block.number != SWAPPED)
        return [block for block in dict.fromkeys(present) if block not in busy][:wanted]

    def _swap_in(self, blocks: list[Block]) -> None:
        places = self._allocate(len(blocks))
        try:
            self._contents.restore([block.saved for block in blocks], [place.number for place in places])
        except BaseException:
            self._drop(places)
            raise
        for block, place in zip(blocks, places, strict=True):
            block.number, block.saved = place.number, None
        self._swapped -= len(blocks)
        self.pool.retain([block.number for block in blocks for _ in range(block.holders - 1)])

    def _allocate(self, number: int) -> list[Block]:
        blocks = [Block(each) for each in self.pool.allocate(number)]
        self._free -= number
        return blocks

    def _hold(self, blocks: Collection[Block]) -> None:
        self.pool.retain([block.number for block in blocks if block.number != SWAPPED])
        for block in blocks:
            block.holders += 1
            self._idle.pop(block, None)

    def _drop(self, blocks: Collection[Block]) -> None:
        """Blocks that turn idle are later forgotten in this order, so give the end of a sequence first."""
        self.changes += 1
        self.pool.release([block.number for block in blocks if block.number != SWAPPED])
        for block in blocks:
            block.holders -= 1
            if block.holders == 1 and block.digest:
                self._idle[block] = None
            elif not block.holders and block.number == SWAPPED:
                self._swapped -= 1
            elif not block.holders:
                self._free += 1
        if unwanted := [block for block in blocks if block.number == SWAPPED and block in self._idle]:
            self._forget(unwanted)

    def _forget(self, idle: Iterable[Block]) -> None:
        blocks = list(idle)
        for block in blocks:
            del self.prefixes[block.digest or b""], self._idle[block]
            block.digest = None
        self._drop(blocks)
