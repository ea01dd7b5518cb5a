"""Writes the core's folder."""

from __future__ import annotations

from pathlib import Path

from heddle.errors import HeddleError
from heddle.extras import require_extra
from heddle.hardware.core.specification import SIZE
from heddle.whole_files import write_whole

FILES = Path(__file__).with_name("files")
RTL = ("matrix_core.sv", "dot_unit.sv")


def export(folder: Path, size: int = SIZE) -> list[str]:
    """Gives the files' names. Only the RTL follows `size`."""
    require_extra("hardware", "amaranth")
    from amaranth.back.verilog import convert

    from heddle.hardware.core.design import DotUnit, MatrixCore

    contents = {
        name: convert(design, name=Path(name).stem, emit_src=False).encode()
        for name, design in zip(RTL, (MatrixCore(size), DotUnit(size)), strict=True)
    }
    contents |= {path.name: path.read_bytes() for path in sorted(FILES.iterdir()) if path.is_file()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in contents.items():
        write_whole(folder / name, data)
    return list(contents)


def copy_exported(folder: Path, scratch: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).is_file():
            raise HeddleError(f"'{folder}' has no {name}; `heddle rtl` writes it")
        (scratch / name).write_bytes((folder / name).read_bytes())
