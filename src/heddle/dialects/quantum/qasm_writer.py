"""Writes OpenQASM 3, with the reference printer."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import openqasm3
from openqasm3 import ast

from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import NAMES, Gate, Unitary, around_z

_WITH_ONE_CONTROL = "x y z h p rx ry rz swap".split()


def to_qasm(circuit: Circuit) -> str:
    statements: list[Any] = [ast.Include("stdgates.inc")]
    if circuit.qubits:
        statements.append(ast.QubitDeclaration(ast.Identifier("q"), ast.IntegerLiteral(circuit.qubits)))
    if circuit.bits:
        statements.append(ast.ClassicalDeclaration(ast.BitType(ast.IntegerLiteral(circuit.bits)), ast.Identifier("c")))
    for step in circuit.steps:
        if isinstance(step, Gate):
            statements += map(_statement, _in_standard_gates(step))
        else:
            measured = ast.QuantumMeasurement(_place("q", step.qubit))
            statements.append(ast.QuantumMeasurementStatement(measured, _place("c", step.bit)))
    return str(openqasm3.dumps(ast.Program(statements, "3.0")))


def _in_standard_gates(gate: Gate) -> list[Gate]:
    if gate.unitary.kind != "power" or gate.unitary in NAMES:
        return [gate]
    before, along_z, after = around_z(gate)
    return [*before, along_z, *after]


def _statement(gate: Gate) -> Any:
    unitary: Unitary = gate.unitary
    name, arguments, modifiers = NAMES.get(unitary, ""), [], []
    if not name:
        name, arguments = "p" if unitary.kind == "power" else f"r{unitary.pauli}".lower(), [_angle(unitary.angle)]
    if (name, len(gate.controls)) == ("x", 2) or (name in _WITH_ONE_CONTROL and len(gate.controls) == 1):
        name = "c" * len(gate.controls) + name
    elif gate.controls:
        modifiers.append(ast.QuantumGateModifier(ast.GateModifierName.ctrl, ast.IntegerLiteral(len(gate.controls))))
    if name == "sxdg":
        name, modifiers = "sx", [*modifiers, ast.QuantumGateModifier(ast.GateModifierName.inv)]
    return ast.QuantumGate(modifiers, ast.Identifier(name), arguments, [_place("q", qubit) for qubit in gate.qubits])


def _place(register: str, index: int) -> Any:
    return ast.IndexedIdentifier(ast.Identifier(register), [[ast.IntegerLiteral(index)]])


def _angle(angle: Fraction) -> Any:
    node: Any = ast.Identifier("pi")
    if angle < 0:
        node = ast.UnaryExpression(ast.UnaryOperator["-"], node)
    for operator, number in (("*", abs(angle.numerator)), ("/", angle.denominator)):
        if number != 1:
            node = ast.BinaryExpression(ast.BinaryOperator[operator], node, ast.IntegerLiteral(number))
    return node
