"""The quantum simulator against Qiskit Aer, FSL against its reference, and the waveforms' GEMV against OpenBLAS."""

from __future__ import annotations

import os
import timeit
from fractions import Fraction
from functools import partial

import numpy as np

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.race import describe_host, print_row
from benchmarks.tensors import seconds_of_each

QUBITS, STREAMS, TOKENS = 24, 256, 64
MATRICES = ((64, 2001), (64, 1 << 20), (1024, 16384), (4096, 4096))
MACHINE = "states: {low: [{to: high, when: norm > 30}], high: [{to: low, when: 'output[0] < 0'}]}\nstep: "


def race(name: str) -> None:
    print(f"Host: {describe_host()}\n")
    print_row("Work", "Heddle (ms)", "Peer", "Peer (ms)", "Speed-up")
    print_row("---", "--:", "---", "--:", "--:")
    with hd.Context("cpu"):
        {"quantum": _fourier_transform, "fsl": _machines, "waveform": _gemv}[name]()


def _print(work: str, own: float, peer: str, theirs: float) -> None:
    print_row(work, f"{1e3 * own:.4g}", peer, f"{1e3 * theirs:.4g}", f"{theirs / own:.2f}")


def _fourier_transform() -> None:
    """Of a state with no zeros. Aer runs with and without its fusion. Neither time includes building the circuit."""
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

    from heddle.dialects.quantum import Circuit, state_vector

    own, theirs = Circuit(QUBITS), QuantumCircuit(QUBITS)
    for qubit in range(QUBITS):
        own.ry(Fraction(qubit + 1, 29), qubit), theirs.ry((qubit + 1) / 29 * np.pi, qubit)
    for high in reversed(range(QUBITS)):
        own.h(high), theirs.h(high)
        for low in reversed(range(high)):
            own.p(Fraction(1, 2 ** (high - low)), high, low), theirs.cp(np.pi / 2 ** (high - low), low, high)
    for low in range(QUBITS // 2):
        own.swap(low, QUBITS - 1 - low), theirs.swap(low, QUBITS - 1 - low)
    theirs.save_statevector()
    for precision, dtype in (("double", np.complex128), ("single", np.complex64)):
        threads = len(os.sched_getaffinity(0))
        aer = AerSimulator(method="statevector", precision=precision, max_parallel_threads=threads)
        calls = [partial(state_vector, own, dtype)]
        for fuses in (True, False):
            run = partial(aer.run, theirs, shots=1, fusion_enable=fuses)
            calls.append(lambda run=run: run().result().get_statevector())
        if np.abs(calls[0]() - np.asarray(calls[1]())).max() > 100 * np.finfo(dtype).eps:
            raise BenchmarkError("the states differ")
        mine, *peers = seconds_of_each("cpu", calls)
        _print(f"{QUBITS} qubits, {dtype.__name__}", mine, "Aer", min(peers))


def _machines() -> None:
    from heddle.dialects.fsl import Machine

    tokens = np.random.default_rng(0).standard_normal((STREAMS, TOKENS, 512), np.float32)
    for step in ("selective", "linear"):
        machine = Machine.from_yaml(MACHINE + step)
        if not np.allclose(machine.run(tokens).outputs, machine.reference(tokens).outputs, atol=1e-3):
            raise BenchmarkError("the outputs differ")
        calls = [partial(machine.run, tokens), partial(machine.reference, tokens)]
        own, together, apart = seconds_of_each(
            "cpu", [*calls, lambda m=machine: [m.reference(x[None]) for x in tokens]]
        )
        _print(f"The {step} step", own, "NumPy, all streams at once", together)
        _print(f"The {step} step", own, "NumPy, a stream at a time", apart)


def _gemv() -> None:
    from heddle.library.waveform import gemv

    for rows, columns in MATRICES:
        chance, calls = np.random.default_rng(0), max(2**27 // (rows * columns), 4)
        factors, matrix, out = (chance.standard_normal(each, np.float32) for each in (rows, (rows, columns), columns))
        if not np.allclose(gemv(factors, matrix), factors @ matrix, atol=1e-2):
            raise BenchmarkError("the products differ")
        loops = [partial(timeit.timeit, partial(each, factors, matrix, out), number=calls) for each in (gemv, np.dot)]
        own, theirs = seconds_of_each("cpu", loops)
        _print(f"{rows} x {columns}", own / calls, "OpenBLAS", theirs / calls)
