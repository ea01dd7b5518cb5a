"""What the scan's kernels are given. For each head, with a state of `state size` rows and `head size` columns:

    state = exp(dt * a) * state + dt * outer(b, x)
    y = c @ state + d * x

A sequence is cut into *segments* that run side by side. A first pass finds what each adds to the state, `carry` turns
those into the state at each one's start, and a second pass gives the outputs. One segment needs only the second.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import heddle as hd
from heddle import f32, i32, i64, u32


class Series(NamedTuple):
    """Strides count elements."""

    data: Any
    batch_stride: Any
    token_stride: Any
    head_stride: Any

    def at(self, batch: int, token: int, head: int) -> Any:
        return self.data + (
            i64(batch) * self.batch_stride + i64(token) * self.token_stride + i64(head) * self.head_stride
        )


class Piece(NamedTuple):
    """One segment of one head."""

    number: Any
    batch: Any
    head: Any
    group: Any
    begin: Any
    end: Any


class Problem(NamedTuple):
    x: Series
    dt: Series
    a: Any
    b: Series
    c: Series
    d: Any
    has_d: Any
    scales: Any
    """Of x, b and c."""
    length: Any
    heads: Any
    groups: Any
    head_size: Any
    state_size: Any
    segments: Any
    segment_length: Any

    def piece(self, number: int) -> Piece:
        rest, segment = divmod(u32(number), max(u32(self.segments), 1))
        batch, head = divmod(rest, max(u32(self.heads), 1))
        begin, group = i32(segment) * self.segment_length, head // max(u32(self.heads) // max(u32(self.groups), 1), 1)
        return Piece(
            number, i32(batch), i32(head), i32(group), begin, begin + min(self.segment_length, self.length - begin)
        )

    def state_of(self, states: Any, number: int) -> Any:
        return states + i64(number) * self.state_size * self.head_size

    def skip(self, head: int) -> Any:
        with hd.unsafe():
            return self.d[head] if self.has_d else f32(0)


class Pass(NamedTuple):
    """The states are one for each piece, and may be the same memory."""

    first_states: Any
    has_first_states: Any
    last_states: Any
    y: Any
    """A series in the second pass, and None in the first."""
    log_decays: Any
    """In the first pass: the logarithm of what each piece keeps of the state before it."""


@hd.kernel
def carry(size: i32, segments: i32, initial: Any, has_initial: bool, states: Any, log_decays: Any, final: Any) -> None:
    """A thread for each element of each head's state, which has `size`."""
    head, part = divmod(hd.block.x(), max((size + hd.block.size_x() - 1) // hd.block.size_x(), 1))
    at = part * hd.block.size_x() + hd.thread.x()
    if at < size:
        with hd.unsafe():
            state = initial[i64(head) * size + at] if has_initial else f32(0)
            for piece in range(head * segments, (head + 1) * segments):
                own = states + (i64(piece) * size + at)
                own[0], state = state, state * math.exp(log_decays[piece]) + own[0]
            final[i64(head) * size + at] = state
