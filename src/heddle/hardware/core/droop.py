"""How far the supply sags when the core starts work: its switching drives a package's R and L, and the die's C.

The electrical values are assumptions of a likely size, and belong to no process.
"""

from __future__ import annotations

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heddle.extras import require_extra
from heddle.hardware.core.specification import SIZE, STAGES
from heddle.hardware.tools import require_tool, run_in
from heddle.whole_files import write_whole

VOLTS, OHMS, HENRIES, FARADS = 0.8, 0.06, 1e-9, 10e-9
CYCLE_SECONDS, FARADS_A_NET = 4e-9, 80e-15
"""A named bit stands for the gates behind it too."""
IDLE_CYCLES, TILES, CYCLES = 8, 2, 80
Samples = NDArray[np.float64]


class Droop(NamedTuple):
    amperes: Samples
    """In each cycle."""
    seconds: Samples
    volts: Samples
    step_volts: Samples
    """After a step to the mean current of work, by ngspice."""
    closed_form: Samples
    netlist: str

    @property
    def deepest(self) -> float:
        return float(VOLTS - self.volts.min())

    @property
    def disagreement(self) -> float:
        """As a share of the step's droop."""
        return float(np.abs(self.step_volts - self.closed_form).max() / (VOLTS - self.closed_form.min()))


def toggles(columns: int = SIZE) -> NDArray[np.int64]:
    """The bits of the dot units that change in each cycle, over a burst of tiles of normal random numbers."""
    require_extra("hardware", "amaranth")
    from amaranth.hdl import Cat
    from amaranth.sim import Simulator

    from heddle.hardware.core.design import DotUnit

    chance, unit, counts = np.random.default_rng(0), DotUnit(), np.zeros(CYCLES, np.int64)
    a, b = chance.standard_normal((2, TILES * SIZE, SIZE)).astype(np.float16)
    c = chance.standard_normal((TILES * SIZE, SIZE)).astype(np.float32)

    async def each_column(context: Any) -> None:
        nets, before = Cat(*unit.nets), 0
        context.set(unit.enable, 1)
        for column in range(columns):
            for cycle in range(-STAGES, CYCLES):  # The last column's values drain first.
                row = min(max(cycle - IDLE_CYCLES, 0), len(a) - 1)
                for port, value in (
                    (unit.a, a[row]),
                    (unit.b, b[row // SIZE * SIZE + column]),
                    (unit.c, c[row, column]),
                ):
                    context.set(port, int.from_bytes(value.tobytes(), "little"))
                await context.tick()
                now = context.get(nets)
                counts[cycle] += (now ^ before).bit_count() * (cycle >= 0)
                before = now

    simulator = Simulator(unit)
    simulator.add_clock(CYCLE_SECONDS)
    simulator.add_testbench(each_column)
    simulator.run()
    return counts


def step_response(seconds: Samples, amperes: float) -> Samples:
    decay = OHMS / (2 * HENRIES)
    rate = np.sqrt(1 / (HENRIES * FARADS) - decay**2)
    ringing = (1 / FARADS - decay * OHMS) / rate * np.sin(rate * seconds) - OHMS * np.cos(rate * seconds)
    return np.asarray(VOLTS - amperes * (OHMS + np.exp(-decay * seconds) * ringing))


def simulate_droop(activity: NDArray[np.int64]) -> Droop:
    require_tool("ngspice")
    amperes = activity * FARADS_A_NET * VOLTS / 2 / CYCLE_SECONDS  # Only a rising bit draws charge.
    step, start = float(amperes[IDLE_CYCLES + STAGES : IDLE_CYCLES + TILES * SIZE].mean()), IDLE_CYCLES * CYCLE_SECONDS
    edge = CYCLE_SECONDS / 1000
    levels = (
        f"+ {n * CYCLE_SECONDS + edge:g} {each:g} {(n + 1) * CYCLE_SECONDS:g} {each:g}"
        for n, each in enumerate(amperes)
    )
    netlist = "\n".join(
        [
            "The matrix core's supply, under its switching and under a step",
            *(".subckt supply die", f"V1 source 0 {VOLTS}", f"R1 source pin {OHMS}"),
            *(f"L1 pin die {HENRIES}", f"C1 die 0 {FARADS}", ".ends", "Xcore core supply", "Xstep step supply"),
            f"Istep step 0 PWL(0 0 {start:g} 0 {start + edge:g} {step:g})",
            *("Icore core 0 PWL(0 0", *levels, "+ )", ".control"),
            f"tran {CYCLE_SECONDS / 50:g} {len(amperes) * CYCLE_SECONDS:g}",
            *("wrdata voltages v(core) v(step)", "quit", ".endc", ".end", ""),
        ]
    )
    with TemporaryDirectory(prefix="heddle-") as name:
        (scratch := Path(name)).joinpath("droop.cir").write_text(netlist)
        run_in(scratch, "ngspice", "--batch", "--no-spiceinit", "droop.cir")
        seconds, volts, _, step_volts = np.loadtxt(scratch / "voltages").T
    return Droop(amperes, seconds, volts, step_volts, step_response(np.maximum(seconds - start, 0), step), netlist)


def plot(droop: Droop, path: Path) -> None:
    require_extra("hardware", "matplotlib")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, nanoseconds = Figure(figsize=(8, 4.5), layout="constrained"), 1e9 * droop.seconds
    current, voltage = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    current.stairs(1e3 * droop.amperes, 1e9 * CYCLE_SECONDS * np.arange(len(droop.amperes) + 1), fill=True)
    current.set(ylabel="Current (mA)")
    voltage.plot(nanoseconds, 1e3 * droop.volts, label=f"{TILES} tiles, in ngspice")
    voltage.plot(nanoseconds, 1e3 * droop.step_volts, label="A step, in ngspice")
    voltage.plot(nanoseconds, 1e3 * droop.closed_form, "k:", label="That step, in closed form")
    voltage.set(xlabel="Time (ns)", ylabel="Supply (mV)")
    voltage.legend(loc="lower right", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "heddle"}):
        figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    write_whole(path, picture.getvalue())
