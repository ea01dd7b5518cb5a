"""Draws the README's chart from the table of recovered GEMMs in docs/benchmarks.md."""

from __future__ import annotations

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
_BARS = {"nvcc": "#8c959f", "Heddle, exact": "#9ec5ea", "Heddle, recovered": "#0b62b8", "cuBLAS": "#57606a"}


def draw() -> None:
    section = (DOCS / "benchmarks.md").read_text().partition("## Recovered GEMMs")[2]
    card = re.findall(r"on an (H\d+)", section)[0]
    table = re.findall(r"(?m)(?:^\|.*\n)+", section)[0]
    (size, *titles), _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())

    figure = Figure(figsize=(8, 2.2), layout="constrained")
    figure.suptitle(f"Two hand-written GEMMs, unchanged: TFLOP/s at {size} on an {card}", fontsize=11)
    for axes, (name, *cells) in zip(figure.subplots(1, len(rows), sharex=True, sharey=True), rows, strict=True):
        rates = [float(cells[titles.index(title)]) for title in _BARS]
        axes.bar_label(axes.barh(list(_BARS), rates, color=list(_BARS.values())), padding=3)
        axes.set(xticks=[], ylim=(len(_BARS) - 0.5, -0.5), xmargin=0.12)
        axes.set_title(name, loc="left", fontsize=10, family="monospace")
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with matplotlib.rc_context({"svg.hashsalt": "heddle"}):
        figure.savefig(DOCS / "recovery.svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
