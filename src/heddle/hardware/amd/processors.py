"""Rates are from AMD's CDNA 2 and 3 manuals. The latencies are round guesses, for no card was at hand."""

from __future__ import annotations

from typing import NamedTuple

from heddle.hardware.source import unknown

LANES, SIMDS, LDS_BYTES = 64, 4, 64 << 10
PASS_CYCLES = 4
"""A SIMD has 16 lanes, so a wave issues once in so many cycles."""
SCALAR_LATENCY, LDS_LATENCY, L1_LATENCY, MISS_LATENCY = 64, 64, 128, 512
L1_BYTES_A_CYCLE = 64


class Processor(NamedTuple):
    name: str
    compute_units: int
    passes: int
    """Of a 16x16 MFMA of 16-bit factors. A 32x32 one takes twice as many."""
    overlap_states: int
    """Beyond the passes, until another MFMA may take part of the result as its C."""
    l1_bytes: int
    line_bytes: int
    f16_mfma: str


PROCESSORS = {
    "gfx942": Processor("gfx942", 304, 4, 1, 32 << 10, 128, "v_mfma_f32_16x16x16_f16"),
    "gfx90a": Processor("gfx90a", 110, 8, 0, 16 << 10, 64, "v_mfma_f32_16x16x16f16"),
}


def processor_named(name: str) -> Processor:
    if name not in PROCESSORS:
        raise unknown("processor", name, PROCESSORS)
    return PROCESSORS[name]
