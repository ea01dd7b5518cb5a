"""Random circuits, each with a twin that Qiskit builds from the same calls."""

import math
import random
from fractions import Fraction

import numpy as np

from heddle.dialects.quantum import Circuit

FIXED, TURNING = "h x y z s sdg t tdg sx sxdg".split(), ["rx", "ry", "rz", "p"]


def random_calls(qubits, count, seed, names=(*FIXED, *TURNING, "swap"), controls=(0, 0, 0, 1, 1, 2, 4)):
    chance = random.Random(seed)
    for _ in range(count):
        name = chance.choice([each for each in names if each != "swap" or qubits > 1])
        width = 1 + (name == "swap")
        places = chance.sample(range(qubits), min(width + chance.choice(controls), qubits))
        angles = [Fraction(chance.randint(-16, 16), chance.choice((1, 2, 4, 7)))] * (name in TURNING)
        yield name, angles, places[:width], places[width:]


def built(qubits, calls):
    circuit = Circuit(qubits)
    for name, angles, targets, controls in calls:
        getattr(circuit, name)(*angles, *targets, controls=controls)
    return circuit


def in_qiskit(qubits, calls):
    from qiskit import QuantumCircuit
    from qiskit.circuit.library import get_standard_gate_name_mapping

    circuit, gates = QuantumCircuit(qubits), get_standard_gate_name_mapping()
    for name, angles, targets, controls in calls:
        gate = gates[name].base_class(*(float(angle) * math.pi for angle in angles))
        circuit.append(gate.control(len(controls), annotated=True) if controls else gate, controls + targets)
    return circuit


def applied(circuit, states):
    """Gate by gate, to each column."""
    states, index = states.astype(complex), np.arange(len(states))
    for unitary, targets, controls in circuit.gates:
        mask, first = sum(1 << control for control in controls), 1 << targets[0]
        if unitary.kind == "swap":
            low = index[index & (mask | first | 1 << targets[1]) == mask | first]
            pairs, matrix = np.array([low, low ^ first ^ 1 << targets[1]]), np.array([[0, 1], [1, 0]])
        else:
            low = index[index & (mask | first) == mask]
            pairs, matrix = np.array([low, low | first]), unitary.matrix
        states[pairs] = np.tensordot(matrix, states[pairs], 1)
    return states


def unitary_of(circuit):
    return applied(circuit, np.eye(1 << circuit.qubits))


def state_of(circuit):
    return applied(circuit, np.eye(1 << circuit.qubits, 1))[:, 0]
