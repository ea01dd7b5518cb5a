"""The kernel that puts new keys and values into their slots."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import i32, i64, u32
from heddle.library.attention.parts import Pages, Sizes, Tokens


@hd.kernel
def write_slots(
    sizes: Sizes, heads: i32, blocks: i32, slots: Any, key: Tokens, value: Tokens, keys: Pages, values: Pages
) -> None:
    """A block for each token."""
    token, words = hd.block.x(), sizes.head * key.data.dtype.size // 4
    with hd.unsafe():
        number = i64(slots[token])
        if number == -1:
            return
        if not 0 <= number < i64(blocks) * sizes.block:
            raise IndexError(f"token {token} has the slot {number}, which the cache does not have")
        block, slot = divmod(number, sizes.block)
        for head in range(hd.thread.x() // 32, heads, hd.block.size_x() // 32):
            for new, pages in hd.unroll(((key, keys), (value, values))):
                source = hd.pointer_cast(new.at(token, head), u32)
                target = hd.pointer_cast(pages.at(block, slot, head), u32)
                for word in range(hd.warp.lane(), words, 32):
                    target[word] = source[word]
