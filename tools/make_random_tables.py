"""Writes cuRAND's two tables. It needs SciPy, whose copy of Joe and Kuo's data it reads."""

from importlib.resources import files
from pathlib import Path

import numpy as np

NATIVE = Path(__file__).resolve().parents[1] / "src/heddle/native"
STATE_BITS, JUMPS, DIMENSIONS, POLYNOMIAL_BITS = 160, 67 + 64, 20000, 19


def xorshift_bits(count):
    words = [1, 2, 3, 4, 5]
    for _ in range(count):
        first, last = words[0] ^ words[0] >> 2, words[-1]
        words = [*words[1:], (last ^ last << 4 ^ first ^ first << 1) % 2**32]
        yield words[-1] & 1


def characteristic_polynomial():
    """By Berlekamp and Massey's algorithm."""
    connection, previous, length, gap, window = 1, 1, 0, 1, 0
    for index, bit in enumerate(xorshift_bits(2 * STATE_BITS)):
        window = window << 1 | bit
        if (connection & window).bit_count() % 2:
            connection, before = connection ^ previous << gap, connection
            if 2 * length <= index:
                length, previous, gap = index + 1 - length, before, 0
        gap += 1
    assert length == STATE_BITS
    return int(f"{connection:0{STATE_BITS + 1}b}"[::-1], 2)


def jump_rows():
    modulus, power = characteristic_polynomial(), 0b10
    for _ in range(JUMPS):
        yield ", ".join(f"{power >> 32 * word & 2**32 - 1:#010x}" for word in range(5))
        power = int("0".join(f"{power:b}"), 2)
        while power >> STATE_BITS:
            power ^= modulus << power.bit_length() - modulus.bit_length()


def packed_directions():
    """random/directions.cpp says how they lie."""
    table, bits = np.load(files("scipy.stats") / "_sobol_direction_numbers.npz"), []
    for polynomial, numbers in zip(table["poly"][1:DIMENSIONS].tolist(), table["vinit"][1:].tolist(), strict=False):
        bits += (polynomial >> at & 1 for at in range(POLYNOMIAL_BITS))
        for index in range(polynomial.bit_length() - 1):
            bits += (numbers[index] >> at & 1 for at in range(1, index + 1))
    return np.packbits(bits, bitorder="little").tobytes()


heading = "// Row k is x^(2^k), modulo the xorshift's characteristic polynomial. From tools/make_random_tables.py.\n"
(NATIVE / "include/heddle/random/jumps.inc").write_text(heading + "".join(f"{{{row}}},\n" for row in jump_rows()))
(NATIVE / "libraries/random/directions.bin").write_bytes(packed_directions())
