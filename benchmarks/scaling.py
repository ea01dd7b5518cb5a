"""How a launch's speed grows with the cores, and a build's cost with the source."""

from __future__ import annotations

import os
import secrets
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import harmonic_mean

from benchmarks import BenchmarkError
from benchmarks.compilers import Compiler
from benchmarks.race import ROUNDS, best_times, describe_host, load_and_check, print_row
from benchmarks.suite import SUITE
from benchmarks.worker import Contender, Worker

COMPUTE_BOUND = {"matmul_tiled": 1536, "nbody": 24_576, "mandelbrot": 4096, "orbits": 1 << 20, "raytrace": 3072}
"""With sizes that keep 16 cores busy for some milliseconds."""


def physical_cores() -> list[int]:
    """One processor of each that this process may use."""
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    siblings = {each: Path(topology.format(each)) for each in sorted(os.sched_getaffinity(0))}
    return list({path.read_text() if path.exists() else each: each for each, path in siblings.items()}.values())


def print_speed_by_cores(worker: Path, folder: Path) -> None:
    cores = physical_cores()
    counts = sorted({len(cores), *(1 << power for power in range(len(cores).bit_length()))})
    print(f"Host: {describe_host()}, of which {len(cores)} are physical\n")
    print_row("Kernel", "One core (ms)", *(f"{count} cores" for count in counts[1:]), f"{len(cores)} processes")
    print_row("---", *["--:"] * (len(counts) + 1))
    with ExitStack() as stack:

        def start(chosen: Sequence[int]) -> Worker:
            return stack.enter_context(closing(Worker(_on_cores(worker, chosen), folder)))

        workers, copies = [start(cores[:count]) for count in counts], [start([core]) for core in cores]
        for kernel, size in COMPUTE_BOUND.items():
            load_and_check(kernel, SUITE[kernel].problem(size), workers + copies, folder)
            alone, *others = best_times(workers, "wall").values()
            shares = [alone / time / count for time, count in zip(others, counts[1:], strict=True)]
            shares.append(alone / _time_side_by_side(copies))
            print_row(kernel, f"{alone:.0f}", *(f"{share:.2f}" for share in shares))
    print("\nEach figure is a share of linear scaling. The last is the machine's own, with a process on each core.")


def _time_side_by_side(copies: Sequence[Worker]) -> float:
    """What one takes while all run. They share nothing, so any loss is the hardware's."""

    def middle_launch(copy: Worker) -> float:
        with copy.turn():  # The first and the last may overlap idle cores.
            return [float(copy.ask("time wall")) for _ in range(3)][1]

    with ThreadPoolExecutor(len(copies)) as pool:
        return min(harmonic_mean(list(pool.map(middle_launch, copies))) for _ in range(ROUNDS))


def _on_cores(worker: Path, cores: Sequence[int]) -> Contender:
    listed = ",".join(map(str, cores))
    return Contender(listed, ["taskset", "-c", listed, worker], {"HEDDLE_DEVICE": "cpu"})


def many_kernels(count: int) -> str:
    """Each has a loop, a barrier, a branch and some math, and constants of its own."""
    return "".join(
        f"""__global__ void k{n}(const float* in, float* out, int n) {{
  __shared__ float tile[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = {secrets.randbits(20)};
  for (int k = i; k < n; k += gridDim.x * blockDim.x) sum += expf(in[k] * {n + 2});
  tile[threadIdx.x] = sum;
  __syncthreads();
  if (i < n) out[i] = tile[threadIdx.x ^ {n % 255 + 1}];
}}
"""
        for n in range(count)
    )


def long_kernel(instructions: int) -> str:
    """Rounds of a hash, written out. Ten instructions make one, and every sixteenth loads and may store."""
    lines = []
    for n in range(instructions // 10):
        lines.append(f"a += (b ^ (c | ~d)) + {secrets.randbits(31)}u; a = (a << 7 | a >> 25) + b; c ^= a >> 3;")
        lines.append("{ unsigned t = d; d = c; c = b; b = a; a = t; }")
        if n % 16 == 15:
            lines.append(f"b += in[i + {32 * n}]; if (b < c) out[i + {32 * n}] = d;")
    return f"""__global__ void k(const unsigned* in, unsigned* out) {{
unsigned i = blockIdx.x * blockDim.x + threadIdx.x, a = in[i], b = a * 3, c = a * 5, d = a * 7;
{os.linesep.join(lines)}
out[i] = a + b + c + d;
}}"""


def print_cost_by_size(heddle: Compiler, folder: Path) -> None:
    print(f"Host: {describe_host()}\n")
    print_row("Source", "Seconds", "Peak (MiB)")
    print_row("---", "--:", "--:")
    _build(heddle, many_kernels(1), folder)  # Fills the cache.
    for unit, source, sizes in (
        ("kernels", many_kernels, (1, 50, 100, 200)),
        ("instructions in one", long_kernel, (12_500, 25_000, 50_000)),
    ):
        for size in sizes:
            seconds, peak = _build(heddle, source(size), folder)
            print_row(f"{size:,} {unit}", f"{seconds:.1f}", f"{peak:.0f}")


def _build(compiler: Compiler, source: str, folder: Path) -> tuple[float, float]:
    """The seconds, and the MiB of its largest process."""
    (folder / "grown.cu").write_text(source)
    start = time.perf_counter()
    with subprocess.Popen([*compiler.command, "-O3", "-c", "grown.cu"], cwd=folder) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise BenchmarkError("the build failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
