"""`heddle simulate`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from heddle.errors import HeddleError
from heddle.hardware import amd, examples, nvidia
from heddle.hardware.amd.code_objects import code_object, compile_hip
from heddle.hardware.amd.processors import PROCESSORS
from heddle.hardware.launch import DEFAULT_LIMIT, MOST_BYTES, Argument
from heddle.hardware.report import MOST_SLICES, Report
from heddle.hardware.source import unknown
from heddle.whole_files import read_array, read_text, write_whole, write_whole_by

_SHIPPED_CARD = "h200"
_TYPES = {f"{kind}{8 * size}": f"{kind}{size}" for kind in "fiu" for size in (1, 2, 4, 8) if (kind, size) != ("f", 1)}
_FOR_FILES, _FOR_EXAMPLES = ("arguments", "grid", "block", "kernel"), ("size", "layout")


class Options(NamedTuple):
    arguments: Sequence[str] | None
    on: str | None
    size: str | None
    layout: str | None
    grid: str | None
    block: str | None
    kernel: str | None
    shared: int
    warm: bool
    limit: int | None
    output: Path | None
    timeline: Path | None
    save: Path | None

    def refuse(self, names: Sequence[str], subject: str) -> None:
        if given := next((name for name in names if getattr(self, name)), None):
            raise HeddleError(f"{subject} takes no {given if given == 'arguments' else f'--{given}'}")


def main(name: str, options: Options, as_json: bool) -> None:
    if name == "gemv":
        options.refuse([each for each in Options._fields if each != "on"], name)
        return _x86_view(options.on or "native", as_json)
    if options.on not in (None, _SHIPPED_CARD, *PROCESSORS) and not str(options.on).endswith(".json"):
        raise unknown("processor", str(options.on), [_SHIPPED_CARD, *PROCESSORS])
    extras: dict[str, Any] = {}
    if name in examples.SIZES:
        options.refuse(_FOR_FILES, name)
        size = _numbers("--size", options.size, "64x64x32", 3) if options.size else None
        made = examples.example(name, options.on if options.on in PROCESSORS else None, size, options.layout)
        report = _run(made.text, name, options.on in PROCESSORS, options, made.grid, made.block, made.arguments)
        extras = {"layout": str(made.layout)} if made.layout else {}
        extras["equals_numpy"] = np.array_equal(report.arrays[examples.RESULT], made.expected)
    else:
        options.refuse(_FOR_EXAMPLES, "a file")
        report = _run_file(Path(name), options)
    print(json.dumps(report.figures() | extras) if as_json else _summary(report, extras))


def _run_file(path: Path, options: Options) -> Report:
    if not path.suffix and not path.exists():
        raise unknown("program", str(path), [*examples.SIZES, "gemv"])
    text, file = read_text(path), str(path)
    is_amd = options.on in PROCESSORS if options.on else path.suffix in (".s", ".hip")
    if path.suffix == ".hip":
        text, file = compile_hip(path, options.on or "gfx942"), f"the assembly of {path}"
    grid = _numbers("--grid", options.grid or "1", "8x4")
    block = _numbers("--block", options.block or ("64" if is_amd else "32"), "16x16")
    return _run(text, file, is_amd, options, grid, block, list(map(_argument, options.arguments or ())))


def _run(text: str, file: str, is_amd: bool, options: Options, *launch: Any) -> Report:
    """The program is written first, so that the lines of an error can be looked up."""
    common: dict[str, Any] = {"timeline": bool(options.timeline), "limit": options.limit or DEFAULT_LIMIT}
    is_binary = options.output is not None and options.output.suffix == ".hsaco"
    if is_binary and not is_amd:
        raise HeddleError(f"a code object is for AMD; add --on {' or '.join(PROCESSORS)}")
    if options.output and not is_binary:
        write_whole(options.output, text.encode())
    if is_amd:
        options.refuse(["warm", "shared"], "an AMD processor")
        program = amd.read_program(text, file, options.kernel, options.on)
        if options.output and is_binary:
            write_whole(options.output, code_object(text, program.processor.name, file))
        report = amd.simulate(program, *launch, **common)
    else:
        machine = None if options.on in (None, _SHIPPED_CARD) else nvidia.Machine.read(Path(str(options.on)))
        sass = nvidia.read_program(text, file, options.kernel)
        report = nvidia.simulate(
            sass, *launch, machine=machine, warm=options.warm, dynamic_shared=options.shared, **common
        )
    if options.timeline:
        write_whole(options.timeline, json.dumps(report.timeline()).encode())
    if options.save:
        arrays: dict[str, Any] = {str(n): array for n, array in report.arrays.items()}
        write_whole_by(options.save, lambda archive: np.savez(archive, **arrays))
    return report


def _numbers(option: str, text: str, model: str, fewest: int = 1) -> Any:
    if not re.fullmatch(rf"\d{{1,9}}(x\d{{1,9}}){{{fewest - 1},2}}", text):
        raise HeddleError(f"{option}: '{text}' is not a shape like {model}")
    return tuple(map(int, text.split("x")))


def _argument(text: str) -> Argument:
    try:
        if text.endswith(".npy"):
            return read_array(Path(text))
        if (match := re.fullmatch(r"(\w+)\[(\d+)\]", text)) and match[1] in _TYPES:
            if int(match[2]) > MOST_BYTES:
                raise ValueError("it is too large")
            return np.zeros(int(match[2]), _TYPES[match[1]])
        if (match := re.fullmatch(r"(\w+):(.+)", text)) and match[1] in _TYPES:
            return np.array(float(match[2]) if text[0] == "f" else int(match[2], 0), _TYPES[match[1]])[()]
        return int(text, 0) if re.fullmatch(r"-?(0x\w+|\d+)", text) else float(text)
    except (ValueError, OverflowError) as error:
        note = "an argument is like 7, 2.5, i64:7, 'f32[1024]' or x.npy"
        raise HeddleError(f"cannot read the argument '{text}': {error}\nnote: {note}") from None


def _summary(report: Report, extras: dict[str, Any]) -> str:
    def shares(parts: dict[str, float]) -> str:
        ordered = sorted(parts.items(), key=lambda part: -part[1])
        return ", ".join(f"{name} {share:.0%}" for name, share in ordered if share >= 0.005) or "none"

    stalled = sum(report.stalls.values()) or 1
    rows = {
        "Layout": extras.get("layout"),
        "Result": {True: "equals NumPy's", False: "DIFFERS from NumPy's", None: None}[extras.get("equals_numpy")],
        "Utilisation": shares(report.utilisation),
        "Hit rates": ", ".join(f"{cache} {rate:.0%}" for cache, rate in report.hit_rates.items()),
        "Shared memory": report.wavefronts and f"{report.wavefronts:,} wavefronts, {report.conflicts:,} from conflicts",
        "Stalls": shares({reason: cycles / stalled for reason, cycles in report.stalls.items()}),
        "Timeline": len(report.slices) >= MOST_SLICES and f"ends early, after {MOST_SLICES:,} slices",
    }
    return "\n".join(
        [
            f"{report.kernel} on {report.processor}: {report.cycles:,} cycles, {report.instructions:,} instructions"
            + f" of the grid's {report.all_instructions:,}" * (report.all_instructions > report.instructions),
            *(f"{title:<15}{text}" for title, text in rows.items() if text),
            *(f"{cycles / stalled:>19.0%} at line {line.number}: {line.text}" for line, cycles in report.worst_lines),
        ]
    )


def _x86_view(processor: str, as_json: bool) -> None:
    from heddle.hardware.report import FORMAT_VERSION
    from heddle.hardware.x86 import gemv_cycles

    found = gemv_cycles(processor)
    if as_json:
        print(json.dumps({"version": FORMAT_VERSION, **found._asdict()}))
    else:
        print(*(line if line.endswith(":") else f"    {line}" for line in found.loop), sep="\n")
        predicted = f"{found.predicted:.2f} in llvm-mca's model of {found.processor}"
        print(f"Cycles for each column of 32 floats: {predicted}, and {found.measured:.2f} on this machine")
