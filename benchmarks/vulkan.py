"""One card through two drivers: Heddle's Vulkan device against its CUDA device."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks import compilers
from benchmarks.race import print_row, race
from benchmarks.recovery import NAMES, SIZE
from benchmarks.tensor_cores import PROGRAMS, program_rate
from benchmarks.worker import Contender

_ROUNDS = 3


def build(kernels: Sequence[str], folder: Path) -> None:
    both = compilers.heddle("-arch=sm_90", HEDDLE_TARGETS="cuda,vulkan")
    compilers.run(["strip", compilers.build_worker(both, kernels, folder)])
    for name in NAMES:
        alone = compilers.heddle("-std=c++17", HEDDLE_TARGETS="vulkan")
        compilers.run(["strip", alone.build(PROGRAMS / f"{name}.cu", folder / name)])


def compare(kernels: Sequence[str], binaries: Path, scratch: Path) -> None:
    devices = {"Heddle": "vulkan", "CUDA": "cuda"}
    worker = [binaries / "worker-Heddle"]
    race(kernels, [Contender(name, worker, {"HEDDLE_DEVICE": each}) for name, each in devices.items()], "gpu", scratch)
    print()
    print_row(f"{SIZE}³", "Exact", "Recovered", "Ratio")
    print_row("---", *["--:"] * 3)
    for name in NAMES:
        exact, recovered = (
            statistics.median(
                program_rate(f"{name}.cu", binaries / name, SIZE, HEDDLE_DEVICE="vulkan", HEDDLE_TENSOR=mode) / 1e3
                for _ in range(_ROUNDS)
            )
            for mode in ("exact", "auto")
        )
        print_row(f"`{name}.cu`", f"{exact:.1f}", f"{recovered:.0f}", f"{recovered / exact:.1f}")
    print("\nRates are in TFLOP/s.")
