"""Fuses gates into passes over the state.

A pass multiplies by a dense matrix on a few qubits, and then by any number of diagonal gates. Those are gathered in
tables, each for the pass's own qubits and one byte of the index, so a layer of a Fourier transform costs one pass.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from heddle.dialects.quantum.gates import Gate, without_swap

DENSE_QUBITS, TABLE_BITS = 3, 8
_HORIZON = 400
"""How many gates ahead a pass looks."""


class Pass(NamedTuple):
    qubits: tuple[int, ...]
    """Rising. The first is the lowest bit of the matrix's index."""
    matrix: Any
    tables: dict[int, Any]
    """By their first bit. Each has a row for each byte, and a column for each of the matrix's rows."""
    controls: int = 0
    """The bits that must be set for the pass to apply."""


def fuse(gates: Sequence[Gate], qubits: int) -> Iterator[Pass]:
    left, width = deque(part for gate in gates for part in without_swap(gate)), min(DENSE_QUBITS, qubits)
    while left:
        ahead = [left.popleft() for _ in range(min(len(left), _HORIZON))]
        own, dense, diagonal = _gathered(ahead, width)
        if taken := {*dense, *diagonal}:
            yield _pass(_filled(own, width, qubits), [ahead[n] for n in sorted(dense)], [ahead[n] for n in diagonal])
        else:
            taken, (unitary, targets, controls) = {0}, ahead[0]
            yield single_pass(unitary.matrix, targets[0], qubits, controls)
        left.extendleft(gate for n, gate in reversed(list(enumerate(ahead))) if n not in taken)


def single_pass(matrix: Any, target: int, qubits: int, controls: Sequence[int] = ()) -> Pass:
    own = _filled({target}, min(DENSE_QUBITS, qubits), qubits)
    whole = _embedded(matrix, own.index(target), [own.index(each) for each in controls if each in own], len(own))
    return Pass(own, whole, {}, sum(1 << each for each in controls if each not in own))


def _gathered(gates: list[Gate], width: int) -> tuple[set[int], list[int], list[int]]:
    """The qubits, and the numbers of the gates for the matrix and for the tables.

    A diagonal gate is put off until a dense one needs it to go first. No gate passes one that it does not commute with.
    """
    own, dense, put_off = set[int](), list[int](), list[int]()
    flipped, seen = set[int](), set[int]()  # By the gates that are left behind.
    for n, gate in enumerate(gates):
        is_free = flipped.isdisjoint(gate.qubits) and (gate.is_diagonal or gate.targets[0] not in seen)
        if is_free and gate.is_diagonal:
            put_off.append(n)
            continue
        needed = [each for each in put_off if gate.targets[0] in gates[each].qubits] if is_free else []
        if is_free and len(wider := own.union(gate.qubits, *(gates[each].qubits for each in needed))) <= width:
            own, dense, put_off = wider, [*dense, *needed, n], [each for each in put_off if each not in needed]
        else:
            seen.update(gate.qubits)
            flipped.update(() if gate.is_diagonal else gate.targets)
    diagonal = []
    for n in put_off:
        outside = sorted(set(gates[n].qubits) - own)
        while len(own) < width and len({qubit // TABLE_BITS for qubit in outside}) > 1:
            own.add(outside.pop())
        diagonal += [n] * (len({qubit // TABLE_BITS for qubit in outside}) <= 1)
    return own, dense, diagonal


def _filled(own: set[int], width: int, qubits: int) -> tuple[int, ...]:
    """With the highest qubits, since neighbouring threads then stay on neighbouring amplitudes."""
    others = [qubit for qubit in reversed(range(qubits)) if qubit not in own]
    return tuple(sorted([*own, *others[: width - len(own)]]))


def _embedded(matrix: Any, target: int, controls: list[int], width: int) -> Any:
    whole, index = np.eye(1 << width, dtype=complex), np.arange(1 << width)
    mask = sum(1 << control for control in controls)
    zeros = index[index & (mask | 1 << target) == mask]
    pairs = np.stack([zeros, zeros | 1 << target], axis=1)
    whole[pairs[:, :, None], pairs[:, None]] = matrix
    return whole


def _pass(own: tuple[int, ...], dense: list[Gate], diagonal: list[Gate]) -> Pass:
    matrix, tables = np.eye(1 << len(own), dtype=complex), dict[int, Any]()
    for unitary, (target,), controls in dense:
        matrix = _embedded(unitary.matrix, own.index(target), list(map(own.index, controls)), len(own)) @ matrix
    columns = sum((np.arange(len(matrix)) >> n & 1) << qubit for n, qubit in enumerate(own))
    for gate in diagonal:
        first = next((qubit // TABLE_BITS * TABLE_BITS for qubit in gate.qubits if qubit not in own), None)
        rows = (
            np.arange(1 << TABLE_BITS)[:, None] << first & ~sum(1 << each for each in own) if first is not None else 0
        )
        index, mask = rows | columns, sum(1 << control for control in gate.controls)
        factors = np.where(index & mask == mask, gate.unitary.matrix.diagonal()[index >> gate.targets[0] & 1], 1)
        if first is None:
            matrix = factors[:, None] * matrix
        else:
            tables[first] = tables.get(first, 1) * factors
    return Pass(own, matrix, tables)
