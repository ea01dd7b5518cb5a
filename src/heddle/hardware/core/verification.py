"""Runs the exported RTL in Verilator, and the C beside it, against the specification."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.core.export import RTL, copy_exported
from heddle.hardware.core.specification import SIZE, matrix_core
from heddle.hardware.hard_cases import hard_tiles
from heddle.hardware.tools import require_tool, run_in
from heddle.layout.fragments import Mma, accumulator, fragment_a, fragment_b
from heddle.processes import processor_count

PAUSES = (0, 10, 50, 80)
"""In percent. Each has an equal share of the tiles."""
_SUMS = accumulator("f32", SIZE, SIZE)
TILE = Mma(fragment_a("f16", SIZE, SIZE), fragment_b("f16", SIZE, SIZE), _SUMS, _SUMS)


class Verification(NamedTuple):
    wrong_in_rtl: int
    wrong_in_c: int
    """Tiles that differ from the specification."""
    cycles_a_tile: float
    """When no stream pauses."""
    kinds: dict[str, int]
    """Of the results, to show what was reached."""


def verify(folder: Path, tiles: int) -> Verification:
    for tool in ("verilator", "make", "g++"):
        require_tool(tool)
    inputs = hard_tiles(TILE, tiles)
    records = np.concatenate([each.reshape(tiles, -1).view(np.uint8) for each in inputs], axis=1)
    with TemporaryDirectory(prefix="heddle-") as name:
        copy_exported(folder, scratch := Path(name), *RTL, "matrix_core.c", "matrix_core.h", "testbench.cpp")
        _build(scratch)
        runs = [_run(scratch, *each) for each in zip(np.array_split(records, len(PAUSES)), PAUSES, strict=True)]
    expected, outputs = matrix_core(*inputs), np.concatenate([output for output, _ in runs])
    wrong = (outputs != expected.view(np.uint32)[:, None]).any(axis=(2, 3)).sum(axis=0)
    is_subnormal = (expected != 0) & (np.abs(expected) < np.finfo(np.float32).smallest_normal)
    kinds = {"NaN": np.isnan(expected), "infinite": np.isinf(expected), "subnormal": is_subnormal}
    counts = {kind: int(places.sum()) for kind, places in kinds.items()}
    return Verification(int(wrong[0]), int(wrong[1]), runs[0][1] / len(runs[0][0]), counts)


def _build(scratch: Path) -> None:
    # Amaranth leaves widths to Verilog's rules, and its muxes overlap on purpose.
    lint = ["-Wno-WIDTH", "-Wno-CASEOVERLAP", "-CFLAGS", "-Wno-unknown-pragmas"]
    build = ["--cc", "--exe", "--build", "-j", str(processor_count()), "--top-module", "matrix_core", "-o", "testbench"]
    run_in(scratch, "verilator", *lint, *build, "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", *RTL, "testbench.cpp")


def _run(scratch: Path, records: NDArray[Any], percent: int) -> tuple[NDArray[np.uint32], int]:
    records.tofile(scratch / "in")
    cycles = int(run_in(scratch, scratch / "obj_dir" / "testbench", "in", "out", str(percent)))
    return np.fromfile(scratch / "out", np.uint32).reshape(-1, 2, SIZE, SIZE), cycles
