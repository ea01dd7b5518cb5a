"""Runs a program with its warps traced, and works out how a card would fare on each line."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heddle.backend.cpu.checks.abi import SiteFlags
from heddle.errors import HeddleError
from heddle.layout.banks import WORD, conflicts

_MATRIX_BYTES, _ROWS = 128, 8


@dataclass
class Measurement:
    """The warp instructions of one kind on one line."""

    file: str
    line: int
    kind: str
    requests: int = 0
    lanes: int = 0
    cost: float = 0
    """Sectors of global memory, wavefronts of shared memory, or the times that a branch parted a warp."""
    least_cost: float = 0

    def __str__(self) -> str:
        count = f"{self.requests:,} x {self.kind}, {self.lanes / self.requests:.3g} lanes"
        if self.kind == "branch":
            return f"{count}: {self.cost / self.requests:.0%} divergent"
        unit, fault = ("wavefronts", "bank conflicts") if "shared" in self.kind else ("sectors", "uncoalesced")
        cost = f"{count}: {self.cost / self.requests:.3g} {unit} each"
        if self.cost <= self.least_cost:
            return cost
        return f"{cost}, where {self.least_cost / self.requests:.3g} would do ({fault})"

    def record(self) -> dict[str, object]:
        unit = "divergent" if self.kind == "branch" else "wavefronts" if "shared" in self.kind else "sectors"
        least = {} if self.kind == "branch" else {f"fewest_{unit}": round(self.least_cost)}
        place = {"file": self.file, "line": self.line, "kind": self.kind}
        return {**place, "requests": self.requests, "lanes": self.lanes, unit: round(self.cost), **least}


def measure(arguments: Sequence[str]) -> dict[str, list[Measurement]]:
    """By kernel. `arguments` are those of `heddle run`, and the program's output goes to stderr."""
    with tempfile.TemporaryDirectory(prefix="heddle-") as folder:
        trace = Path(folder, "trace")
        variables = {"HEDDLE_CHECK": "1", "HEDDLE_DEVICE": "cpu", "HEDDLE_CHECK_TRACE": str(trace)}
        command = [sys.executable, "-m", "heddle", "run", *arguments]
        status = subprocess.run(command, env=os.environ | variables, stdout=sys.stderr).returncode
        if status and not trace.exists():
            raise HeddleError(f"the program failed with status {status}, so there is nothing to measure")
        rows = [json.loads(line) for line in trace.read_text().splitlines()] if trace.exists() else []
    found: dict[str, dict[tuple[str, int, str], Measurement]] = {}
    for row in rows:
        key = row["file"], row["line"], _kind(row)
        _add(found.setdefault(row["kernel"], {}).setdefault(key, Measurement(*key)), row)
    return {kernel: [lines[key] for key in sorted(lines)] for kernel, lines in found.items()}


def _kind(row: Mapping[str, Any]) -> str:
    if not row["bytes"]:
        return "branch"
    reads, writes = row["flags"] & SiteFlags.READS, row["flags"] & SiteFlags.WRITES
    return f"{'shared' if row['is_shared'] else 'global'} {'load' if not writes else 'atomic' if reads else 'store'}"


def _add(total: Measurement, row: Mapping[str, Any]) -> None:
    total.requests += row["requests"]
    total.lanes += row["lanes"]
    total.cost += row["divergent"] + row["sectors"]
    total.least_cost += row["fewest_sectors"]
    # Where there were too many patterns to keep, those that were kept stand for all.
    scale = row["requests"] / max(1, sum(count for count, *_ in row["patterns"]))
    for count, *addresses in row["patterns"]:
        _, wavefronts, phases = conflicts(*_instruction(row, addresses))
        total.cost += scale * count * wavefronts
        total.least_cost += scale * count * phases


def _instruction(row: Mapping[str, Any], addresses: Sequence[int | None]) -> tuple[str, list[int | None]]:
    size = max(row["bytes"], WORD)
    if size >= _MATRIX_BYTES:
        name, size, addresses = f"ldmatrix.x{size // _MATRIX_BYTES}", 16, addresses[: _ROWS * size // _MATRIX_BYTES]
    else:
        name = f"{'st' if row['flags'] & SiteFlags.WRITES else 'ld'}.b{8 * size}"
    return name, [at and at - at % size for at in addresses]
