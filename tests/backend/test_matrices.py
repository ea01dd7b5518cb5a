"""The tensor-core instructions. Each program compares them with plain loops, and prints what differs."""

from pathlib import Path

import pytest
from support.metal import metal_target
from support.programs import VECTOR

PROGRAMS = Path(__file__).with_name("programs")
FLAGS = ["-std=c++17", "-arch=sm_90"]


@pytest.mark.parametrize(
    ("name", "output"), [("mma", "23 forms\n"), ("wmma", "15 products\n"), ("matrix_moves", "000000")]
)
def test_results_are_the_cards(cuda, target, name, output):
    assert cuda.run(PROGRAMS / f"{name}.cu", target, flags=FLAGS).stdout == output


def test_each_form_on_metal_with_and_without_its_matrices(cuda):
    program = cuda.build(PROGRAMS / "mma.cu", metal_target(), flags=FLAGS)
    for without in ("", "simd_matrices"):
        assert program.run(env={"HEDDLE_SHADER_WITHOUT": without}).stdout == "23 forms\n"


def test_products_at_the_machines_full_width(cuda):
    assert cuda.run(PROGRAMS / "mma.cu", VECTOR, flags=FLAGS, env={"HEDDLE_CPU": "native"}).stdout == "23 forms\n"


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 %0;", "is not supported on the CPU"),
        ("mma.sync.aligned.m16n8k16.col.col.f32.f16.f16.f32 %0;", "is not supported on the CPU"),
        ("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%0}, {%0}, {%0}, {%0,%0};", "expected 2 elements"),
        ("cp.async.cg.shared.global [%0], [0], 8;", "`.cg` copies 16 bytes, not 8"),
    ],
)
def test_a_bad_instruction_is_named_with_its_line(heddle, tmp_path, instruction, message):
    (tmp_path / "bad.cu").write_text(f'__global__ void k(int x) {{\n  asm volatile("{instruction}" : "+r"(x));\n}}')
    errors = heddle("cc", "-c", "bad.cu", check=False).stderr
    assert "bad.cu:2" in errors
    assert message in errors
