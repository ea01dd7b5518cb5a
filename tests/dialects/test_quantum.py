"""Circuits, their dialect, rewrites, OpenQASM and QIR."""

import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pyqir
import pytest
import qirrunner
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit.library import RC3XGate, get_standard_gate_name_mapping
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, Statevector
from support.circuits import built, in_qiskit, random_calls, unitary_of
from xdsl.printer import Printer

import heddle as hd
from heddle.dialects.quantum import Circuit, CircuitError, sample, state_vector
from heddle.dialects.quantum.modules import to_module


@pytest.mark.parametrize("seed", range(6))
def test_random_circuits_agree_with_qiskit(seed):
    calls = list(random_calls(3 + seed, 80, seed))
    np.testing.assert_allclose(state_vector(built(3 + seed, calls)), Statevector(in_qiskit(3 + seed, calls)), atol=1e-9)


@pytest.mark.parametrize("dumps", [qasm2.dumps, qasm3.dumps])
@pytest.mark.parametrize("seed", range(3))
def test_what_qiskit_writes_is_read(dumps, seed):
    theirs = random_circuit(4, 8, max_operands=3, seed=seed)
    assert Operator(unitary_of(Circuit.from_qasm(dumps(theirs)))).equiv(theirs)


def test_each_of_qiskits_standard_gates():
    gates = get_standard_gate_name_mapping()
    for gate in (gate for name, gate in gates.items() if name not in ("measure", "reset", "delay", "global_phase")):
        theirs = QuantumCircuit(gate.num_qubits)
        theirs.append(gate, range(gate.num_qubits))
        theirs = theirs.assign_parameters(np.arange(theirs.num_parameters) + 0.3)
        for dumps in (qasm2.dumps, qasm3.dumps):
            assert Operator(unitary_of(Circuit.from_qasm(dumps(theirs)))).equiv(theirs), gate.name
    assert Operator(unitary_of(Circuit.from_qasm("qubit[4] q; rc3x q[0], q[1], q[2], q[3];"))).equiv(RC3XGate())


def test_a_circuit_for_a_device_has_physical_qubits():
    theirs = transpile(random_circuit(3, 4, seed=1), basis_gates=["u", "cx"], coupling_map=[[0, 1], [1, 2]])
    assert "$2" in (text := qasm3.dumps(theirs))
    assert Operator(unitary_of(Circuit.from_qasm(text))).equiv(Operator(theirs))


def test_the_words_of_version_2():
    text = "\ufeffOPENQASM 2.0; qreg input[1]; // opaque\nrx(pi / 2^2 + ln(1)) input;"
    assert Circuit.from_qasm(text) == Circuit(1).rx("1/4", 0)
    with pytest.raises(hd.CompileError, match=":3: error: an opaque gate"):
        Circuit.from_qasm(text + "\nopaque g a;")


def test_merged_angles_stay_short():
    radians = np.random.default_rng(0).random(40)
    [gate] = Circuit.from_qasm("qubit q;" + "".join(f"rz({each}) q;" for each in radians)).optimised().gates
    assert gate.unitary.angle.denominator < 2**61
    assert float(gate.unitary.angle) % 4 == pytest.approx(radians.sum() / np.pi % 4, abs=1e-13)
    circuit = Circuit(1)
    for odd in range(3, 300, 2):
        circuit.rz(Fraction(1, odd), 0)
    assert max(gate.unitary.angle.denominator for gate in circuit.optimised().gates) <= 2**61


def test_a_result_keeps_its_width():
    circuit = Circuit.from_qasm("qubit[3] q; bit[3] c; x q[0]; c[0] = measure q[0];")
    assert sample(Circuit.from_mlir(circuit.to_mlir()), 1) == {"001": 1}
    assert Circuit(2).x(0).to_qir() == Circuit(2).x(0).measure([0, 1]).to_qir()


