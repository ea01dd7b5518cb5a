"""Reads what a device link needs from ELF objects and from archives of them."""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from heddle.errors import HeddleError
from heddle.fatbin import FatBinaryError
from heddle.fatbin.relocatable import OBJECT_SECTION, Unit, decode_units

_ARCHIVE, _THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
_MEMBER = struct.Struct("16s32x10s2x")  # name, size

_ELF = b"\x7fELF\x02\x01"  # 64 bits, little-endian
_HEADER = struct.Struct("<16xH22xQ12xHH")  # type, where the sections' headers are, how many, which has their names
_SECTION = struct.Struct("<II16xQQI20x")  # name, type, offset, size, linked section
_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_RELOCATABLE, _SYMBOL_TABLE, _GLOBAL, _EXTENDED = 1, 2, 1, 0xFFFF


@dataclass(eq=False)
class ObjectFile:
    name: str
    in_archive: bool
    defined: set[str] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    units: list[Unit] = field(default_factory=list)


def may_hold_device_code(path: Path) -> bool:
    """Quick, since every link asks."""
    with open(path, "rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data[:8] == _THIN_ARCHIVE or data.find(OBJECT_SECTION.encode()) >= 0


def read_objects(path: Path) -> list[ObjectFile]:
    """None for a shared library, a linker script or whatever else only the linker understands."""
    data = path.read_bytes()
    in_archive = data.startswith((_ARCHIVE, _THIN_ARCHIVE))
    try:
        parts = _members(path, data) if in_archive else [(str(path), data)]
        return [_read_elf(part, ObjectFile(name, in_archive)) for name, part in parts if _is_object(part)]
    except FatBinaryError as error:
        raise HeddleError(f"'{path}': {error}") from None
    except (struct.error, ValueError, IndexError):
        raise HeddleError(f"'{path}' is damaged; rebuild it") from None


def _members(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    position, long_names = len(_ARCHIVE), b""
    while position < len(data):
        name, size = _MEMBER.unpack_from(data, position)
        name, position = name.rstrip(), position + _MEMBER.size
        is_table = name in (b"/", b"//", b"/SYM64/")
        stored = max(int(size), 0) if is_table or data.startswith(_ARCHIVE) else 0
        content = data[position : position + stored]
        position += stored + stored % 2
        if name == b"//":
            long_names = content
        elif not is_table:
            if name.startswith(b"/"):
                start = int(name[1:])
                name = long_names[start : long_names.index(b"\n", start)]
            member = os.fsdecode(name.removesuffix(b"/"))
            yield f"{path}({member})", content if data.startswith(_ARCHIVE) else (path.parent / member).read_bytes()


def _is_object(data: bytes) -> bool:
    return data.startswith(_ELF) and _HEADER.unpack_from(data)[0] == _RELOCATABLE


def _read_elf(data: bytes, found: ObjectFile) -> ObjectFile:
    _, start, count, names = _HEADER.unpack_from(data)
    # Numbers too large for the header are in the first section's.
    *_, large_count, large_names = _SECTION.unpack_from(data, start)
    sections = [_SECTION.unpack_from(data, start + index * _SECTION.size) for index in range(count or large_count)]

    def string(table: int, offset: int) -> str:
        offset += sections[table][2]
        return data[offset : data.index(0, offset)].decode("latin-1")

    for name, kind, offset, size, linked in sections:
        if kind == _SYMBOL_TABLE:
            for symbol, info, section in _SYMBOL.iter_unpack(data[offset : offset + size]):
                if section and info >> 4:
                    found.defined.add(string(linked, symbol))
                elif info >> 4 == _GLOBAL:
                    found.undefined.add(string(linked, symbol))
        elif string(large_names if names == _EXTENDED else names, name) == OBJECT_SECTION:
            found.units += decode_units(data[offset : offset + size])
    return found
