"""Redraws the pictures of docs/one-tile.md. It needs the `hardware` extra and ngspice."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib import rcParams
from matplotlib.figure import Figure

from heddle.hardware import nvidia
from heddle.hardware.arithmetic import ALIGNED_BITS
from heddle.hardware.core import droop
from heddle.hardware.examples import example
from heddle.layout import pictures
from heddle.layout.fragments import fragment_a
from heddle.layout.tiles import Tile

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "pictures"
TERMS = {
    "c = 1": 1.0,
    "0.333 · 0.777": (0.333, 0.777),
    "0.0123 · 0.0456": (0.0123, 0.0456),
    "2⁻¹³ · 2⁻¹³": (2**-13,) * 2,
}


def save(figure: Figure, name: str) -> None:
    figure.savefig(FOLDER / name, metadata={"Date": None, "Creator": None})


def draw_timeline() -> None:
    made = example("tile")
    report = nvidia.simulate(nvidia.read_program(made.text), made.grid, made.block, made.arguments, timeline=True)
    rows: dict[str, list[tuple[float, float]]] = {}
    for each in report.slices:
        name = f"Waits for {each.name}" if each.is_stall else "Issues" if each.track == "warp 0" else each.name
        if not each.is_stall or each.name in ("global memory", "shared memory", "barrier", "dependency"):
            rows.setdefault(name, []).append((each.start, max(each.cycles, 2)))
    shown = ["Issues", *(name for name in rows if name.startswith("Waits")), "LDG", "STS", "LDSM", "HMMA", "STG"]
    axes = (figure := Figure(figsize=(8, 2.8), layout="constrained")).subplots()
    for place, name in enumerate(shown):
        axes.broken_barh(rows[name], (place - 0.4, 0.8), color="silver" if name.startswith("Waits") else "C0")
    axes.set(yticks=range(len(shown)), yticklabels=shown, xlabel="Cycle", xlim=(0, report.cycles))
    axes.invert_yaxis()
    save(figure, "tile-timeline.svg")


def draw_alignment() -> None:
    axes = (figure := Figure(figsize=(8, 1.9), layout="constrained")).subplots()
    for row, factors in enumerate(TERMS.values()):
        bits = f"{int(np.float16(factors).astype(float).prod() * 2**35):036b}"
        for place in range(bits.index("1"), bits.rindex("1") + 1):
            axes.text(place, row, bits[place], ha="center", va="center", color="C3" if place > ALIGNED_BITS else "k")
    axes.axvline(ALIGNED_BITS + 0.5, color="C3")
    axes.set(yticks=range(len(TERMS)), yticklabels=list(TERMS), xlim=(-1, 36), ylim=(len(TERMS) - 0.4, -0.6))
    axes.set(xlabel="Bits below the largest exponent")
    save(figure, "tile-alignment.svg")


if __name__ == "__main__":
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heddle"})
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "tile-fragment.svg").write_text(pictures.svg(pictures.fragment_grids("A", fragment_a("f16", 16, 16))))
    (FOLDER / "tile-banks.svg").write_text(pictures.svg([pictures.bank_grid(Tile(16, 16, 2), example("tile").layout)]))
    draw_timeline()
    draw_alignment()
    droop.plot(droop.simulate_droop(droop.toggles()), FOLDER / "tile-droop.svg")
