"""Relocatable device code: what `-rdc=true` keeps of a source until the device link.

Each unit is one container, in a section of the host object that a final link discards. docs/fat-binary.md gives
the layout.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from heddle.fatbin.container import Cursor, FatBinaryError, Section, pack, text, unpack, words
from heddle.launches import LaunchShapes

OBJECT_SECTION = ".heddle.device"

_VERSION = 1
_UNIT = b"UNIT"
_LLVM = b"LLVM"
_SIZE_FIELD = slice(16, 24)


@dataclass(frozen=True)
class Unit:
    source: str
    """For messages."""
    module_symbol: str
    """What the host code registers, and so what the device link must define."""
    settings: Mapping[str, bool]
    launch_shapes: LaunchShapes
    llvm_ir: Mapping[int, str]
    """Unoptimised, by architecture."""


def encode_unit(unit: Unit) -> bytes:
    shapes = {kernel: sorted(shapes, key=repr) for kernel, shapes in unit.launch_shapes.items()}
    description = json.dumps([unit.source, unit.module_symbol, unit.settings, shapes])
    code = (
        Section(_LLVM, words(architecture) + zlib.compress(llvm_ir.encode("latin-1"), 1))
        for architecture, llvm_ir in unit.llvm_ir.items()
    )
    return pack([Section(_UNIT, words(_VERSION) + text(description)), *code])


def decode_units(data: bytes) -> Iterator[Unit]:
    """`ld -r` puts the units of several objects end to end."""
    while data:
        try:
            yield _decode_unit(list(unpack(data)))
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            raise FatBinaryError.damaged("its relocatable code cannot be read") from None
        data = data[max(int.from_bytes(data[_SIZE_FIELD], "little"), _SIZE_FIELD.stop) :]


def _decode_unit(sections: list[Section]) -> Unit:
    cursor = Cursor(dict(sections).get(_UNIT, b""))
    if (version := cursor.word()) > _VERSION:
        raise FatBinaryError.newer("relocatable code", version, _VERSION)
    source, symbol, settings, shapes = json.loads(cursor.text())
    llvm_ir = {
        Cursor(payload).word(): zlib.decompress(payload[4:]).decode("latin-1")
        for tag, payload in sections
        if tag == _LLVM
    }
    if not llvm_ir:
        raise FatBinaryError.damaged("it has no device code")
    launch_shapes = {kernel: frozenset(map(tuple, found)) for kernel, found in shapes.items()}
    return Unit(source, symbol, settings, launch_shapes, llvm_ir)
