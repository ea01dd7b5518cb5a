"""How many instructions a second each simulator computes and times, on one core."""

from __future__ import annotations

import timeit
from functools import partial

from benchmarks.race import describe_host, print_row
from heddle.hardware import amd, nvidia
from heddle.hardware.examples import example

SIZE = 64, 64, 4096
"""One block, which is the slow case: the NVIDIA simulator computes many for little more."""


def print_rates() -> None:
    print(f"Host: {describe_host()}\n")
    print_row("Kernel", "Instructions", "A second", "With a timeline")
    print_row("---", *["--:"] * 3)
    for name, processor in (("gemm", None), ("gemm", "gfx942"), ("hip", "gfx942")):
        made, vendor = example(name, processor, SIZE), amd if processor else nvidia
        run = partial(vendor.simulate, vendor.read_program(made.text), made.grid, made.block, made.arguments)
        report = run()
        seconds = (min(timeit.repeat(partial(run, timeline=each), number=1, repeat=5)) for each in (False, True))
        rates = (f"{round(report.instructions / each, -3):,.0f}" for each in seconds)
        print_row(f"`{name}` on {report.processor}", f"{report.instructions:,}", *rates)
