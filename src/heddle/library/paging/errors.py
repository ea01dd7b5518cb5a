"""What the cache refuses. Nothing has changed when one of these is raised."""

from __future__ import annotations

import operator
from typing import Any

from heddle.errors import HeddleError


class PagingError(HeddleError):
    """A double free, or another call that makes no sense in the cache's state."""


class PoolFullError(PagingError):
    """There are too few blocks, even after dropping cached prefixes and swapping."""


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if isinstance(value, bool) or not least <= number <= most:
        raise PagingError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}")
    return number
