"""Reads static libraries: GNU's, whole or thin, and BSD's, which macOS has."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from pathlib import Path

WHOLE, THIN = b"!<arch>\n", b"!<thin>\n"

_MEMBER = struct.Struct("16s32x10s2x")  # name, size
_BSD_NAME = b"#1/"  # then the length of the name, which starts the content


def members(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    position, long_names = len(WHOLE), b""
    while position < len(data):
        name, size = _MEMBER.unpack_from(data, position)
        name, position = name.rstrip(), position + _MEMBER.size
        is_table = name in (b"/", b"//", b"/SYM64/")
        stored = max(int(size), 0) if is_table or data.startswith(WHOLE) else 0
        content = data[position : position + stored]
        position += stored + stored % 2
        if name == b"//":
            long_names = content
        elif not is_table:
            if name.startswith(_BSD_NAME):
                length = int(name.removeprefix(_BSD_NAME))
                name, content = content[:length].rstrip(b"\0"), content[length:]
            elif name.startswith(b"/"):
                start = int(name[1:])
                name = long_names[start : long_names.index(b"\n", start)]
            member = os.fsdecode(name.removesuffix(b"/"))
            yield member, content if data.startswith(WHOLE) else (path.parent / member).read_bytes()
