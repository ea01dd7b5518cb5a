"""Recovered GEMMs on a card, against their own source under nvcc and against cuBLAS; and what the guards cost."""

from __future__ import annotations

import statistics
from pathlib import Path

from benchmarks import compilers
from benchmarks.race import print_row
from benchmarks.tensor_cores import PROGRAMS, program_rate

SIZE, ROUNDS = 4096, 5
NAMES = ("pipelined", "wmma")
_FLAGS = ("-std=c++17", "-arch=sm_90")


def build(nvcc: str | None, folder: Path) -> None:
    """All but the program that calls cuBLAS, which is built where it runs."""
    heddle, peer = compilers.heddle(*_FLAGS), compilers.nvcc(nvcc, *_FLAGS)
    for name in NAMES:
        for compiler in (heddle, peer):
            compilers.run(["strip", compiler.build(PROGRAMS / f"{name}.cu", folder / f"{name}-{compiler.name}")])
    compilers.run(["strip", heddle.build(compilers.PROGRAMS / "guard_cost.cu", folder / "guard_cost")])


def race(nvcc: str | None, binaries: Path, scratch: Path) -> None:
    peer = compilers.nvcc(nvcc, *_FLAGS, f"-I{PROGRAMS}", "-lcublas")
    cublas = peer.build(compilers.PROGRAMS / "cublas_gemm.cu", scratch / "cublas")
    print_row(f"{SIZE}³", "nvcc", "Heddle, exact", "Heddle, recovered", "cuBLAS", "Of nvcc", "Of cuBLAS")
    print_row("---", *["--:"] * 6)
    for name in NAMES:
        own = binaries / f"{name}-Heddle"
        contenders = [
            (binaries / f"{name}-nvcc", {}),
            (own, {"HEDDLE_TENSOR": "exact"}),
            (own, {}),
            (cublas, {"LIKE": name}),
        ]
        rounds = [
            [
                program_rate(f"{name}.cu", path, SIZE, HEDDLE_DEVICE="cuda", **variables)
                for path, variables in contenders
            ]
            for _ in range(ROUNDS)
        ]
        source, exact, recovered, library = (statistics.median(rates) / 1e3 for rates in zip(*rounds, strict=True))
        rates = (f"{rate:.0f}" for rate in (source, exact, recovered, library))
        print_row(f"`{name}.cu`", *rates, f"{recovered / source:.2f}", f"{recovered / library:.2f}")
    print("\nRates are in TFLOP/s.\n")
    print_guard_cost(binaries / "guard_cost", "cuda")


def print_guard_cost(program: Path, device: str) -> None:
    """The product is too small to gain, which is the last thing that the guards test."""
    print_row("Host time of a launch, µs", "No guards", "All guards", "They add")
    print_row("---", *["--:"] * 3)
    for grid, title in (("plain", "A plain grid"), ("reordered", "A reordered grid, seen before")):
        rounds = [
            [
                float(compilers.run([program, grid], HEDDLE_DEVICE=device, HEDDLE_TENSOR=mode))
                for mode in ("exact", "auto")
            ]
            for _ in range(ROUNDS)
        ]
        without, guarded = map(min, zip(*rounds, strict=True))
        print_row(title, f"{without:.2f}", f"{guarded:.2f}", f"{guarded - without:.2f}")
