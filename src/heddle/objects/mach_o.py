"""Reads 64-bit Mach-O objects, and changes which of their symbols are hidden. See <mach-o/loader.h> and nlist.h."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from heddle.objects.contents import Contents, string_at

_MAGIC = b"\xcf\xfa\xed\xfe"
_HEADER = struct.Struct("<12xII12x")  # type, number of commands
_COMMAND = struct.Struct("<II")  # kind, size
_SEGMENT = struct.Struct("<64xI4x")  # number of sections
_SECTION = struct.Struct("<16s24xQI28x")  # name, size, offset
_SYMBOL_TABLE = struct.Struct("<8xIII")  # where the symbols are, how many, where their names are
_SYMBOL = struct.Struct("<IBxHQ")  # name, type, description, value
_TYPE_OFFSET = 4

_MH_OBJECT, _LC_SYMTAB, _LC_SEGMENT_64 = 1, 0x2, 0x19
_N_EXT, _N_TYPE, _N_PEXT, _N_STAB, _N_WEAK_REF = 0x01, 0x0E, 0x10, 0xE0, 0x40


class _Symbol(NamedTuple):
    name: str
    offset: int
    is_defined: bool
    is_hidden: bool
    is_optional: bool


def is_object(data: bytes) -> bool:
    return data.startswith(_MAGIC) and _HEADER.unpack_from(data)[0] == _MH_OBJECT


def read(data: bytes) -> Contents:
    found = Contents()
    for symbol in _external_symbols(data):
        if symbol.is_defined or not symbol.is_optional:
            (found.defined if symbol.is_defined else found.undefined).add(symbol.name)
    for segment in _commands(data, _LC_SEGMENT_64):
        for index in range(*_SEGMENT.unpack_from(data, segment)):
            name, size, offset = _SECTION.unpack_from(data, segment + _SEGMENT.size + index * _SECTION.size)
            found.sections.append((name.rstrip(b"\0").decode("latin-1"), memoryview(data)[offset : offset + size]))
    return found


def hidden_symbols(data: bytes) -> set[str]:
    return {symbol.name for symbol in _external_symbols(data) if symbol.is_hidden}


def with_hidden_symbols(data: bytes, names: Collection[str]) -> bytes:
    """Hides those of the object's definitions, and no others."""
    result = bytearray(data)
    for symbol in _external_symbols(data):
        if symbol.is_defined and symbol.is_hidden != (symbol.name in names):
            result[symbol.offset + _TYPE_OFFSET] ^= _N_PEXT
    return bytes(result)


def _commands(data: bytes, wanted: int) -> Iterator[int]:
    position = _HEADER.size
    for _ in range(_HEADER.unpack_from(data)[1]):
        kind, size = _COMMAND.unpack_from(data, position)
        if kind == wanted:
            yield position
        position += max(size, _COMMAND.size)


def _external_symbols(data: bytes) -> Iterator[_Symbol]:
    for table in _commands(data, _LC_SYMTAB):
        start, count, names = _SYMBOL_TABLE.unpack_from(data, table)
        for offset in range(start, start + count * _SYMBOL.size, _SYMBOL.size):
            name, type, description, value = _SYMBOL.unpack_from(data, offset)
            if type & (_N_STAB | _N_EXT) == _N_EXT:
                in_c = string_at(data, names + name).removeprefix("_")
                is_defined = bool(type & _N_TYPE or value)  # A common symbol has only a size.
                yield _Symbol(in_c, offset, is_defined, bool(type & _N_PEXT), bool(description & _N_WEAK_REF))
