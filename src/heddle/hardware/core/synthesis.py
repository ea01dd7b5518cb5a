"""Maps the exported RTL to cells with Yosys. Nothing is placed or routed, so depth stands in for speed."""

from __future__ import annotations

import json
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from heddle.hardware.core.export import RTL, copy_exported
from heddle.hardware.tools import run_in

TARGETS = {
    "Xilinx UltraScale+": "synth_xilinx -family xcup -noiopad -noclkbuf -nosrl -top matrix_core",
    "Generic gates": "synth -noabc -top matrix_core; abc -fast -g AND,NAND,OR,NOR,XOR,XNOR,MUX; opt_clean",
}
_GROUPS = {
    "LUTs": r"LUT\d|INV",
    "DSP slices": r"DSP48E2",
    "carry cells": r"CARRY\d",
    "wide muxes": r"MUXF\d",
    "gates": r"\$_(N?AND|X?N?OR|MUX|NOT)_",
    "flip-flops": r"FD\w+|\$_S?DFF\w+",
}


class Mapping(NamedTuple):
    target: str
    cells: dict[str, int]
    depth: int
    """The most cells between two registers or ports, in any one module."""


def synthesize(folder: Path, target: str) -> Mapping:
    with TemporaryDirectory(prefix="heddle-") as name:
        copy_exported(folder, scratch := Path(name), *RTL)
        paths = "tee -q -o paths ltp -noff t:FD* t:dot_unit %u %n"  # It knows only its own flip-flops.
        script = f"read_verilog -sv {' '.join(RTL)}; {TARGETS[target]}; {paths}; write_json netlist"
        run_in(scratch, "yosys", "-q", "-p", script)
        modules = json.loads((scratch / "netlist").read_text())["modules"]
        depth = max(map(int, re.findall(r"length=(\d+)", (scratch / "paths").read_text())))
    return Mapping(target, dict(_cells(modules, "matrix_core").most_common()), depth)


def _cells(modules: dict[str, Any], module: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for type, count in Counter(cell["type"] for cell in modules[module]["cells"].values()).items():
        group = next((name for name, pattern in _GROUPS.items() if re.fullmatch(pattern, type)), type)
        is_own = group == type and modules.get(type, {}).get("cells")
        found.update({name: count * each for name, each in (_cells(modules, type) if is_own else {group: 1}).items()})
    return found
