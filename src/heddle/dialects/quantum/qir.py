"""Lowers a circuit to QIR. Its gates have at most two controls, so more are gathered into spare qubits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import pyqir
from pyqir import qis, rt

from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import NAMED, NAMES, Gate, Measurement, Pauli, Unitary, around_z, without_swap
from heddle.errors import InternalError

_NATIVE = {
    **{(name, 0): getattr(qis, name.replace("dg", "_adj")) for name in "h x y z s sdg t tdg swap".split()},
    **{("x", 1): qis.cx, ("z", 1): qis.cz, ("x", 2): qis.ccx},
}
_X, _RY = NAMED["x"], Unitary("rotation", Pauli.Y)


def to_qir(circuit: Circuit) -> str:
    """The output is one array of the bits, from bit 0. One that is never measured is read from a spare qubit."""
    steps = [
        part
        for step in circuit.steps
        for part in (_lowered(step, circuit.qubits) if isinstance(step, Gate) else [step])
    ]
    unmeasured = set(range(circuit.bits)) - {step.bit for step in steps if isinstance(step, Measurement)}
    steps += [Measurement(circuit.qubits, bit) for bit in sorted(unmeasured)]
    used = (qubit + 1 for step in steps for qubit in (step.qubits if isinstance(step, Gate) else [step.qubit]))
    module = pyqir.SimpleModule("circuit", max([circuit.qubits, *used]), circuit.bits)
    builder, qubits, results = module.builder, module.qubits, module.results
    null = pyqir.Constant.null(pyqir.PointerType(pyqir.IntType(module.context, 8)))
    rt.initialize(builder, null)
    for step in steps:
        if isinstance(step, Measurement):
            qis.mz(builder, qubits[step.qubit], results[step.bit])
        elif native := _NATIVE.get((NAMES.get(step.unitary, ""), len(step.controls))):
            native(builder, *(qubits[qubit] for qubit in step.qubits))
        else:  # With no control, a power is a rotation but for a phase that cannot be seen.
            getattr(qis, f"r{step.unitary.pauli}".lower())(
                builder, float(step.unitary.angle) * math.pi, qubits[step.targets[0]]
            )
    rt.array_record_output(builder, pyqir.const(pyqir.IntType(module.context, 64), circuit.bits), null)
    for result in results:
        rt.result_record_output(builder, result, null)
    if problem := pyqir.Module.from_ir(pyqir.Context(), text := module.ir()).verify():
        raise InternalError(problem)
    return text


def _lowered(gate: Gate, spare: int) -> Iterator[Gate]:
    """Qubits from `spare` up are |0⟩, and are left so."""
    unitary, targets, controls = gate
    if not controls or (NAMES.get(unitary), len(controls)) in _NATIVE:
        yield gate
        return
    if unitary.kind == "swap":
        parts = without_swap(gate)
    elif len(controls) > 1:
        gathering = Gate(_X, (spare,), controls[:2])
        parts, spare = [gathering, Gate(unitary, targets, (spare, *controls[2:])), gathering], spare + 1
    elif unitary.kind == "h":
        back, forth = (Gate(_RY.turned(Fraction(sign, 4)), targets) for sign in (-1, 1))
        parts = [back, Gate(NAMED["z"], targets, controls), forth]
    else:
        before, along_z, after = around_z(gate)
        half, flip = along_z.unitary.turned(unitary.angle / 2), Gate(_X, targets, controls)
        on_control = [Gate(half, controls)] * (unitary.kind == "power")
        parts = [*before, Gate(half, targets), flip, Gate(half.adjoint, targets), flip, *on_control, *after]
    for part in parts:
        yield from _lowered(part, spare)
