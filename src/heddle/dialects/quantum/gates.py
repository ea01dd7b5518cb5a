"""Gates. An angle is a fraction, and stands for that multiple of π."""

from __future__ import annotations

import math
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from heddle.errors import HeddleError

MOST_QUBITS, MOST_STEPS = 1 << 16, 1 << 20


class CircuitError(HeddleError):
    """A circuit that breaks a rule."""


class Pauli(StrEnum):
    X = "X"
    Y = "Y"
    Z = "Z"


_MATRICES: dict[str | None, Any] = {
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.array([[1, 0], [0, -1]]),
    "h": np.array([[1, 1], [1, -1]]) / math.sqrt(2),
}
PERIODS = {"power": 2, "rotation": 4}


class Unitary(NamedTuple):
    """A `power` is the Pauli operator raised to the angle, and a `rotation` is exp(-iπ angle P / 2).

    They differ by a phase, which a control makes visible. The other kinds are `h` and `swap`.
    """

    kind: str
    pauli: Pauli | None = None
    angle: Fraction = Fraction(0)

    def turned(self, angle: Fraction) -> Unitary:
        """With that angle, brought into its domain."""
        half = Fraction(PERIODS[self.kind], 2)
        return self._replace(angle=half - (half - angle) % PERIODS[self.kind])

    @property
    def adjoint(self) -> Unitary:
        return self.turned(-self.angle) if self.pauli else self

    @property
    def matrix(self) -> Any:
        if not self.pauli:
            return _MATRICES[self.kind]
        plus, minus = (np.eye(2) + _MATRICES[self.pauli]) / 2, (np.eye(2) - _MATRICES[self.pauli]) / 2
        if self.kind == "power":
            return plus + _phase(self.angle) * minus
        return _phase(-self.angle / 2) * plus + _phase(self.angle / 2) * minus


def _phase(angle: Fraction) -> complex:
    """Exact at quarter turns."""
    quarters, rest = divmod(2 * angle, 1)
    return complex((1, 1j, -1, -1j)[quarters % 4] * np.exp(0.5j * math.pi * float(rest)))


NAMED = {
    **{name: Unitary(name) for name in ("h", "swap")},
    **{pauli.lower(): Unitary("power", pauli, Fraction(1)) for pauli in Pauli},
    **{
        name + ending: Unitary("power", pauli, Fraction(sign, root))
        for name, pauli, root in (("s", Pauli.Z, 2), ("t", Pauli.Z, 4), ("sx", Pauli.X, 2))
        for ending, sign in (("", 1), ("dg", -1))
    },
}
NAMES = {unitary: name for name, unitary in NAMED.items()}
_TO_Z = {Pauli.X: ["h"], Pauli.Y: ["sdg", "h"]}


class Gate(NamedTuple):
    """It has one target, or for a swap two."""

    unitary: Unitary
    targets: tuple[int, ...]
    controls: tuple[int, ...] = ()

    @property
    def qubits(self) -> tuple[int, ...]:
        return self.controls + self.targets

    @property
    def is_diagonal(self) -> bool:
        return self.unitary.pauli is Pauli.Z


class Measurement(NamedTuple):
    qubit: int
    bit: int


def around_z(gate: Gate) -> tuple[list[Gate], Gate, list[Gate]]:
    """The gate along Z, with the changes of basis before and after it."""
    before = [Gate(NAMED[name], gate.targets) for name in _TO_Z.get(gate.unitary.pauli or Pauli.Z, [])]
    after = [each._replace(unitary=each.unitary.adjoint) for each in reversed(before)]
    return before, gate._replace(unitary=gate.unitary._replace(pauli=Pauli.Z)), after


def without_swap(gate: Gate) -> list[Gate]:
    if gate.unitary.kind != "swap":
        return [gate]
    outer = Gate(NAMED["x"], gate.targets[:1], gate.targets[1:])
    return [outer, Gate(NAMED["x"], gate.targets[1:], (*gate.controls, gate.targets[0])), outer]


def check_places(unitary: Unitary | None, targets: tuple[int, ...], controls: tuple[int, ...], qubits: int) -> None:
    for index in (*controls, *targets):
        if not 0 <= index < qubits:
            raise CircuitError(f"the index {index} is out of range: there are {qubits} qubits")
    if both := set(controls) & set(targets):
        raise CircuitError(f"qubit {min(both)} is both a control and a target")
    if len({*controls, *targets}) < len(controls) + len(targets):
        raise CircuitError("a qubit is named twice")
    if unitary and unitary.kind == "swap" and len(targets) != 2:
        raise CircuitError(f"a swap has two targets, not {len(targets)}")
    if not targets:
        raise CircuitError("there is no target")
