"""What a card makes of hard inputs for `mma.sync`. As a program, it records a sample into the file that it is given."""

import sys

import numpy as np

import heddle as hd
from heddle.hardware.fragments import Packing
from heddle.hardware.hard_cases import hard_tiles
from heddle.layout.fragments import MMA

FORMS = [
    f"m16n8k{depth}.row.col.{sums}.{factors}.{factors}.{sums}"
    for factors, sums, deepest in (("f16", "f32", 16), ("f16", "f16", 16), ("bf16", "f32", 16), ("tf32", "f32", 8))
    for depth in (deepest, deepest // 2)
]
SAMPLE_TILES = 32


@hd.kernel
def multiply(form: hd.Const[str], counts: hd.Const[tuple], a: hd.Slice2D, b: hd.Slice2D, sums: hd.DisjointSlice2D):
    own = hd.block.x() * 32 + hd.thread.x()
    with hd.unsafe():
        x, y = tuple(a[own, n] for n in range(counts[0])), tuple(b[own, n] for n in range(counts[1]))
        old = tuple(sums.unchecked[own, n] for n in range(counts[2]))
        for n, value in hd.unroll(enumerate(hd.matrix.mma(form, x, y, old))):
            sums.unchecked[own, n] = value


def bits(numbers):
    return numbers.view(f"u{numbers.itemsize}")


def on_device(form, *matrices):
    mma = MMA[form]
    parts = mma.a, mma.b, mma.c
    a, b, sums = (
        Packing(part).registers(x).reshape(-1, part.registers) for part, x in zip(parts, matrices, strict=True)
    )
    counts, typed = tuple(part.registers for part in parts), sums.view("f4" if mma.c.type == "f32" else "u4")
    multiply[hd.LaunchConfig(len(a) // 32, 32)](form, counts, a, b, typed)
    return Packing(mma.d).matrices(sums.reshape(len(a) // 32, -1))


if __name__ == "__main__":
    with hd.Context("cuda"):
        inputs = {form: hard_tiles(MMA[form], SAMPLE_TILES) for form in FORMS}
        arrays = {form: map(bits, (*each, on_device(form, *each))) for form, each in inputs.items()}
    named = {f"{form} {letter}": x for form, four in arrays.items() for letter, x in zip("abcd", four, strict=True)}
    np.savez_compressed(sys.argv[1], **named)
