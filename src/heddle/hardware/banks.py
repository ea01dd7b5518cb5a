"""The conflicts that `heddle.layout` counts, remembered, since a program has few patterns of access."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from heddle.hardware.launch import Mask, Words
from heddle.layout.banks import Conflicts, conflicts

_IDLE = -1


def bank_patterns(addresses: Words, active: Mask) -> Words:
    return np.where(active, addresses, _IDLE)


@lru_cache(1 << 14)
def shared_conflicts(instruction: str, pattern: bytes) -> Conflicts:
    """`pattern` is one warp's."""
    return conflicts(instruction, [None if at == _IDLE else at for at in np.frombuffer(pattern, np.int64).tolist()])
