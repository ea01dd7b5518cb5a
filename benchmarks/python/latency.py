"""What a Python program waits for: the import, a compile, a cached kernel and a launch."""

from __future__ import annotations

import secrets
import sys
import timeit
from pathlib import Path
from statistics import median

import numpy as np

import heddle as hd
from benchmarks.compilers import run
from benchmarks.python.in_heddle import saxpy
from benchmarks.race import print_row

PROCESSES = 5
PROGRAM = """\
import time
import numpy as np
start = time.perf_counter()
import heddle as hd

@hd.kernel
def scale(x: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]):
    i = hd.thread.index_1d()
    if i in out:
        out[i] = x[i] * {factor}

imported = time.perf_counter()
if hd.Context().kind == "cuda":  # NVIDIA's driver takes its own time to start.
    hd.DeviceBuffer.zeroed(1, hd.f32).to_host()
    opened = time.perf_counter()
else:
    opened = imported
scale[hd.LaunchConfig.for_elements(1024)](np.ones(1024, np.float32), np.empty(1024, np.float32))
print(imported - start, time.perf_counter() - opened)
"""


def launch_microseconds(*arrays: object) -> float:
    config, best = hd.LaunchConfig.for_elements(256), []
    for _ in range(20):
        best.append(timeit.timeit(lambda: saxpy[config](2.0, *arrays), number=200) / 200 * 1e6)
        hd.Context.current().synchronize()
    return median(best)


def print_latencies(device: str, folder: Path) -> None:
    samples = []
    # An installed Heddle has its bytecode, whatever this shell says.
    variables = {"HEDDLE_DEVICE": device, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    for _ in range(PROCESSES):
        (script := folder / "first.py").write_text(PROGRAM.format(factor=secrets.randbits(23)))
        cold, warm = (run([sys.executable, script], **variables).split() for _ in range(2))
        samples.append([float(warm[0]), float(cold[1]), float(warm[1])])
    titles = "Importing Heddle and defining a kernel", "Its first launch, with a compile", "The same, from the cache"
    print_row(f"On {device}", "Median")
    print_row("---", "--:")
    for title, column in zip(titles, zip(*samples, strict=True), strict=True):
        print_row(title, f"{median(column) * 1e3:.0f} ms")
    arrays = list(np.zeros((3, 256), np.float32))
    with hd.Context(device):
        print_row("A launch on buffers", f"{launch_microseconds(*map(hd.DeviceBuffer.from_host, arrays)):.1f} µs")
        print_row("A launch on NumPy arrays, and the wait for it", f"{launch_microseconds(*arrays):.1f} µs")
