"""Tells whether a folder still holds what it did when it was sealed, after a crash, a cleaner or a failing disk."""

from __future__ import annotations

import os
import stat
import zlib
from pathlib import Path

_SEAL = ".seal"
_FORMAT = b"seal 1"


def seal(folder: Path) -> None:
    names = (
        os.path.relpath(os.path.join(parent, name), folder)
        for parent, folders, files in os.walk(folder)
        for name in (*folders, *files)
    )
    (folder / _SEAL).write_bytes(_describe(folder, sorted(map(os.fsencode, names))))


def is_intact(folder: Path) -> bool:
    """Files that were added since do not count."""
    try:
        recorded = (folder / _SEAL).read_bytes()
        return recorded == _describe(folder, recorded.split(b"\0")[1:-1])
    except OSError:
        return False


def _describe(folder: Path, names: list[bytes]) -> bytes:
    checksums = b" ".join(b"%x" % _checksum(os.path.join(os.fsencode(folder), name)) for name in names)
    return b"\0".join([_FORMAT, *names, b"%d: %s" % (len(names), checksums)])


def _checksum(path: bytes) -> int:
    if os.path.islink(path):
        return zlib.crc32(os.readlink(path))
    if os.path.isdir(path):
        return 0
    with open(path, "rb", buffering=0) as file:
        checksum = 1 + (os.fstat(file.fileno()).st_mode & stat.S_IXUSR)
        while piece := file.read(1 << 18):
            checksum = zlib.crc32(piece, checksum)
        return checksum
