"""The library GEMM against cuBLAS, through PyTorch, and against NumPy's OpenBLAS. Inputs are normal random numbers."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.race import describe_host, print_row
from benchmarks.tensors import GPU_REPEATS, card_seconds
from heddle.library import gemm
from heddle.library.matmul.api import Choice
from heddle.library.matmul.plan import HOPPER_TILES

CPU_SIZE, CPU_ROUNDS, CPU_REPEATS = 2048, 5, 3
GPU_ROUNDS = 5
SQUARES = [(size, size, size) for size in (4096, 8192)]
MODEL_SHAPES = [  # Tokens, outputs and inputs of a linear layer.
    (1, 4096, 4096),
    (16, 14336, 4096),
    (64, 4096, 14336),
    (128, 6144, 4096),
    (512, 11008, 4096),
    (777, 3584, 18944),
    (1024, 50257, 768),
    (2048, 4096, 11008),
    (4097, 2304, 768),
    (8192, 28672, 8192),
]
_PAST_THE_CACHE = 200 << 20


def on_cpu() -> None:
    a, b = np.random.default_rng(0).standard_normal((2, CPU_SIZE, CPU_SIZE), np.float32).astype(np.float16)
    x, y, out = a.astype(np.float32), b.astype(np.float32), np.empty((CPU_SIZE, CPU_SIZE), np.float32)
    calls = {
        "OpenBLAS, float32": partial(np.matmul, x, y, out),
        "Heddle, float32": partial(gemm, x, y, out),
        "Heddle, float16": partial(gemm, a, b, out),
    }
    expected, best = x @ y, dict.fromkeys(calls, float("inf"))
    with hd.Context("cpu"):
        for name, call in list(calls.items()) * CPU_ROUNDS:
            out.fill(0)
            time.sleep(0.3)  # OpenBLAS's threads spin for a while.
            for _ in range(CPU_REPEATS):
                start = time.perf_counter()
                call()
                best[name] = min(best[name], time.perf_counter() - start)
            if not np.allclose(out, expected, atol=1e-2):
                raise BenchmarkError(f"{name} gave a wrong result")
    print(f"Host: {describe_host()}\n")
    print_row(f"{CPU_SIZE}³", "GFLOP/s", "Of OpenBLAS")
    print_row("---", "--:", "--:")
    for name, seconds in best.items():
        print_row(name, f"{2e-9 * CPU_SIZE**3 / seconds:.0f}", f"{best['OpenBLAS, float32'] / seconds:.2f}")


def on_gpu(each_tile: bool) -> None:
    import torch

    choices = [None, *(Choice("hopper", (tile,)) for tile in HOPPER_TILES if each_tile)]
    titles = [str(choice.tiles[0]) if choice else "Of cuBLAS" for choice in choices]
    print(f"Card: {torch.cuda.get_device_name()}\n")
    print_row("Type", "M, N, K", "cuBLAS, µs", "Heddle, µs", "TFLOP/s", *titles)
    print_row("---", "---", *["--:"] * (3 + len(titles)))
    for shape in SQUARES:
        _race(torch, torch.float16, shape, False, [None])
        _race(torch, torch.bfloat16, shape, False, [None])
    ratios = [_race(torch, torch.float16, shape, True, choices) for shape in MODEL_SHAPES]
    print(f"\nGeometric mean over the layers: {statistics.geometric_mean(ratios):.2f}")


def _race(torch: Any, dtype: Any, shape: tuple[int, ...], is_layer: bool, choices: Sequence[Choice | None]) -> float:
    m, n, k = shape
    a, out = torch.randn(m, k, dtype=dtype, device="cuda"), torch.empty(m, n, dtype=dtype, device="cuda")
    # A layer's weights are stored by output, and come from memory: the other layers have emptied the cache.
    copies = min(_PAST_THE_CACHE // (2 * n * k) + 1, GPU_REPEATS)
    weights = [torch.randn((n, k) if is_layer else (k, n), dtype=dtype, device="cuda") for _ in range(copies)]
    weights = [each.T if is_layer else each for each in weights]
    calls = [partial(torch.matmul, a, out=out), *(partial(gemm, a, out=out, choice=choice) for choice in choices)]
    expected = a.float() @ weights[0].float()
    for call in calls:
        out.zero_()
        call(weights[0])
        if not torch.allclose(out.float(), expected, rtol=2e-2, atol=1e-2 * k**0.5):
            raise BenchmarkError(f"{shape} gave a wrong result")
    rounds = [[_microseconds(call, weights) for call in calls] for _ in range(GPU_ROUNDS)]
    peer, *own = map(statistics.median, zip(*rounds, strict=True))
    rates = f"{peer:.1f}", f"{own[0]:.1f}", f"{2e-6 * m * n * k / own[0]:.0f}"
    print_row(str(dtype).removeprefix("torch."), f"{m}, {n}, {k}", *rates, *(f"{peer / each:.2f}" for each in own))
    return float(peer / own[0])


def _microseconds(call: Callable[..., object], weights: Sequence[Any]) -> float:
    turns = cycle(weights)
    return 1e6 * card_seconds(lambda: call(next(turns)))
