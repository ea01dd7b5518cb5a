"""Finds full blocks by all the tokens up to their end."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.library.paging.errors import PagingError

Tokens = NDArray[np.int64]


def token_ids(tokens: Any) -> Tokens:
    """A copy."""
    try:
        found = np.array(tokens.tolist() if hasattr(tokens, "tolist") else tokens)
    except ValueError:
        found = np.array(None)
    if found.ndim != 1 or (found.size and found.dtype.kind not in "iu"):
        raise PagingError(f"tokens must be a list of integers, not {tokens!r:.60}")
    return found.astype(np.int64)


def digests(before: bytes, tokens: Tokens, block_size: int) -> Iterator[bytes]:
    """One for each full block, given that of the block before. A collision would show one user another's text."""
    for end in range(block_size, len(tokens) + 1, block_size):
        before = blake2b(before + tokens[end - block_size : end].tobytes(), digest_size=32).digest()
        yield before
