"""Cache keys for Heddle's own C++ and CUDA, computed without a compiler and free of absolute paths."""

from __future__ import annotations

import os
import re
from functools import cache

from heddle.compiler.cache import digest
from heddle.paths import INCLUDE, NATIVE, RUNTIME

_INCLUDE_LINE = re.compile(rb'#[ \t]*(?:include|embed)[ \t]*[<"]([^>"\n]+)')


def source_digest(source: os.PathLike[str]) -> str:
    """Covers a file and every file of Heddle's that it includes, under any condition."""
    pending = [os.fspath(source)]
    found: dict[str, str] = {}
    while pending:
        if (path := pending.pop()) not in found:
            found[path], includes = _scan(path)
            pending += includes
    return digest(*sorted(found.values()))


@cache
def _scan(path: str) -> tuple[str, list[str]]:
    with open(path, "rb") as file:
        text = file.read()
    candidates = (
        os.path.normpath(os.path.join(folder, name.decode()))
        for name in _INCLUDE_LINE.findall(text)
        for folder in (os.path.dirname(path), INCLUDE, RUNTIME)
    )
    return digest(os.path.relpath(path, NATIVE), text), [path for path in candidates if os.path.isfile(path)]
