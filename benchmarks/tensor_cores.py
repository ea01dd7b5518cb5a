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
REPEATS = {1024: 20, 4096: 2}
ROUNDS = 3


def blas_rate(size: int) -> float:
    a, b = np.random.default_rng(0).standard_normal((2, size, size), dtype=np.float32)
    times = []
    for _ in range(REPEATS[size]):
        start = time.perf_counter()
        np.matmul(a, b)
        times.append(time.perf_counter() - start)
    time.sleep(0.5)  # OpenBLAS's threads spin for a while.
    return 2e-9 * size**3 / min(times)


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

    def one_round(size: int) -> list[float]:
        own = [program_rate(name, built[name], size, HEDDLE_DEVICE="cpu", HEDDLE_TENSOR=mode) for name, mode in runs]
        return [blas_rate(size), *own]

    columns = [[*map(max, zip(*(one_round(size) for _ in range(ROUNDS)), strict=True))] for size in REPEATS]
    library = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    titles = [f"{library['name']} {library['version']}, float32"]
    titles += [f"`{name}`, {'exact' if mode == 'exact' else 'recovered'}" for name, mode in runs]
    print(f"Host: {describe_host()}\n")
    print_row("", *(title for size in REPEATS for title in (f"{size}³, GFLOP/s", "Of BLAS")))
    print_row("---", *["--:"] * (2 * len(REPEATS)))
    for row, title in enumerate(titles):
        print_row(title, *(cell for rates in columns for cell in (f"{rates[row]:.0f}", f"{rates[row] / rates[0]:.2f}")))
