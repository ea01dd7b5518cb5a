"""How a kernel reports a failed check without a trap, which on a card would spoil every later launch.

A kernel's last parameter points to a zeroed record. The first thread to fail fills it in, and each that fails exits.
"""

from __future__ import annotations

from typing import NamedTuple

from heddle.errors import Location

RECORD_FORMAT = "<I3I3I4xqq"
"""For `struct`: the site's number from 1, the block, the thread, and two numbers for the message."""


class FaultSite(NamedTuple):
    location: Location
    message: str
    """For `str.format`, with the record's two numbers."""
