"""A state-vector simulator. It works in place, on the current device."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import heddle as hd
from heddle.dialects.quantum import kernels
from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.fusion import Pass, fuse, single_pass
from heddle.dialects.quantum.gates import CircuitError, Gate, Measurement

MOST_SIMULATED_QUBITS, MOST_SHOTS = 29, 1 << 40
_CHUNK_QUBITS, _RESETS_A_THREAD = 14, 16
Steps = Sequence[Gate | Measurement]


def state_vector(circuit: Circuit, dtype: Any = np.complex128) -> NDArray[Any]:
    """The amplitudes before the measurements, which must come last. On the CPU, it is the state itself."""
    gates, _ = _split(_without_swaps(circuit))
    if any(isinstance(step, Measurement) for step in gates):
        raise CircuitError("a gate follows a measurement of its qubit, so there is no one state; sample it instead")
    state = _State(circuit.qubits, dtype)
    state.reset()
    state.run(gates)
    return state.amplitudes(0, 1 << circuit.qubits)


def sample(circuit: Circuit, shots: int, seed: int | None = None, dtype: Any = np.complex128) -> dict[str, int]:
    """How often each result came, with bit 0 on the right. If nothing is measured, then every qubit is."""
    if not 0 < shots <= MOST_SHOTS or (seed or 0) < 0:
        raise CircuitError(f"the shots must be from 1 to {MOST_SHOTS:,}, and the seed not negative")
    circuit = circuit.with_results()
    early, last = _split(_without_swaps(circuit))
    state, chance, counts = _State(circuit.qubits, dtype), np.random.default_rng(seed), Counter[int]()
    # Shots that part at an early measurement start again from |0⟩, which needs no second state.
    branches = [(shots, list[int]())]
    while branches:
        count, outcomes = branches.pop()
        state.reset()
        bits, done = 0, 0
        for number, (end, (qubit, bit)) in enumerate((n, s) for n, s in enumerate(early) if isinstance(s, Measurement)):
            state.run(early[done:end])
            chance_of_one, done = min(state.weights(1 << qubit).sum() / state.weights().sum(), 1), end + 1
            if number == len(outcomes):
                ones = int(chance.binomial(count, chance_of_one))
                if 0 < ones < count:
                    branches.append((ones, [*outcomes, 1]))
                    ones, count = 0, count - ones
                outcomes.append(1 if ones else 0)
            state.collapse(qubit, outcomes[number], chance_of_one if outcomes[number] else 1 - chance_of_one)
            bits = bits & ~(1 << bit) | outcomes[number] << bit
        state.run(early[done:])
        sources = {bit: qubit for qubit, bit in last}
        kept = bits & ~sum(1 << bit for bit in sources)
        for index, times in state.draw(count, chance):
            counts[kept | sum((index >> qubit & 1) << bit for bit, qubit in sources.items())] += times
    return {f"{bits:0{circuit.bits}b}": counts[bits] for bits in sorted(counts)}


def _without_swaps(circuit: Circuit) -> list[Gate | Measurement]:
    """|0...0⟩ is the same in any order, so a swap can rename the qubits of all that comes before it."""
    places, steps = list(range(circuit.qubits)), list[Gate | Measurement]()
    for step in reversed(circuit.steps):
        if isinstance(step, Measurement):
            steps.append(Measurement(places[step.qubit], step.bit))
        elif step.unitary.kind == "swap" and not step.controls:
            first, second = step.targets
            places[first], places[second] = places[second], places[first]
        else:
            steps.append(Gate(step.unitary, *(tuple(places[qubit] for qubit in part) for part in step[1:])))
    return steps[::-1]


def _split(steps: Steps) -> tuple[Steps, list[Measurement]]:
    """Sets apart the measurements that can wait until the end."""
    early, last = list[Gate | Measurement](), list[Measurement]()
    busy_qubits, busy_bits = set[int](), set[int]()
    for step in reversed(steps):
        if isinstance(step, Gate):
            busy_qubits.update(step.qubits)
        elif step.qubit in busy_qubits or step.bit in busy_bits:
            busy_bits.add(step.bit)
        else:
            last.append(step)
            continue
        early.append(step)
    return early[::-1], last[::-1]


class _State:
    def __init__(self, qubits: int, dtype: Any) -> None:
        if dtype not in (np.complex64, np.complex128):
            raise CircuitError("amplitudes are complex64 or complex128")
        self.qubits, self.dtype, context = qubits, np.dtype(dtype), hd.Context.current()
        self.real = np.finfo(dtype).dtype
        if not 1 <= qubits <= MOST_SIMULATED_QUBITS:
            raise CircuitError(f"the simulator takes from 1 to {MOST_SIMULATED_QUBITS} qubits, not {qubits}")
        if (size := self.dtype.itemsize << qubits) > (free := context.memory()[0]):
            raise CircuitError(f"{qubits} qubits need {size >> 20:,} MiB, and {context.name} has {free >> 20:,} free")
        self.parts: Any = (np.empty if context.kind == "cpu" else hd.DeviceBuffer.empty)(2 << qubits, self.real)

    def reset(self) -> None:
        kernels.reset[hd.LaunchConfig.for_elements(-(-len(self.parts) // _RESETS_A_THREAD))](self.parts)

    def run(self, gates: Steps) -> None:
        for each in fuse([gate for gate in gates if isinstance(gate, Gate)], self.qubits):
            self._apply(each)

    def collapse(self, qubit: int, outcome: int, probability: float) -> None:
        self._apply(single_pass(np.diag([1 - outcome, outcome]) / np.sqrt(probability), qubit, self.qubits))

    def _apply(self, fused: Pass) -> None:
        numbers = np.concatenate([fused.matrix, *fused.tables.values()]).astype(self.dtype).view(self.real)
        config = hd.LaunchConfig.for_elements(1 << self.qubits - len(fused.qubits), kernels.THREADS)
        qubits, firsts = tuple(map(np.int32, fused.qubits)), np.array([*fused.tables, 0], np.int32)
        kernels.apply_pass[config](self.parts, qubits, fused.controls, numbers, firsts, len(fused.tables))

    def weights(self, ones: int = 0) -> NDArray[np.float64]:
        found = np.empty(1 << max(self.qubits - _CHUNK_QUBITS, 0), self.real)
        kernels.chunk_weights[hd.LaunchConfig(len(found), kernels.THREADS)](self.parts, ones, found)
        return found.astype(np.float64)

    def draw(self, shots: int, chance: np.random.Generator) -> list[tuple[int, int]]:
        """Each index that came, and how often. Only the chunks that were hit are read."""
        weights, drawn = self.weights(), list[tuple[int, int]]()
        length = (1 << self.qubits) // len(weights)
        for chunk, count in enumerate(chance.multinomial(shots, weights / weights.sum()).tolist()):
            if count:
                own = np.abs(self.amplitudes(chunk * length, length)).astype(np.float64) ** 2
                times = chance.multinomial(count, own / own.sum())
                drawn += [(chunk * length + n, int(times[n])) for n in np.flatnonzero(times).tolist()]
        return drawn

    def amplitudes(self, start: int, count: int) -> NDArray[Any]:
        part = self.parts[2 * start : 2 * (start + count)]
        return np.frombuffer(part if isinstance(part, np.ndarray) else part.to_host(), self.dtype)