def test_adjoints_and_a_register_as_control():
    inner, circuit = built(2, random_calls(2, 30, 0)), Circuit(2)
    controls = circuit.register(2)
    whole = unitary_of(circuit.append(inner, [0, 1], controls))
    np.testing.assert_allclose(whole[12:, 12:], unitary_of(inner), atol=1e-12)
    np.testing.assert_allclose(whole[:12, :12], np.eye(12))
    np.testing.assert_allclose(unitary_of(circuit.adjoint()), whole.conj().T, atol=1e-12)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda c: c.cx(0, 0), "both a control and a target"),
        (lambda c: c.h(3), "index 3 is out of range"),
        (lambda c: c.rz(0.25, 0), "exact multiple of π"),
        (lambda c: c.h("a"), "qubits are integers"),
        (lambda c: c.measure(0).adjoint(), "cannot be undone"),
        (lambda c: c.append(Circuit(2), [0]), "has 2 qubits"),
    ],
)
def test_the_builder_refuses(build, message):
    with pytest.raises(CircuitError, match=message):
        build(Circuit(3))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("h a; h a;", ""),
        ("t a; t a;", "s a;"),
        ("s a; s a;", "z a;"),
        ("t a; t a; t a;", "p(3 * pi / 4) a;"),
        ("t a; h b; cx b, c; cx b, c; h b; tdg a; swap a, b; swap b, a;", ""),
        ("rx(pi / 3) a; rx(pi / 6) a;", "rx(pi / 2) a;"),
        ("t a; cx a, b; ccx a, b, c; t a;", "cx a, b; ccx a, b, c; s a;"),
        ("t b; cx a, b; t b;", "t b; cx a, b; t b;"),
        ("x b; cx a, b; x b;", "cx a, b;"),
        ("cz a, b; t a; cz b, a;", "t a;"),
        ("rz(pi) a; rz(pi) a;", "rz(2 * pi) a;"),
        ("crz(pi) a, b; crz(pi) a, b;", "z a;"),
        ("cx a, b; cx b, a;", "cx a, b; cx b, a;"),
        ("t a; m = measure a; t a;", "t a; m = measure a; t a;"),
    ],
)
def test_rewrites(before, after):
    before, after = (Circuit.from_qasm(f"qubit a; qubit b; qubit c; bit m; {text}") for text in (before, after))
    assert before.optimised() == after


@pytest.mark.parametrize(
    "names", [("h", "t", "tdg", "s", "x", "z"), ("rz", "p", "z", "rx", "x", "sx"), ("swap", "h", "ry", "y")]
)
def test_rewrites_keep_the_unitary_with_its_phase(names):
    removed = 0
    for seed in range(25):
        circuit = built(3, random_calls(3, 40, seed, names))
        shorter = circuit.optimised()
        np.testing.assert_allclose(unitary_of(shorter), unitary_of(circuit), atol=1e-12)
        removed += len(circuit.steps) - len(shorter.steps)
    assert removed > 50


@pytest.mark.parametrize("seed", range(3))
def test_mlir_and_qasm_give_the_circuit_back(seed, capsys):
    circuit = built(5, random_calls(5, 60, seed)).sx(0).sx(0).sx(1).s(1).measure([4, 2]).optimised()
    assert Circuit.from_mlir(circuit.to_mlir()) == circuit
    Printer(print_generic_format=True).print_op(to_module(circuit))
    assert Circuit.from_mlir(capsys.readouterr().out) == circuit
    again = Circuit.from_qasm(circuit.to_qasm())
    np.testing.assert_allclose(unitary_of(again), unitary_of(circuit), atol=1e-12)
    assert again.to_qasm() == circuit.to_qasm()


MODULE = """%a = quantum.alloc : !quantum.qubit
%r = quantum.alloc : !quantum.qureg<2>
%a1 = quantum.unitary rotation<Y><1 : 3> [0] (%a) : !quantum.qubit
%a2, %r1 = quantum.entangle x [0] -> [1, 2] (%a1, %r) : !quantum.qubit, !quantum.qureg<2>
%r2 = quantum.measure [1] into [0] (%r1) : !quantum.qureg<2>
quantum.release (%a2, %r2) : !quantum.qubit, !quantum.qureg<2>
"""


