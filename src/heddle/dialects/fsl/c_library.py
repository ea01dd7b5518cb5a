"""A machine as a C library."""

from __future__ import annotations

import re
from pathlib import Path

from heddle.compiler.options import DeviceOptions
from heddle.dialects.fsl.machine import Machine
from heddle.errors import HeddleError
from heddle.toolkit.python.export import export
from heddle.whole_files import write_whole

_MARK = "// Written by `heddle fsl`."


def build_library(machine: Machine, output: Path, options: DeviceOptions) -> list[Path]:
    """Beside the library and its header goes one with the machine's sizes, names and weights."""
    stem = output.stem.removeprefix("lib") or output.stem
    constants, name = output.with_name(f"{stem}_machine.h"), re.sub(r"\W|^(?=\d)", "_", stem, flags=re.ASCII)
    if constants.exists() and not constants.read_bytes().startswith(_MARK.encode()):
        raise HeddleError(f"'{constants}' was not written by `heddle fsl`, and would be replaced; choose another name")
    written = export(str(machine.kernel_file), str(output), (), options)
    weights, sizes = machine.lowered.weights, ("d_model", "d_output", "state_size")
    names = (
        "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}" for byte in each.encode())
        for each in machine.states
    )
    numbers = [
        {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}.get(each.hex(), f"{each:.9e}f")
        for each in weights.tolist()
    ]
    lines = [
        *(_MARK, "#pragma once", "#include <math.h>", ""),
        *(f"#define {name.upper()}_{size.upper()} {getattr(machine, size)}" for size in sizes),
        f"#define {name.upper()}_WEIGHT_COUNT {len(weights)}",
        f"static const char* const {name}_state_names[] = {{" + ", ".join(f'"{each}"' for each in names) + "};",
        f"static const float {name}_weights[] = {{",
        *("    " + ", ".join(numbers[start : start + 6]) + "," for start in range(0, len(numbers), 6)),
        "};\n",
    ]
    write_whole(constants, "\n".join(lines).encode())
    return [*written, constants]
