"""Times calls on PyTorch's tensors."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence

from benchmarks.race import describe_host

ROUNDS, GPU_REPEATS = 5, 10


def describe(device: str) -> str:
    import torch

    place = f"Host: {describe_host()}" if device == "cpu" else f"Card: {torch.cuda.get_device_name()}"
    return f"{place}; PyTorch {torch.__version__}"


def seconds_of_each(device: str, calls: Sequence[Callable[[], object]]) -> list[float]:
    """They take turns. The CPU's time is the best, and a card's the median."""
    timer, pick = (cpu_seconds, min) if device == "cpu" else (card_seconds, statistics.median)
    for call in calls:
        call()
    return [pick(times) for times in zip(*([timer(call) for call in calls] for _ in range(ROUNDS)), strict=True)]


def cpu_seconds(call: Callable[[], object]) -> float:
    time.sleep(0.1)  # The last contender's threads spin for a while.
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def card_seconds(call: Callable[[], object]) -> float:
    import torch

    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    time.sleep(0.05)  # Otherwise each inherits the heat of the one before.
    torch.cuda._sleep(20_000_000)  # The launches queue up behind this, so the host's time does not count.
    start.record()
    for _ in range(GPU_REPEATS):
        call()
    stop.record()
    stop.synchronize()
    return float(1e-3 * start.elapsed_time(stop) / GPU_REPEATS)
