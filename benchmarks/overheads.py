"""The fixed costs of using Heddle: a launch, the runtime's memory, and a build."""

from __future__ import annotations

import math
import secrets
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

from benchmarks.compilers import PROGRAMS, Compiler, run, worker_source
from benchmarks.race import describe_host, print_row
from benchmarks.suite import SUITE

TIMED_BUILDS = 3


def print_running_costs(heddle: Compiler, folder: Path) -> None:
    latency = heddle.build(PROGRAMS / "launch_latency.cu", folder / "launch_latency")
    memory = heddle.build(PROGRAMS / "resident_memory.cu", folder / "resident_memory")
    print(f"Host: {describe_host()}\n")
    print_row("On the CPU", "Heddle")
    print_row("---", "--:")
    for blocks in (1, 64):
        middle, tail = map(float, run([latency, str(blocks)], HEDDLE_DEVICE="cpu").split())
        print_row(f"Empty launch and synchronise, {blocks} x 256", f"{middle:.2f} µs (99% under {tail:.2f})")
    print_row("Peak resident memory beyond allocations", f"{float(run([memory], HEDDLE_DEVICE='cpu')):.1f} MiB")
    source = folder / "empty.cu"
    source.write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n")
    start = partial(run, [sys.executable, "-m", "heddle", "run", source], HEDDLE_DEVICE="cpu")
    start()
    print_row("A cached `heddle run`, to its exit", f"{median(repeat(start, number=1, repeat=9)):.2f} s")


def time_build(compiler: Compiler, program: str, folder: Path) -> float:
    # As after an edit: new device code, so that no cache can hold the result.
    source = folder / "edited.cu"
    source.write_text(f"{program}\n__global__ void edited(int* out) {{ *out = {secrets.randbits(31)}; }}\n")
    start = time.perf_counter()
    compiler.build(source, folder / "edited")
    return time.perf_counter() - start


def print_build_times(heddle: Compiler, nvcc: Compiler, folder: Path) -> None:
    programs = {
        "An empty kernel": (PROGRAMS / "launch_latency.cu").read_text(),
        "Worker with the tiled product": worker_source(["matmul_tiled"]),
        "Worker with softmax, forces and Black-Scholes": worker_source(["softmax", "nbody", "black_scholes"]),
        f"Worker with all {len(SUITE)} kernels": worker_source(list(SUITE)),
    }
    print_row("Warm build", "Heddle (s)", "nvcc (s)", "Ratio")
    print_row("---", "--:", "--:", "--:")
    for title, program in programs.items():
        ours, theirs = best_build_times([heddle, nvcc], program, folder)
        print_row(title, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


def best_build_times(compilers: Sequence[Compiler], program: str, folder: Path) -> list[float]:
    best = [math.inf] * len(compilers)
    for _ in range(TIMED_BUILDS):
        for index, compiler in enumerate(compilers):
            best[index] = min(best[index], time_build(compiler, program, folder))
    return best
