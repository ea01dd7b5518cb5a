"""Turns LLVM's debug metadata into the user's file, line and column."""

from __future__ import annotations

import os
import re

from heddle.errors import Location
from heddle.llvm.syntax import unescape

_NODE = re.compile(r"^(!\d+) = (.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|!?\d+)')
_LIBRARY_PATHS = ("/include/c++/", "/native/include/", "/libcxx/include/")


class SourceMap:
    def __init__(self, text: str) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(text, max(text.find("\n!"), 0)))
        self._locations: dict[str, Location | None] = {}

    def locate(self, reference: str | None) -> Location | None:
        """Code inlined from a standard header is placed at the user's call."""
        if reference is None:
            return None
        if reference not in self._locations:
            fields = self._fields(reference)
            file, line = self._file(fields), int(fields.get("line", 0))
            location = Location(file, line, int(fields.get("column", 0))) if line else None
            if not line or any(path in file for path in _LIBRARY_PATHS):
                location = self.locate(fields.get("inlinedAt")) or location
            self._locations[reference] = location
        return self._locations[reference]

    def locate_statement(self, statement: str) -> Location | None:
        found = re.search(r"!dbg (!\d+)", statement)
        return self.locate(found[1]) if found else None

    def _fields(self, reference: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(reference, "")))

    def _file(self, fields: dict[str, str]) -> str:
        while "file" not in fields and "scope" in fields:
            fields = self._fields(fields["scope"])
        file = self._fields(fields.get("file", ""))
        name, folder = (os.fsdecode(unescape(file.get(key, '""'))) for key in ("filename", "directory"))
        return name if folder == os.getcwd() else os.path.join(folder, name)
