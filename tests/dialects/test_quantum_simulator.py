import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from support.circuits import TURNING, built, random_calls, state_of

import heddle as hd
from heddle.dialects.quantum import Circuit, CircuitError, sample, state_vector
from heddle.dialects.quantum.fusion import fuse


def fourier(qubits):
    circuit = Circuit(qubits)
    for high in reversed(range(qubits)):
        circuit.h(high)
        for low in range(high):
            circuit.p(Fraction(1, 2 ** (high - low)), high, controls=low)
    for low in range(qubits // 2):
        circuit.swap(low, qubits - 1 - low)
    return circuit


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex128, 1e-12), (np.complex64, 1e-5)])
@pytest.mark.parametrize("qubits", [1, 2, 5, 10, 17])
def test_fused_gates_give_what_single_ones_do(device, qubits, dtype, tolerance):
    for seed, names in enumerate([(*TURNING, "h", "x", "swap", "t"), ("p", "rz", "z", "p", "h")]):
        circuit = Circuit(qubits).h(range(qubits)).append(built(qubits, random_calls(qubits, 150, seed, names)))
        np.testing.assert_allclose(state_vector(circuit, dtype), state_of(circuit), atol=tolerance)


def test_a_fourier_transform_takes_a_pass_for_three_qubits(device):
    transform, number = fourier(18), 0b101100111010001101
    circuit = Circuit(18).x([n for n in range(18) if number >> n & 1]).append(transform)
    expected = np.exp(2j * np.pi * (number * np.arange(1 << 18) % (1 << 18)) / (1 << 18)) / 2**9
    np.testing.assert_allclose(state_vector(circuit), expected, atol=1e-14)
    assert len(list(fuse(transform.gates[:-9], 18))) == 6


def test_samples_follow_the_amplitudes(device):
    counts = sample(Circuit(16).ry("1/3", 15).cx(15, 0).h(7).measure([0, 15, 7]), 40_000, seed=1)
    assert {bits: round(times / 40_000 * 8) for bits, times in counts.items()} == {
        "000": 3,
        "011": 1,
        "100": 3,
        "111": 1,
    }


def test_a_measurement_in_the_middle_collapses_the_state(device):
    circuit = Circuit(2).h(0).measure(0).cx(0, 1).h(0).measure([1, 0]).swap(0, 1)
    counts = sample(circuit, 8000, seed=2)
    assert {bits: round(times / 2000) for bits, times in counts.items()} == {"000": 1, "011": 1, "100": 1, "111": 1}
    with pytest.raises(CircuitError, match="no one state"):
        state_vector(circuit)


def test_the_last_measurement_into_a_bit_counts():
    assert sample(Circuit(2).x(0).measure(0, 0).measure(1, 0).h(1), 10) == {"0": 10}


def test_there_is_one_copy_of_the_state():
    with hd.Context("cpu"):
        sample(fourier(4), 1)
        tracemalloc.start()
        state_vector(fourier(20))
        sample(fourier(20), 100)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert 16 << 20 < peak < 1.2 * (16 << 20)


def test_a_state_that_is_too_large_is_refused(monkeypatch):
    with pytest.raises(CircuitError, match="from 1 to 29 qubits, not 60"):
        sample(Circuit(60), 1)
    monkeypatch.setattr(hd.Context, "memory", lambda _: (1 << 30, math.inf))
    with pytest.raises(CircuitError, match="27 qubits need 2,048 MiB"):
        state_vector(Circuit(27))
