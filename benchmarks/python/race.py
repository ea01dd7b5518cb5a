"""Checks and times the contenders in one process, and prints the table."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from importlib import import_module
from statistics import geometric_mean

import numpy as np

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.python.problems import PROBLEMS
from benchmarks.race import describe_host, print_row

PEERS = {"cpu": ("CUDA", "Warp", "Numba"), "cuda": ("CUDA", "Triton")}
ROUNDS, TIMES_A_TURN = 5, 3
SECONDS_TO_FALL_ASLEEP = 0.05  # for the last contender's spinning threads


def turn(contender, name: str, arguments: Sequence[object], launches: int) -> float:
    best = math.inf
    for _ in range(TIMES_A_TURN):
        start = time.perf_counter()
        for _ in range(launches):
            contender.launch(name, *arguments)
        contender.synchronize()
        best = min(best, (time.perf_counter() - start) / launches)
    return best * 1e3


def race(device: str, names: Sequence[str], peers: Sequence[str]) -> None:
    contenders = {
        title: import_module(f"benchmarks.python.in_{title.lower()}").Contender(device) for title in ("Heddle", *peers)
    }
    is_card, rows = device == "cuda", {}
    for name in names:
        given, is_right = PROBLEMS[name](is_card)
        placed, best = {}, dict.fromkeys(contenders, math.inf)
        for title, contender in contenders.items():
            placed[title] = [contender.upload(each) if isinstance(each, np.ndarray) else each for each in given]
            contender.launch(name, *placed[title])
            if not is_right(contender.download(placed[title][-1])):
                raise BenchmarkError(f"{name} in {title} gave a wrong result")
        for title in [*contenders] * ROUNDS:
            time.sleep(0 if is_card else SECONDS_TO_FALL_ASLEEP)
            best[title] = min(best[title], turn(contenders[title], name, placed[title], 20 if is_card else 1))
        rows[name] = best

    print(f"On {hd.Context(device).name if is_card else describe_host()}\n")
    print_row("Kernel", *(f"{title} (ms)" for title in contenders), *(f"Against {peer}" for peer in peers))
    print_row("---", *["--:"] * (1 + 2 * len(peers)))
    for name, best in rows.items():
        times = (f"{each:.{3 if is_card else 2}f}" for each in best.values())
        print_row(name, *times, *(f"{best[peer] / best['Heddle']:.2f}" for peer in peers))
    means = (geometric_mean(best[peer] / best["Heddle"] for best in rows.values()) for peer in peers)
    print_row("**Geometric mean**", *[""] * len(contenders), *(f"**{mean:.2f}**" for mean in means))
