"""What the model cannot see by running the printed source."""

import random
import re
import struct

import pytest

from heddle.backend.shader import abi
from heddle.backend.shader.metal.expressions import literal
from heddle.ir.types import F32
from heddle.paths import RUNTIME

KERNELS = """
    __global__ void counted(int* p, int n) { for (int i = 0; i < n; i++) p[p[i]] = i; }
    __global__ void waiting(volatile int* p) { while (!*p) {} }
    __global__ void fenced(int* p) { p[1] = 1; __threadfence(); atomicExch(p, 1); }
"""


def test_waiting_loops_are_bounded_and_fenced_accesses_coherent(heddle, tmp_path):
    (tmp_path / "kernels.cu").write_text(KERNELS)
    listing = heddle("pipeline", "kernels.cu", "--stage", "metal").stdout
    counted, waiting, fenced = (
        part.partition("function_constant(6)")[2] for part in listing.split("<metal_stdlib>")[1:]
    )
    assert "while (true)" in counted and "COHERENT" not in counted
    assert "while (true)" not in waiting and "turn != ~0ul" in waiting
    assert re.search(r"COHERENT\(u32, .*\) = 1u;", fenced) and "thread_scope_device" in fenced
    assert "// kernels.cu:4" in fenced


@pytest.mark.parametrize(("opening", "products"), [("", 2), ("if (threadIdx.x > 31) return;", 0)])
def test_mma_takes_simdgroup_matrices_in_lockstep(heddle, tmp_path, opening, products):
    (tmp_path / "product.cu").write_text(f"""__global__ void k(unsigned* p) {{
        {opening} __syncthreads(); p += 5 * threadIdx.x;
        asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{%0,%1}}, {{%2,%3}}, {{%4}}, {{%0,%1}};"
            : "+r"(p[0]), "+r"(p[1]) : "r"(p[2]), "r"(p[3]), "r"(p[4])); }}""")
    assert heddle("pipeline", "product.cu", "--stage", "metal").stdout.count("= multiply_8x8(") == products


def test_a_float_literal_keeps_its_bits():
    rng = random.Random(0)
    for bits in (0, 1, 0x80000000, 0x00800000, 0x7F7FFFFF, 0x7FC00001, *(rng.getrandbits(32) for _ in range(2000))):
        text = literal(F32, bits).text
        if exact := re.fullmatch(r"as_type<float>\((0x\w+)u\)", text):
            assert int(exact[1], 16) == bits
        else:
            assert re.fullmatch(r"-?\d+(\.\d+)?(e[+-]\d+)?f", text) and ("." in text or "e" in text)
            assert struct.pack("<f", float(text[:-1])) == bits.to_bytes(4, "little")


@pytest.mark.parametrize("name", ["TILE_ROWS", "TILE_COLUMNS", "TILE_DEPTH", "TILE_PITCH", "SUMS_PITCH"])
def test_tiles_have_the_agreed_shape(name):
    assert f"#define {name} {getattr(abi, name)}\n" in (RUNTIME / "metal" / "tiles.metal").read_text()
