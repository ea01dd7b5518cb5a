"""Reads what a device link needs from objects and from archives of them."""

from __future__ import annotations

import mmap
import os
import struct
from dataclasses import dataclass
from pathlib import Path

from heddle.errors import HeddleError
from heddle.fatbin import FatBinaryError
from heddle.fatbin.relocatable import OBJECT_SECTION, Unit, decode_units
from heddle.objects import archives, read_object
from heddle.objects.contents import Contents


@dataclass(eq=False)
class ObjectFile:
    name: str
    in_archive: bool
    defined: set[str]
    undefined: set[str]
    units: list[Unit]


def may_hold_device_code(path: Path) -> bool:
    """Quick, since every link asks."""
    with open(path, "rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data[:8] == archives.THIN or data.find(OBJECT_SECTION.encode()) >= 0


def read_objects(path: Path) -> list[ObjectFile]:
    """None for a shared library, a linker script or whatever else only the linker understands."""
    data = path.read_bytes()
    in_archive = data.startswith((archives.WHOLE, archives.THIN))
    try:
        parts = (
            [(f"{path}({name})", part) for name, part in archives.members(path, data)]
            if in_archive
            else [(str(path), data)]
        )
        return [
            ObjectFile(name, in_archive, contents.defined, contents.undefined, _units(contents))
            for name, part in parts
            if (contents := read_object(part))
        ]
    except FatBinaryError as error:
        raise HeddleError(f"'{path}': {error}") from None
    except (struct.error, ValueError, IndexError):
        raise HeddleError(f"'{path}' is damaged; rebuild it") from None


def _units(contents: Contents) -> list[Unit]:
    return [unit for name, data in contents.sections if name == OBJECT_SECTION for unit in decode_units(bytes(data))]
