"""The CPU back end's AVX2 loop for a GEMV: its cycles in llvm-mca's out-of-order model, and on this machine."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from heddle.compiler.options import DeviceOptions
from heddle.compiler.pipeline import dump_stage
from heddle.errors import HeddleError, InternalError
from heddle.hardware.tools import require_tool, run_in
from heddle.platforms import this_machine
from heddle.toolkit.command_line import parse
from heddle.toolkit.driver import device_ir
from heddle.toolkit.programs import cached_program

_SOURCE = Path(__file__).with_name("gemv.cu")
_ITERATIONS, _FMAS_A_COLUMN = 1000, 4


class GemvCycles(NamedTuple):
    """For each column of 32 floats."""

    processor: str
    loop: list[str]
    predicted: float
    measured: float


def gemv_cycles(processor: str = "native") -> GemvCycles:
    """`processor` is the model's, by LLVM's name for it."""
    require_tool("llvm-mca")
    if this_machine().is_arm:
        raise HeddleError("the x86 view needs an x86 machine")
    invocation = parse(["-O3", str(_SOURCE)], DeviceOptions(targets=("cpu",), engine="vector", cpu="x86-64-v3"))
    llvm_ir, shapes = device_ir(invocation)
    loop = _hot_loop(dump_stage(llvm_ir, invocation.device, "asm", lambda: shapes))
    columns = sum("vfmadd" in line for line in loop) / _FMAS_A_COLUMN
    with TemporaryDirectory(prefix="heddle-") as name:
        (folder := Path(name)).joinpath("loop.s").write_text("\n".join([*loop, ""]))
        model = json.loads(
            run_in(folder, "llvm-mca", f"-mcpu={processor}", f"-iterations={_ITERATIONS}", "-json", "loop.s")
        )
        one_core = {**os.environ, "HEDDLE_THREADS": "1", "HEDDLE_DEVICE": "cpu"}
        measured = float(run_in(folder, cached_program(invocation), environment=one_core))
    predicted = model["CodeRegions"][0]["SummaryView"]["TotalCycles"] / _ITERATIONS / columns
    return GemvCycles(model["TargetInfo"]["CPUName"], loop, predicted, measured)


def _hot_loop(assembly: str) -> list[str]:
    """The shortest that multiplies is the one for whole warps. The others mask their lanes."""
    lines = [" ".join(line.split()) for line in assembly.splitlines() if not re.match(r"\s+\.", line)]
    labels = {line[:-1]: number for number, line in enumerate(lines) if line.endswith(":")}
    jumps = ((labels.get(line.split()[-1], end), end) for end, line in enumerate(lines) if line.startswith("j"))
    loops = [lines[start : end + 1] for start, end in jumps if "vfmadd" in "".join(lines[start:end])]
    if not loops:
        raise InternalError("the GEMV has no loop of multiply-adds")
    return min(loops, key=len)