def test_registers_in_mlir():
    assert Circuit.from_mlir(MODULE) == Circuit(3).ry("1/3", 0).cx(0, [1, 2]).measure(2)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("quantum.entangle", 'quantum."entangle', 4, "this string is not closed"),
        ("(%a2, %r2) : !quantum.qubit,", "(%a2, %a1, %r2) : !quantum.qubit, !quantum.qubit,", 6, "used twice"),
        ("(%a2, %r2) : !quantum.qubit,", "(%r2) :", 4, "is dropped"),
        ("[0] -> [1, 2]", "[0] -> [1, 0]", 4, "both a control and a target"),
        ("[1] into", "[2] into", 5, "index 2 is out of range"),
        ("<1 : 3>", "<7 : 3>", 3, r"7/3 is outside a rotation's domain, \(-2, 2\]"),
        ("<1 : 3>", "<1 : 0>", 3, "cannot be 0"),
        ("rotation<Y>", "rotaton<Y>", 3, "the nearest are rotation"),
        ("entangle x [0] ->", "entangle x", 4, "has controls"),
        ("%r = quantum.alloc : !quantum.qureg<2>", "%r = quantum.alloc : !quantum.qureg<3>", 4, "type"),
        ("quantum.release", "quantum.free", 6, "not registered"),
        ("[0] (%a)", "[0] (%a2)", 3, "used before it is defined"),
    ],
)
def test_the_verifier_refuses(old, new, line, message):
    with pytest.raises(hd.CompileError, match=message) as caught:
        Circuit.from_mlir(MODULE.replace(old, new))
    assert caught.value.location.line == line


def test_qasms_modifiers_ranges_and_phases():
    text = """const int n = 4; qubit[n] q; gate g(a) x { gphase(a); t x; }
        negctrl @ inv @ pow(2) @ g(pi / 8) q[0], q[-1]; h q[1:2]; cx q[{0, 1}], q[3:-1:2]; rz(0.5 * 1e-0 * pi) q[0];
        rx(0.7853981633974483) q[0];"""
    expected = Circuit(4).x(0).tdg(3, 0).p("-1/8", 0).tdg(3, 0).p("-1/8", 0).x(0).h([1, 2]).cx(0, 3).cx(1, 2)
    assert Circuit.from_qasm(text) == expected.rz("1/2", 0).rx(Fraction(1, 4), 0)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("h q[0] x q;", "is a `;` missing"),
        ("qubit[2 r;", "not expected|no statement"),
        ("hh q;", "unknown gate 'hh'"),
        ("h r;", "unknown qubit 'r'"),
        ("h q[2];", "index 2 is out of range"),
        ("cx q[0], q[0];", "named twice"),
        ("rz q[0];", "takes 1 angles and 1 qubits"),
        ("rz(1 / 0) q;", "no finite real value"),
        ("rz(9 ** 9 ** 9) q;", "no finite real value"),
        ("reset q;", "quantum reset is not supported"),
        ("gate g a { g a; } g q;", "at line 3, the gate 'g' is unknown"),
        ("gate g a { } gate g a { }", "defined twice"),
        ("gate g a { } cg q[0], q[1];", "unknown gate 'cg'"),
        ("barrier r;", "unknown qubit 'r'"),
        ("h $0;", "beside declared ones"),
        ("input float a;", "input or output declaration is not supported"),
        ("pow(99999999) @ x q;", "may have 1,048,576"),
        ('include "mine.inc";', "can be included"),
        ("bit[3] c = measure q;", "as many bits"),
    ],
)
def test_an_error_in_qasm_has_its_line(statement, message):
    with pytest.raises(hd.CompileError, match=message) as caught:
        Circuit.from_qasm(f"OPENQASM 3.0;\nqubit[2] q;\n{statement}\n")
    assert caught.value.location.line == 3


@pytest.mark.parametrize("seed", range(4))
def test_qir_verifies_and_runs_with_the_right_distribution(tmp_path, seed):
    circuit, shots = Circuit(5).h(range(5)).append(built(5, random_calls(5, 30, seed))).h(range(5)), 1500
    expected = abs(state_vector(circuit)) ** 2
    (path := tmp_path / "circuit.ll").write_text(text := circuit.measure(range(5)).to_qir())
    assert pyqir.Module.from_ir(pyqir.Context(), text).verify() is None
    handler = qirrunner.OutputHandler()
    qirrunner.run(str(path), shots=shots, rng_seed=seed, output_fn=handler.handle)
    bits = "".join(re.findall(r"RESULT\t([01])", handler.get_output()))
    counts = Counter(int(bits[n : n + 5][::-1], 2) for n in range(0, 5 * shots, 5))
    assert sum((counts[n] - shots * p) ** 2 / (shots * p + 1) for n, p in enumerate(expected)) < 65  # χ², of 31 degrees
