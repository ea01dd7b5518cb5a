"""Turns the times of probes.cu into a description of the card. Each is the difference of two lengths of run."""

from __future__ import annotations

import cupy
import numpy as np

from benchmarks.simulator.card import LARGEST_BYTES, Card
from heddle.hardware.nvidia import Machine
from heddle.hardware.nvidia.machine import SCHEDULERS

PRIVATE_PIPES = ("integer", "multiplier", "floating", "transcendental", "tensor")
SHARED_PIPES = ("shuffle", "shared", "constant")
CHAIN, WARPS = 128, 32
IN_L1, IN_L2, IN_DRAM = 2**11, 2**19, 2**25
"""Footprints, in elements of 16 bytes."""


def calibrate(card: Card) -> Machine:
    zeros, multiprocessors = cupy.zeros(LARGEST_BYTES // 4, np.uint32), card.properties["multiProcessorCount"]

    def chain(kernel: str, warps: int = 1, table: object = zeros, is_cold: bool = False) -> float:
        short, long = (card.cycles(kernel, 1, 32 * warps, table, zeros, rounds, is_cold) for rounds in (8, 24))
        return (long - short) / (16 * CHAIN)

    def chase(links: int, words_apart: int, is_cold: bool = False) -> float:
        table, words = cupy.zeros(links * words_apart, np.uint64), np.zeros(links * words_apart, np.uint64)
        order = np.r_[0, 1 + np.random.default_rng(0).permutation(links - 1)] * words_apart
        words[order] = table.data.ptr + 8 * np.roll(order, -1)
        table.set(words)
        return chain("chase", 1, table, is_cold)

    def stream(kernel: str, footprint: int, is_scattered: bool = False, is_everywhere: bool = False) -> float:
        """For a sector, of which a warp's access has 16; or if it is scattered for a line, of which it has 32."""
        each = 2 if is_everywhere else 1
        footprint *= each if footprint == IN_L2 else 1
        plan = np.array([8 if is_scattered else 1, footprint - 1, 0, 0], np.uint32)
        launch = kernel, each * multiprocessors if is_everywhere else 1, 32 * WARPS, zeros, plan
        short, long = (card.cycles(*launch, rounds, footprint == IN_DRAM) for rounds in (32, 64))
        return (long - short) / (32 * WARPS * each) / (32 if is_scattered else 16)

    def between_blocks(threads: int) -> float:
        short, long = (card.cycles("idle", multiprocessors * n, threads, zeros, zeros, 0) for n in (64, 128))
        return (long - short) / 64

    latencies = {pipe: chain(pipe) for pipe in (*PRIVATE_PIPES, *SHARED_PIPES, "barrier")}
    latencies |= {
        "branch": chain("branch") - 2 * latencies["integer"],  # Its loop also counts and compares.
        "conflict": (chain("conflicted") - latencies["shared"]) / 31,
        "l1": chase(64, 16),
        "l2": chase(4096, 16),
        "dram": chase(4096, 256, is_cold=True),
        "block": 2 * between_blocks(1024) - card.cycles("idle", 1, 1024, zeros, zeros, 0),  # Two such are resident.
    }
    intervals = {pipe: chain(pipe, WARPS) / (WARPS / SCHEDULERS) for pipe in PRIVATE_PIPES}
    intervals |= {pipe: chain(pipe, WARPS) / WARPS for pipe in SHARED_PIPES}
    intervals |= {
        "barrier": (chain("barrier", WARPS) - latencies["barrier"]) / (WARPS - 1),
        "block": between_blocks(32),
        "l1_line": stream("loads", IN_L1, is_scattered=True),
        "load_sector": stream("loads", IN_L2),
        "store_sector": stream("stores", IN_L2),
        "store_line": stream("stores", IN_L2, is_scattered=True),
    }
    shared = {
        f"{verb}_{unit}": stream(f"{verb}s", IN_L2, unit == "line", is_everywhere=True)
        for verb in ("load", "store")
        for unit in ("sector", "line")
    }
    shared["dram_sector"] = stream("copies", IN_DRAM, is_everywhere=True) / 2
    tables = ({name: round(cycles, 2) for name, cycles in table.items()} for table in (latencies, intervals, shared))
    return Machine(card.properties["name"].decode(), multiprocessors, card.properties["l2CacheSize"], *tables)
