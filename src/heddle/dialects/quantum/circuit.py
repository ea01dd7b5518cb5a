"""The builder."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Rational
from pathlib import Path
from typing import Any, Self, TypeAlias

from heddle.dialects.quantum.gates import (
    MOST_QUBITS,
    MOST_STEPS,
    NAMED,
    CircuitError,
    Gate,
    Measurement,
    Pauli,
    Unitary,
    check_places,
)
from heddle.extras import require_extra
from heddle.whole_files import read_text

Qubits: TypeAlias = int | Iterable[int]
Angle: TypeAlias = Fraction | int | str


def _listed(qubits: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, qubits if isinstance(qubits, Iterable) else [qubits]))
    except TypeError:
        raise CircuitError(f"qubits are integers, not {qubits!r}") from None


def _exact(angle: Angle) -> Fraction:
    try:
        if isinstance(angle, Rational) or (isinstance(angle, str) and "e" not in angle.lower()):
            return Fraction(str(angle))
    except (ValueError, ZeroDivisionError):
        pass
    raise CircuitError(f"an angle is an exact multiple of π, such as '1/4' or Fraction(1, 4), and not {angle!r}")


def _named(name: str) -> Any:
    def method(self: Circuit, targets: Qubits, controls: Qubits = ()) -> Circuit:
        return self.apply(NAMED[name], targets, controls)

    return method


def _turning(kind: str, pauli: Pauli) -> Any:
    def method(self: Circuit, angle: Angle, targets: Qubits, controls: Qubits = ()) -> Circuit:
        return self.apply(Unitary(kind, pauli).turned(_exact(angle)), targets, controls)

    return method


@dataclass
class Circuit:
    """Qubit 0 is the lowest bit of an amplitude's index. A gate goes on each target, and returns the circuit."""

    qubits: int = 0
    steps: list[Gate | Measurement] = field(default_factory=list)
    bits: int = 0

    def __post_init__(self) -> None:
        self.register(0)

    def register(self, size: int) -> range:
        """New qubits, in |0⟩."""
        if size < 0 or not 0 <= self.qubits + size <= MOST_QUBITS:
            raise CircuitError(f"a circuit has from 0 to {MOST_QUBITS:,} qubits")
        self.qubits += size
        return range(self.qubits - size, self.qubits)

    h, x, y, z, s, sdg, t, tdg, sx, sxdg = map(_named, "h x y z s sdg t tdg sx sxdg".split())
    rx, ry, rz = (_turning("rotation", pauli) for pauli in Pauli)
    p = _turning("power", Pauli.Z)

    def cx(self, controls: Qubits, targets: Qubits) -> Self:
        return self.apply(NAMED["x"], targets, controls)

    def cz(self, controls: Qubits, targets: Qubits) -> Self:
        return self.apply(NAMED["z"], targets, controls)

    def swap(self, first: int, second: int, controls: Qubits = ()) -> Self:
        return self.apply(NAMED["swap"], (first, second), controls)

    def apply(self, unitary: Unitary, targets: Qubits, controls: Qubits = ()) -> Self:
        targets, controls = _listed(targets), _listed(controls)
        check_places(unitary, targets, controls, self.qubits)
        groups = [targets] if unitary.kind == "swap" else [(each,) for each in targets]
        return self._add([Gate(unitary, each, controls) for each in groups])

    def measure(self, qubits: Qubits, bits: Qubits | None = None) -> Self:
        """In the Z basis, into those bits, or else into new ones."""
        qubits = _listed(qubits)
        check_places(None, qubits, (), self.qubits)
        bits = tuple(range(self.bits, self.bits + len(qubits))) if bits is None else _listed(bits)
        if len(bits) != len(qubits) or not all(0 <= bit < MOST_QUBITS for bit in bits):
            raise CircuitError(f"{len(qubits)} qubits need as many bits, each from 0 to {MOST_QUBITS - 1:,}")
        self.bits = max(self.bits, max(bits) + 1)
        return self._add(list(map(Measurement, qubits, bits)))

    def append(self, other: Circuit, qubits: Qubits | None = None, controls: Qubits = ()) -> Self:
        """Another circuit's gates, on those qubits."""
        places, controls = _listed(range(other.qubits) if qubits is None else qubits), _listed(controls)
        check_places(None, places, controls, self.qubits)
        if len(places) != other.qubits:
            raise CircuitError(f"the circuit has {other.qubits} qubits, and is given {len(places)}")
        place = places.__getitem__
        gates = other._gates("appended")
        return self._add([Gate(u, tuple(map(place, own)), (*controls, *map(place, more))) for u, own, more in gates])

    def adjoint(self) -> Circuit:
        gates = reversed(self._gates("undone"))
        return Circuit(self.qubits, [gate._replace(unitary=gate.unitary.adjoint) for gate in gates])

    def with_results(self) -> Circuit:
        """Itself, or if it measures nothing, a copy that measures every qubit."""
        if len(self.gates) < len(self.steps) or not self.qubits:
            return self
        return Circuit(self.qubits, list(self.steps)).measure(range(self.qubits))

    @property
    def gates(self) -> list[Gate]:
        return [step for step in self.steps if isinstance(step, Gate)]

    @property
    def t_count(self) -> int:
        """The gates with no control whose angle is an odd multiple of π/4."""
        return sum(gate.unitary.angle.denominator == 4 and not gate.controls for gate in self.gates)

    def _gates(self, purpose: str) -> list[Gate]:
        if len(gates := self.gates) < len(self.steps):
            raise CircuitError(f"a circuit that measures cannot be {purpose}")
        return gates

    def _add(self, steps: list[Any]) -> Self:
        if len(self.steps) + len(steps) > MOST_STEPS:
            raise CircuitError(f"a circuit may have {MOST_STEPS:,} gates and measurements")
        self.steps += steps
        return self

    def optimised(self) -> Circuit:
        """With fewer gates, and the same unitary, to its phase."""
        require_extra("quantum", "xdsl")
        from heddle.dialects.quantum.rewrites import optimise

        return optimise(self)

    def to_mlir(self) -> str:
        require_extra("quantum", "xdsl")
        from heddle.dialects.quantum.modules import to_text

        return to_text(self)

    def to_qasm(self) -> str:
        require_extra("quantum", "openqasm3")
        from heddle.dialects.quantum.qasm_writer import to_qasm

        return to_qasm(self)

    def to_qir(self) -> str:
        require_extra("quantum", "pyqir")
        from heddle.dialects.quantum.qir import to_qir

        return to_qir(self.with_results())

    @staticmethod
    def from_mlir(text: str, file: str = "<mlir>") -> Circuit:
        require_extra("quantum", "xdsl")
        from heddle.dialects.quantum.modules import from_text

        return from_text(text, file)

    @staticmethod
    def from_qasm(text: str, file: str = "<qasm>") -> Circuit:
        require_extra("quantum", "openqasm3", "antlr4")
        from heddle.dialects.quantum.qasm_reader import from_qasm

        return from_qasm(text, file)

    @staticmethod
    def read(path: str | Path) -> Circuit:
        """MLIR if its name ends in `.mlir`, and otherwise OpenQASM."""
        reader = Circuit.from_mlir if Path(path).suffix == ".mlir" else Circuit.from_qasm
        return reader(read_text(Path(path)), str(path))
