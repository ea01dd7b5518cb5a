"""Tensor-core GEMMs on the CPU, instruction by instruction and recovered, against the float32 GEMM of NumPy's BLAS."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks import BenchmarkError
from benchmarks.compilers import heddle
from benchmarks.race import describe_host, print_row

PROGRAMS = Path(__file__).resolve().parents[1] / "tests" / "conformance" / "gemm"
SIZE = 1024
ROUNDS = 3
REPEATS = 20


def blas_rate() -> float:
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE), dtype=np.float32)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        np.matmul(a, b)
        times.append(time.perf_counter() - start)
    time.sleep(0.5)  # OpenBLAS's threads spin for a while.
    return 2e-9 * SIZE**3 / min(times)


def program_rate(name: str, executable: Path, size: int, **variables: str) -> float:
    done = subprocess.run([executable, *[str(size)] * 3], env=os.environ | variables, capture_output=True, text=True)
    row = "\t".join([name, "0", *[str(size)] * 3, done.stdout.rpartition(" ")[2]])
    if done.returncode or row not in (PROGRAMS / "expected.tsv").read_text().splitlines(keepends=True):
        raise BenchmarkError(f"{name} gave a wrong result: {done.stdout}{done.stderr}")
    return float(done.stderr.split()[0])


def print_rates(folder: Path) -> None:
    names, compiler = ("pipelined.cu", "wmma.cu"), heddle(HEDDLE_CPU="native")
    built = {name: compiler.build(PROGRAMS / name, folder / Path(name).stem) for name in names}
    runs = [(name, mode) for name in names for mode in ("exact", "auto")]
    rounds = [
        [
            blas_rate(),
            *(program_rate(name, built[name], SIZE, HEDDLE_DEVICE="cpu", HEDDLE_TENSOR=mode) for name, mode in runs),
        ]
        for _ in range(ROUNDS)
    ]
    blas, *rates = map(max, zip(*rounds, strict=True))
    library = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    print(f"Host: {describe_host()}\n")
    print_row(f"{SIZE}³", "GFLOP/s", "Of BLAS")
    print_row("---", "--:", "--:")
    print_row(f"{library['name']} {library['version']}, float32", f"{blas:.0f}", "")
    for (name, mode), rate in zip(runs, rates, strict=True):
        print_row(f"`{name}`, {'exact' if mode == 'exact' else 'recovered'}", f"{rate:.0f}", f"{rate / blas:.0%}")
