"""Simulates the very machine code that a card runs, and compares the cycles and the results."""

from __future__ import annotations

import statistics
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import compilers
from benchmarks.race import print_row
from benchmarks.simulator.launches import LAUNCHES, WORDS, inputs
from heddle.hardware.nvidia import Machine, read_program, simulate

SOURCES = ("probes", "kernels")


def build(binaries: Path) -> None:
    compiler = compilers.heddle("-ptx", "-std=c++17", "-arch=sm_90", HEDDLE_TARGETS="cuda")
    for name in SOURCES:
        compiler.build(Path(__file__).with_name(f"{name}.cu"), binaries / f"{name}.ptx")


def predict(listing: str, name: str, machine: Machine) -> tuple[int, Any]:
    blocks, threads, n = LAUNCHES[name]
    arguments = *inputs(name), np.zeros(WORDS, np.float32), n, np.zeros((blocks * threads // 32, 4), np.uint32)
    report = simulate(read_program(listing, kernel=name), blocks, threads, arguments, machine=machine, limit=10**8)
    return report.cycles, report.arrays[2]


def compare(nvcc: str | None, output: Path | None, binaries: Path, scratch: Path) -> None:
    from benchmarks.simulator.calibration import calibrate
    from benchmarks.simulator.card import Card

    tools = Path(compilers.nvcc(nvcc).command[0]).resolve().parent
    for name in SOURCES:
        compilers.run([tools / "ptxas", "-arch=sm_90", binaries / f"{name}.ptx", "-o", scratch / name])
    machine, listing = calibrate(Card(scratch / "probes")), compilers.run([tools / "nvdisasm", scratch / "kernels"])
    if output:
        output.write_text(machine.as_json())
    card, measured, errors = Card(scratch / "kernels"), {}, []
    for name, (blocks, threads, n) in LAUNCHES.items():
        card.out.fill(0)
        measured[name] = card.cycles(name, blocks, threads, *inputs(name), n, is_cold=True), card.out[:WORDS].get()

    print(f"Card: {machine.name}\n")
    print_row("Kernel", "Measured", "Predicted", "Error", "Results")
    print_row("---", *["--:"] * 3, "---")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name, job in {name: pool.submit(predict, listing, name, machine) for name in LAUNCHES}.items():
            (cycles, values), (predicted, computed) = measured[name], job.result()
            errors.append(predicted / cycles - 1)
            gap = np.abs(computed - values).max() / np.abs(values).max()
            results = f"Within {gap:.0e}" if computed.tobytes() != values.tobytes() else "The same bits"
            print_row(name, f"{cycles:,.0f}", f"{predicted:,}", f"{errors[-1]:+.0%}", results)
    print_row("**Median size**", "", "", f"**{statistics.median(map(abs, errors)):.0%}**", "")
