"""Mamba-2's scan against chunked PyTorch, and on a card against the chunked Triton scan of fla-core."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.race import print_row
from benchmarks.tensors import describe, seconds_of_each
from heddle.library import mamba2
from heddle.library.mamba2 import pure

LENGTH, HEAD_SIZE = 8192, 64
SHAPES = {"cpu": [(1, 16, 16), (1, 24, 128)], "cuda": [(1, 16, 16), (1, 24, 128), (1, 80, 128), (8, 32, 128)]}
"""The batch, the heads and the state's size."""
CHUNKS = (16, 32, 64, 128)


def race(device: str) -> None:
    print(f"{describe(device)}\n")
    peers = ["PyTorch", "Triton"] if device == "cuda" else ["PyTorch"]
    print_row(
        "Batch, heads, state", "Heddle (ms)", *(title for peer in peers for title in (f"{peer} (ms)", "Speed-up"))
    )
    print_row("---", *["--:"] * (1 + 2 * len(peers)))
    with hd.Context(device):
        for shape in SHAPES[device]:
            _race(device, *shape)


def _race(device: str, batch: int, heads: int, state_size: int) -> None:
    """The CPU has float32, in which PyTorch is fastest there, and a card bfloat16. PyTorch gets its best chunk."""
    random = partial(torch.randn, dtype=torch.float32 if device == "cpu" else torch.bfloat16, device=device)
    x, (b, c) = random(batch, LENGTH, heads, HEAD_SIZE), random(2, batch, LENGTH, 1, state_size)
    dt, a = 0.02 * random(batch, LENGTH, heads).float().abs(), -torch.linspace(1, 16, heads, device=device)
    calls = [partial(mamba2.scan, x, dt, a, b, c), *(partial(pure.scan, x, dt, a, b, c, chunk=n) for n in CHUNKS)]
    calls += [_triton_scan(x, dt, a, b, c)] if device == "cuda" else []
    expected = calls[1]()[0].float()
    for call in calls:
        if (call()[0] - expected).abs().max() > (1e-4 if device == "cpu" else 2e-2) * expected.abs().max():
            raise BenchmarkError("the scans differ")
    own, *times = seconds_of_each(device, calls)
    peers = min(times[: len(CHUNKS)]), *times[len(CHUNKS) :]
    cells = (cell for peer in peers for cell in (f"{1e3 * peer:.3g}", f"{peer / own:.2f}"))
    print_row(f"{batch}, {heads}, {state_size}", f"{1e3 * own:.3g}", *cells)


def _triton_scan(*given: torch.Tensor) -> Callable[[], tuple[torch.Tensor, torch.Tensor]]:
    """Mamba-2 is gated linear attention with a gate for each head. Putting it so is not timed."""
    try:
        from fla.ops.simple_gla import chunk_simple_gla
    except ImportError as error:
        raise BenchmarkError(f"the peer needs `pip install fla-core`: {error}") from None
    x, dt, a, b, c = given
    query, key = (each.expand(-1, -1, x.shape[2], -1).contiguous() for each in (c, b))
    return partial(
        chunk_simple_gla, query, key, (x * dt[..., None]).to(x.dtype), g=dt * a, scale=1.0, output_final_state=True
    )
