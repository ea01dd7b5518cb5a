"""Reads OpenQASM 2 and 3, with the reference parser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from openqasm3 import ast

from heddle.dialects.quantum.angles import CONSTANTS, Number, evaluate
from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import MOST_QUBITS, MOST_STEPS, NAMED, CircuitError, Gate, Pauli, Unitary
from heddle.dialects.quantum.qasm_syntax import statements
from heddle.errors import CompileError, Location, unknown_name

_TURNING = {"p": Unitary("power", Pauli.Z), **{f"r{pauli.lower()}": Unitary("rotation", pauli) for pauli in Pauli}}
_CONTROLLED = "cx cy cz ch cs csdg csx cp cphase cu1 cu3 crx cry crz cswap ccx ccz".split()
_INCLUDES = ("stdgates.inc", "qelib1.inc")
Definitions = dict[str, tuple[Any, "Definitions"]]
"""Each gate that is defined, with those that were before it."""


def from_qasm(text: str, file: str) -> Circuit:
    reader = _Reader(dict(_standard_gates()))
    for statement in statements(text, file):
        try:
            reader.read(statement)
        except (CircuitError, RecursionError) as error:
            message = str(error) if isinstance(error, CircuitError) else "this is nested too deeply"
            raise CompileError(
                message, Location(file, statement.span.start_line, statement.span.start_column + 1)
            ) from None
    return reader.circuit


@cache
def _standard_gates() -> Definitions:
    reader, path = _Reader({}), Path(__file__).with_name("standard_gates.qasm")
    for statement in statements(path.read_text(), str(path)):
        reader.read(statement)
    return reader.definitions


class _Reader:
    def __init__(self, definitions: Definitions) -> None:
        self.circuit, self.definitions, self.constants = Circuit(), definitions, dict(CONSTANTS)
        self.qubits: dict[str, range | int] = {}
        self.bits: dict[str, range | int] = {}
        self.defined: set[str] = set()
        self.calls = 0

    def read(self, node: Any) -> None:
        if isinstance(node, ast.QuantumGate | ast.QuantumPhase):
            operands = [self._places(each, self.qubits) for each in node.qubits]
            if len(lengths := {len(each) for each in operands if isinstance(each, Sequence)}) > 1:
                raise CircuitError("these registers differ in size")
            for n in range(max(lengths, default=1)):
                qubits = [each[n] if isinstance(each, Sequence) else each for each in operands]
                for gate in self._gates(node, qubits, self.constants, self.definitions):
                    if gate.targets:  # A phase of the whole circuit cannot be seen.
                        self.circuit.apply(*gate)
        elif isinstance(node, ast.QuantumMeasurementStatement) and node.target:
            self._measure(node.measure, self._places(node.target, self.bits))
        elif isinstance(node, ast.QubitDeclaration):
            self._declare(self.qubits, node.qubit.name, self.circuit.register(self._size(node.size)), node.size)
        elif isinstance(node, ast.ClassicalDeclaration) and isinstance(node.type, ast.BitType):
            bits = range(self.circuit.bits, self.circuit.bits + self._size(node.type.size))
            self._declare(self.bits, node.identifier.name, bits, node.type.size)
            self.circuit.bits = bits.stop
            if node.init_expression:
                self._measure(node.init_expression, bits)
        elif isinstance(node, ast.ConstantDeclaration) and isinstance(
            node.type, ast.IntType | ast.UintType | ast.FloatType | ast.AngleType
        ):
            value = evaluate(node.init_expression, self.constants)
            self.constants[node.identifier.name] = (
                Number(Fraction(value.integer)) if isinstance(node.type, ast.IntType | ast.UintType) else value
            )
        elif isinstance(node, ast.QuantumGateDefinition):
            self._define(node)
        elif isinstance(node, ast.Include):
            if node.filename not in _INCLUDES:
                raise CircuitError(f"only {' and '.join(_INCLUDES)} can be included")
        elif isinstance(node, ast.QuantumBarrier):
            for each in node.qubits:
                self._places(each, self.qubits)
        else:
            raise _unsupported(node)

    def _define(self, node: Any) -> None:
        """A standard gate may be defined again, as Qiskit's files do."""
        names = [each.name for each in (*node.arguments, *node.qubits)]
        if node.name.name in self.defined or len(set(names)) < len(names):
            raise CircuitError(f"the gate '{node.name.name}', or one of its parameters, is defined twice")
        for call in node.body:
            if isinstance(call, ast.QuantumGate) and not _base(call.name.name, self.definitions):
                raise CircuitError(
                    f"at line {call.span and call.span.start_line}, the gate '{call.name.name}' is unknown"
                )
        self.defined.add(node.name.name)
        self.definitions = self.definitions | {node.name.name: (node, self.definitions)}

    def _size(self, node: Any) -> int:
        if not 1 <= (size := evaluate(node, self.constants).integer if node else 1) <= MOST_QUBITS - self.circuit.bits:
            raise CircuitError(f"a register has from 1 to {MOST_QUBITS:,} places")
        return size

    def _declare(self, names: dict[str, range | int], name: str, places: range, is_register: object) -> None:
        if name in self.qubits or name in self.bits:
            raise CircuitError(f"'{name}' is already declared")
        names[name] = places if is_register else places[0]

    def _measure(self, node: Any, bits: Any) -> None:
        if not isinstance(node, ast.QuantumMeasurement):
            raise CircuitError("a bit can only be given a measurement")
        self.circuit.measure(self._places(node.qubit, self.qubits), bits)

    def _places(self, node: Any, names: dict[str, range | int]) -> Any:
        name = node.name if isinstance(node, ast.Identifier) else node.name.name
        if name.startswith("$") and names is self.qubits:  # A device's own qubit, which is not declared.
            if any(not each.startswith("$") for each in names):
                raise CircuitError("a physical qubit cannot be used beside declared ones")
            self.circuit.register(max(int(name[1:20]) + 1 - self.circuit.qubits, 0))
            names[name] = int(name[1:20])
        if name not in names:
            raise CircuitError(unknown_name("qubit" if names is self.qubits else "bit", name, names))
        places: Any = names[name]
        for indices in getattr(node, "indices", ()):
            if isinstance(places, int) or (isinstance(indices, list) and len(indices) != 1):
                raise CircuitError(f"'{name}' does not take so many indices")
            places = self._indexed(places, indices[0] if isinstance(indices, list) else indices, name)
        return places

    def _indexed(self, places: Sequence[int], index: Any, name: str) -> Any:
        def position(node: Any) -> int:
            if not -len(places) <= (number := evaluate(node, self.constants).integer) < len(places):
                raise CircuitError(f"the index {number} is out of range: '{name}' has {len(places)}")
            return number % len(places)

        if isinstance(index, ast.DiscreteSet):
            return [places[position(each)] for each in index.values]
        if not isinstance(index, ast.RangeDefinition):
            return places[position(index)]
        if not (step := evaluate(index.step, self.constants).integer if index.step else 1):
            raise CircuitError("a range's step cannot be 0")
        ends = (0, len(places) - 1)[:: 1 if step > 0 else -1]
        first, last = (
            position(each) if each else end for each, end in zip((index.start, index.end), ends, strict=True)
        )
        return [places[n] for n in range(first, last + (1 if step > 0 else -1), step)]

    def _gates(self, node: Any, qubits: list[int], names: dict[str, Number], known: Definitions) -> list[Gate]:
        """A phase with no control is a gate with no target."""
        self.calls += 1
        if self.calls > 4 * MOST_STEPS:
            raise CircuitError(f"a circuit may have {MOST_STEPS:,} gates and measurements")
        if len(set(qubits)) < len(qubits):
            raise CircuitError("a qubit is named twice; a control cannot also be a target")
        controls, flipped, power = list[int](), list[int](), 1
        for modifier in node.modifiers:
            kind, count = modifier.modifier.name, evaluate(modifier.argument, names).integer if modifier.argument else 1
            if kind in ("inv", "pow"):
                power *= -1 if kind == "inv" else count
                continue
            if not 0 < count <= len(qubits):
                raise CircuitError(f"there are not {count} qubits for the controls")
            controls, flipped, qubits = (
                controls + qubits[:count],
                flipped + qubits[:count] * (kind == "negctrl"),
                qubits[count:],
            )
        if isinstance(node, ast.QuantumPhase):
            gates = [Gate(_TURNING["p"].turned(evaluate(node.argument, names).angle), ())]
        else:
            gates = self._called(node.name.name, [evaluate(each, names) for each in node.arguments], qubits, known)
        if abs(power) * max(len(gates), 1) > MOST_STEPS:
            raise CircuitError(f"a circuit may have {MOST_STEPS:,} gates and measurements")
        gates = [gate._replace(unitary=gate.unitary.adjoint) for gate in reversed(gates)] if power < 0 else gates
        flips = [Gate(NAMED["x"], (qubit,)) for qubit in flipped]
        return flips + [_controlled(gate, controls) for gate in gates] * abs(power) + flips

    def _called(self, name: str, arguments: list[Number], qubits: list[int], known: Definitions) -> list[Gate]:
        def require_counts(parameters: int, operands: int) -> None:
            if (len(arguments), len(qubits)) != (parameters, operands):
                raise CircuitError(
                    f"{name} takes {parameters} angles and {operands} qubits, not {len(arguments)} and {len(qubits)}"
                )

        if not (base := _base(name, known)):
            raise CircuitError(unknown_name("gate", name, [*NAMED, *_TURNING, *known, *_CONTROLLED]))
        controls = len(name) - len(base)
        if base in known:
            definition, earlier = known[base]
            require_counts(len(definition.arguments), controls + len(definition.qubits))
            names = self.constants | {
                each.name: value for each, value in zip(definition.arguments, arguments, strict=True)
            }
            own = {each.name: qubit for each, qubit in zip(definition.qubits, qubits[controls:], strict=True)}
            gates = self._expanded(definition.body, own, names, earlier)
        else:
            require_counts(int(base in _TURNING), controls + 1 + (base == "swap"))
            gates = [Gate(NAMED.get(base) or _TURNING[base].turned(arguments[0].angle), tuple(qubits[controls:]))]
        return [_controlled(gate, qubits[:controls]) for gate in gates]

    def _expanded(self, body: list[Any], qubits: Any, names: dict[str, Number], known: Definitions) -> list[Gate]:
        gates: list[Gate] = []
        for node in body:
            if isinstance(node, ast.QuantumGate | ast.QuantumPhase):
                if not all(isinstance(each, ast.Identifier) and each.name in qubits for each in node.qubits):
                    line = node.span and node.span.start_line
                    raise CircuitError(f"at line {line}, a gate's body names a qubit that is not its own")
                gates += self._gates(node, [qubits[each.name] for each in node.qubits], names, known)
            elif not isinstance(node, ast.QuantumBarrier):
                raise _unsupported(node)
            if len(gates) > MOST_STEPS:
                raise CircuitError(f"a circuit may have {MOST_STEPS:,} gates and measurements")
        return gates


def _base(name: str, known: Definitions) -> str | None:
    """The gate that it names, without its controls."""
    if name in known or name in NAMED or name in _TURNING:
        return name
    return name.lstrip("c") if name in _CONTROLLED else None


def _controlled(gate: Gate, controls: list[int]) -> Gate:
    if gate.targets:
        return gate._replace(controls=(*controls, *gate.controls))
    return Gate(gate.unitary, tuple(controls[-1:]), tuple(controls[:-1]))


def _unsupported(node: Any) -> CircuitError:
    words = re.sub(r"(?<=.)(?=[A-Z][a-z])", " ", type(node).__name__.replace("IO", "InputOrOutput")).lower()
    return CircuitError(f"this {words} is not supported: a circuit has only gates, and measurements into bits")
