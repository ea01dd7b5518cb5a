"""Quantum circuits: a builder, a dialect with linear types, rewrites, OpenQASM, QIR and a simulator."""

from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import CircuitError, Gate, Measurement, Pauli
from heddle.dialects.quantum.simulator import sample, state_vector

__all__ = ["Circuit", "CircuitError", "Gate", "Measurement", "Pauli", "sample", "state_vector"]
