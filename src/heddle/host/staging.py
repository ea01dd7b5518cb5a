"""Lends a card the arrays that lie in the host's memory, for one launch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from heddle.host import runtime
from heddle.host.streams import Stream
from heddle.host.uses import Use

_ALIGNMENT = 256


@contextmanager
def staged(uses: Sequence[Use], stream: Stream) -> Iterator[dict[int, int]]:
    """Gives each use's slot an address on the card. What may be written is copied back, even after a failed check."""
    device, places = stream.context.ordinal, {use.slot: 0 for use in uses}
    blocks: list[int] = []

    def copy(to: int, source: int, size: int, direction: int) -> None:
        runtime.call(device, "cudaMemcpyAsync", to, source, size, direction, stream.handle)

    try:
        for begin, end, members in _runs(uses):
            blocks.append(stream.context.allocate(end - begin, stream.handle))
            copy(blocks[-1], begin, end - begin, runtime.HOST_TO_DEVICE)
            places |= {use.slot: blocks[-1] + use.view.address - begin for use in members}
        yield places
        for use in uses:
            begin, end = use.view.span
            if use.writes and begin < end:
                copy(begin, places[use.slot], end - begin, runtime.DEVICE_TO_HOST)
        runtime.call(device, "cudaStreamSynchronize", stream.handle)
    finally:
        for block in blocks:
            runtime.status_of(device, "cudaFreeAsync", block, stream.handle)


def _runs(uses: Sequence[Use]) -> list[tuple[int, int, list[Use]]]:
    """Arrays that overlap on the host must overlap in the same way on the card."""
    runs: list[tuple[int, int, list[Use]]] = []
    for use in sorted(uses, key=lambda use: use.view.address):
        begin, end = use.view.span
        if begin == end:
            continue
        if runs and begin < runs[-1][1]:
            first, last, members = runs[-1]
            # The copy may start early only inside the same page, which keeps every member's alignment.
            runs[-1] = first - first % _ALIGNMENT, max(last, end), [*members, use]
        else:
            runs.append((begin, end, [use]))
    return runs
