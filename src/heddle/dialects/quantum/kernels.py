"""The simulator's kernels. The state is pairs of floats: each amplitude's real part, and then its imaginary part."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import i32

THREADS = hd.const(128)


@hd.device
def _times(first: Any, second: Any) -> Any:
    return first[0] * second[0] - first[1] * second[1], first[0] * second[1] + first[1] * second[0]


@hd.kernel
def apply_pass(
    state: hd.DisjointSlice[Any],
    qubits: tuple[i32, ...],
    controls: i32,
    numbers: hd.Slice[Any],
    firsts: hd.Slice[i32],
    tables: i32,
) -> None:
    """A thread has the amplitudes that differ only in `qubits`. `numbers` is the matrix, and then the tables."""
    size, base = 1 << len(qubits), hd.block.x() * THREADS + hd.thread.x()
    if base >= len(state) >> len(qubits) + 1:
        return
    for qubit in hd.unroll(qubits):
        base += base & -(i32(1) << qubit)  # The bits from there up move, and leave a 0.
    if base & controls != controls:
        return
    with hd.unsafe():

        def pair(source: Any, at: int) -> Any:
            return source.unchecked[2 * at], source.unchecked[2 * at + 1]

        places = tuple(base + sum(i32(n >> k & 1) << qubits[k] for k in range(len(qubits))) for n in range(size))
        old = tuple(pair(state, place) for place in places)
        for row in hd.unroll(range(size)):
            real, imaginary = _times(pair(numbers, row * size), old[0])
            for n in hd.unroll(range(1, size)):
                factor = pair(numbers, row * size + n)
                real = hd.fma(-factor[1], old[n][1], hd.fma(factor[0], old[n][0], real))
                imaginary = hd.fma(factor[1], old[n][0], hd.fma(factor[0], old[n][1], imaginary))
            for table in range(tables):
                entry = size * (size + 256 * table + (base >> firsts.unchecked[table] & 255)) + row
                real, imaginary = _times(pair(numbers, entry), (real, imaginary))
            state.unchecked[2 * places[row]], state.unchecked[2 * places[row] + 1] = real, imaginary


@hd.kernel
def reset(state: hd.DisjointSlice[Any]) -> None:
    for i in hd.thread.grid_stride(len(state)):
        state[i] = i == 0


@hd.kernel
def chunk_weights(state: hd.Slice[Any], ones: i32, weights: hd.DisjointSlice[Any]) -> None:
    """For each of some equal chunks: the probability of its amplitudes whose index has those bits set."""
    length, total = len(state) // len(weights), state.dtype(0)
    for at in range(hd.block.x() * length + hd.thread.x(), (hd.block.x() + 1) * length, THREADS):
        total += state[at] * state[at] if at >> 1 & ones == ones else state.dtype(0)
    weights[hd.block.index()] = hd.block.sum(total)
