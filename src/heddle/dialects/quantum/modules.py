"""Between circuits and the dialect's modules."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.ir import Operation, SSAValue

from heddle.dialects.mlir import module_text, parse_module
from heddle.dialects.quantum import ops
from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import MOST_QUBITS, Gate, Unitary
from heddle.errors import CompileError, Location

_BITS = "quantum.bits"
"""The module's attribute for the width of a result, whose last bits may never be measured."""


def gate_op(unitary: Unitary, controls: int, inputs: Sequence[SSAValue]) -> ops.GateOp:
    """On single qubits, of which the controls come first."""
    kind = ops.EntangleOp if controls else ops.UnitaryOp
    return kind.of(unitary, range(controls, len(inputs)), range(controls), inputs)


def to_module(circuit: Circuit) -> ModuleOp:
    """Each qubit is a value of its own, so that its next use is the next thing that happens to it."""
    body: list[Operation] = [ops.AllocOp.create(result_types=[ops.QubitType()]) for _ in range(circuit.qubits)]
    latest: list[SSAValue] = [each.results[0] for each in body]
    for step in circuit.steps:
        qubits = step.qubits if isinstance(step, Gate) else (step.qubit,)
        inputs = [latest[qubit] for qubit in qubits]
        if isinstance(step, Gate):
            body.append(gate_op(step.unitary, len(step.controls), inputs))
        else:
            body.append(ops.MeasureOp.of([0], [step.bit], inputs))
        for qubit, result in zip(qubits, body[-1].results, strict=True):
            latest[qubit] = result
    if latest:
        body.append(ops.ReleaseOp.create(operands=latest))
    return ModuleOp(body, {_BITS: IntegerAttr(circuit.bits, i64)} if circuit.bits else None)


def from_module(module: ModuleOp) -> Circuit:
    circuit, held = Circuit(), dict[SSAValue, Sequence[int]]()
    for op in module.ops:
        parts = [held.pop(each) for each in op.operands]
        qubits = parts[0] if len(parts) == 1 else [qubit for part in parts for qubit in part]
        if isinstance(op, ops.AllocOp):
            parts = [circuit.register(ops.width(op.qubits.type))]
        elif isinstance(op, ops.GateOp):
            circuit.apply(op.unitary, *([qubits[n] for n in places] for places in op.places))
        elif isinstance(op, ops.MeasureOp):
            circuit.measure([qubits[n] for n in op.targets.get_values()], op.bits.get_values())
        held.update(zip(op.results, parts, strict=False))
    return circuit


def to_text(circuit: Circuit) -> str:
    return module_text(to_module(circuit))


def from_text(text: str, file: str) -> Circuit:
    circuit = from_module(module := parse_module(text, file, ops.QUANTUM))
    bits = module.attributes.get(_BITS, IntegerAttr(0, i64))
    if not isinstance(bits, IntegerAttr) or not 0 <= bits.value.data <= MOST_QUBITS:
        raise CompileError(f"{_BITS} must be an integer from 0 to {MOST_QUBITS:,}", Location(file, 1))
    circuit.bits = max(circuit.bits, bits.value.data)
    return circuit
