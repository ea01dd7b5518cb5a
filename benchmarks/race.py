"""Checks and times contenders side by side, and prints the table."""

from __future__ import annotations

import math
import os
import platform
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks import BenchmarkError
from benchmarks.problem import Problem
from benchmarks.suite import SUITE
from benchmarks.worker import Contender, Worker, stage

ROUNDS = 3
LAUNCHES_A_TURN = 3
CLOCKS = {"cpu": "wall", "gpu": "events"}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def describe_host() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", info)
    vectors = [name for flag, name in [("avx512f", "AVX-512"), ("avx2", "AVX2")] if flag in info.split()]
    cores = f"{len(os.sched_getaffinity(0))} cores"
    return ", ".join([model[1] if model else platform.machine(), cores, *vectors[:1]])


def load_and_check(kernel: str, problem: Problem, workers: Sequence[Worker], folder: Path) -> None:
    request = stage(kernel, problem, folder)
    position, output = problem.output
    for worker in workers:
        with worker.turn():
            worker.ask(request)
            worker.ask("time wall")
            worker.ask(f"save {position} result")
        if mismatch := output.mismatch(np.fromfile(folder / "result", output.dtype)):
            raise BenchmarkError(f"{kernel} on {worker.name}: {mismatch}")


def best_times(workers: Sequence[Worker], clock: str) -> dict[str, float]:
    """Turns alternate, so that a slow spell of the machine falls on everyone."""
    best = {worker.name: math.inf for worker in workers}
    for worker in [*workers] * ROUNDS:
        with worker.turn():
            times = [float(worker.ask(f"time {clock}")) for _ in range(LAUNCHES_A_TURN)]
        best[worker.name] = min(best[worker.name], *times)
    return best


def race(kernels: Sequence[str], contenders: Sequence[Contender], device: str, folder: Path) -> None:
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(contender, folder))) for contender in contenders]
        print(f"- Host: {describe_host()}")
        for worker in workers:
            with worker.turn():
                print(f"- {worker.name}: {worker.ask('describe')}")
        print()

        peers = [worker.name for worker in workers if worker.name != "Heddle"]
        compared = 0 < len(peers) < len(workers)
        headings = [f"{worker.name} (ms)" for worker in workers] + ["Speed-up"] * compared
        print_row("Kernel", "Block", *headings)
        print_row("---", "---", *["--:"] * len(headings))
        speedups = {}
        for kernel in kernels:
            problem = SUITE[kernel].problem(SUITE[kernel].sizes[device])
            load_and_check(kernel, problem, workers, folder)
            times = best_times(workers, CLOCKS[device])
            cells = [f"{time:.{3 if device == 'gpu' else 2}f}" for time in times.values()]
            if compared:
                speedups[kernel] = min(times[peer] for peer in peers) / times["Heddle"]
                cells.append(f"{speedups[kernel]:.2f}")
            print_row(kernel, "x".join(str(side) for side in problem.block if side > 1), *cells)

    if compared:
        worst = min(speedups, key=speedups.__getitem__)
        print(
            f"\nSpeed-up over {'the faster of ' * (len(peers) > 1)}{' and '.join(peers)}: geometric mean "
            f"{geometric_mean(speedups.values()):.2f}, minimum {speedups[worst]:.2f} ({worst})."
        )
