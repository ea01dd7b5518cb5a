"""Reads 64-bit little-endian ELF objects."""

from __future__ import annotations

import struct

from heddle.objects.contents import Contents, string_at

_MAGIC = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<16xH22xQ12xHH")  # type, where the sections' headers are, how many, which has their names
_SECTION = struct.Struct("<II16xQQI20x")  # name, type, offset, size, linked section
_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_RELOCATABLE, _SYMBOL_TABLE, _GLOBAL, _EXTENDED = 1, 2, 1, 0xFFFF


def is_object(data: bytes) -> bool:
    return data.startswith(_MAGIC) and _HEADER.unpack_from(data)[0] == _RELOCATABLE


def read(data: bytes) -> Contents:
    _, start, count, names = _HEADER.unpack_from(data)
    # Numbers too large for the header are in the first section's.
    *_, large_count, large_names = _SECTION.unpack_from(data, start)
    sections = [_SECTION.unpack_from(data, start + index * _SECTION.size) for index in range(count or large_count)]

    def string(table: int, offset: int) -> str:
        return string_at(data, sections[table][2] + offset)

    found = Contents()
    for name, kind, offset, size, linked in sections:
        content = memoryview(data)[offset : offset + size]
        found.sections.append((string(large_names if names == _EXTENDED else names, name), content))
        for symbol, info, section in _SYMBOL.iter_unpack(content) if kind == _SYMBOL_TABLE else ():
            if section and info >> 4:
                found.defined.add(string(linked, symbol))
            elif info >> 4 == _GLOBAL:
                found.undefined.add(string(linked, symbol))
    return found
