"""The envelope: a header and a run of tagged, checksummed sections, whatever they hold.

docs/fat-binary.md gives the layout; native/runtime/fat_binary.cpp is the other reader.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heddle.errors import HeddleError

MAGIC = b"HEDDLEFB"
# Raised only when an older reader would go wrong. A new kind of section needs no new version.
FORMAT_VERSION = 1

_HEADER = struct.Struct("<8sIIQ")  # magic, version, section count, bytes in all
_SECTION = struct.Struct("<4sIQ")  # tag, CRC-32 of the payload, bytes in the payload
_ALIGNMENT = 8


class FatBinaryError(HeddleError):
    """Bytes that are not a fat binary that this version of Heddle can read."""

    @classmethod
    def damaged(cls, detail: str) -> FatBinaryError:
        return cls(f"the fat binary is damaged ({detail}); rebuild it")

    @classmethod
    def newer(cls, what: str, found: int, known: int) -> FatBinaryError:
        return cls(f"the fat binary has {what} version {found}, but this Heddle reads {known}; upgrade Heddle")


class Section(NamedTuple):
    tag: bytes
    payload: bytes


class Cursor:
    """Reads forwards through bytes, and reports running off their end as damage."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def take(self, count: int) -> bytes:
        if count > len(self._data) - self._position:
            raise FatBinaryError.damaged("it is cut short")
        self._position += count
        return self._data[self._position - count : self._position]

    def word(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def text(self) -> str:
        terminated = self.take(self.word() + 1)
        if terminated[-1] != 0:
            raise FatBinaryError.damaged("a string has no terminator")
        return terminated[:-1].decode("utf-8", "surrogateescape")


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def text(value: str) -> bytes:
    """Counted and also terminated, so that the runtime can hand it to C interfaces in place."""
    encoded = value.encode("utf-8", "surrogateescape")
    return words(len(encoded)) + encoded + b"\0"


def pack(sections: Iterable[Section]) -> bytes:
    parts = [
        _SECTION.pack(tag, zlib.crc32(payload), len(payload)) + payload + bytes(-len(payload) % _ALIGNMENT)
        for tag, payload in sections
    ]
    body = b"".join(parts)
    return _HEADER.pack(MAGIC, FORMAT_VERSION, len(parts), _HEADER.size + len(body)) + body


def unpack(data: bytes) -> Iterator[Section]:
    if not data.startswith(MAGIC):
        raise FatBinaryError("this is not a Heddle fat binary; rebuild it with heddle cc")
    cursor = Cursor(data)
    _, version, count, total = _HEADER.unpack(cursor.take(_HEADER.size))
    if version > FORMAT_VERSION:
        raise FatBinaryError.newer("format", version, FORMAT_VERSION)
    if total > len(data):
        raise FatBinaryError.damaged("it is cut short")
    for _ in range(count):
        tag, checksum, size = _SECTION.unpack(cursor.take(_SECTION.size))
        payload = cursor.take(size)
        cursor.take(-size % _ALIGNMENT)
        if zlib.crc32(payload) != checksum:
            raise FatBinaryError.damaged("a checksum does not match")
        yield Section(tag, payload)
