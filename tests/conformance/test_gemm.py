"""`expected.tsv` has the hash of each product when built by nvcc and run on an NVIDIA card."""

import csv
from pathlib import Path

import pytest
from support.metal import metal_target
from support.programs import CPU, FIBER, GPU, VULKAN, VULKAN_GPU

FOLDER = Path(__file__).with_name("gemm")
with (FOLDER / "expected.tsv").open() as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))
VARIANTS = sorted({(row["program"], row["near_miss"]) for row in ROWS})


def check(cuda, target, program, near_miss, largest):
    built = cuda.build(FOLDER / program, target, flags=["-std=c++17", "-O2", f"-DNEAR_MISS={near_miss}"])
    for row in ROWS:
        if (row["program"], row["near_miss"]) == (program, near_miss) and int(row["m"]) <= largest:
            sizes = row["m"], row["n"], row["k"]
            expected = f"{' x '.join(sizes)}: {row['hash']}\n"
            result = built.run(*sizes, env={"HEDDLE_TENSOR_DIAG": "1"})
            assert result.stdout == expected
            if near_miss == "0":
                assert built.run(*sizes, env={"HEDDLE_TENSOR": "exact"}).stdout == expected
            if int(row["k"]) >= 1024:
                assert ("recovered GEMM" in result.stderr) == (near_miss == "0")


@pytest.mark.parametrize(("program", "near_miss"), VARIANTS)
def test_hashes_on_the_cpu(cuda, program, near_miss):
    check(cuda, CPU, program, near_miss, largest=1024)


@pytest.mark.parametrize("program", ["pipelined.cu", "wmma.cu"])
def test_hashes_on_fibers(cuda, program):
    check(cuda, FIBER, program, "0", largest=256)


@pytest.mark.gpu
@pytest.mark.parametrize(("program", "near_miss"), VARIANTS)
def test_hashes_on_the_card(cuda, program, near_miss):
    check(cuda, GPU, program, near_miss, largest=4096)


@pytest.mark.gpu
@pytest.mark.parametrize("program", ["pipelined.cu", "wmma.cu"])
def test_hashes_on_the_cards_vulkan_driver(cuda, program):
    check(cuda, VULKAN_GPU, program, "0", largest=4096)


@pytest.mark.parametrize("program", ["pipelined.cu", "wmma.cu"])
def test_recovered_hashes_on_lavapipe_and_the_model_of_metal(cuda, program):
    built = cuda.build(
        FOLDER / program, flags=["-std=c++17", "-O2", "-DNEAR_MISS=0"], env={"HEDDLE_TARGETS": "metal,vulkan"}
    )
    row = next(row for row in ROWS if (row["program"], row["near_miss"]) == (program, "0"))
    sizes = row["m"], row["n"], row["k"]
    for target in (VULKAN, metal_target()):
        result = built.on(target).run(*sizes, env={"HEDDLE_TENSOR_DIAG": "1"})
        assert result.stdout == f"{' x '.join(sizes)}: {row['hash']}\n"
        assert "recovered GEMM" in result.stderr
