"""Grover's search for one of 64 numbers."""

from heddle.dialects.quantum import Circuit, sample

QUBITS, WANTED, ROUNDS = 6, 0b101100, 6


def flip_sign_of(number: int) -> Circuit:
    zeros = [qubit for qubit in range(QUBITS) if not number >> qubit & 1]
    return Circuit(QUBITS).x(zeros).z(0, controls=range(1, QUBITS)).x(zeros)


spread = Circuit(QUBITS).h(range(QUBITS))
search = Circuit(QUBITS).append(spread)
for _ in range(ROUNDS):
    search.append(flip_sign_of(WANTED)).append(spread.adjoint()).append(flip_sign_of(0)).append(spread)

counts = sample(search.optimised(), shots=1000, seed=0)
found = max(counts, key=counts.__getitem__)
print(f"{found} came {counts[found]} times in 1000")
assert int(found, 2) == WANTED
