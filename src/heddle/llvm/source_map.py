"""Turns LLVM's debug metadata into the user's file, line and column."""

from __future__ import annotations

import os
import re
from functools import cache

from heddle.errors import Location
from heddle.ir.debug import Declared, Frame, ScopedLocation
from heddle.llvm.syntax import unescape

_NODE = re.compile(r"^(!\d+) = (.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|!?\d+)')
_LIBRARY_PATHS = ("/include/c++/", "/native/include/", "/libcxx/include/")


def is_in_library(file: str) -> bool:
    return any(path in file for path in _LIBRARY_PATHS)


class SourceMap:
    def __init__(self, text: str, keeps_scopes: bool = False) -> None:
        self.keeps_scopes = keeps_scopes
        self._frames: dict[str, Frame] = {}
        self.nodes: dict[str, str] = dict(_NODE.findall(text, max(text.find("\n!"), 0)))
        self._locations: dict[str, Location | None] = {}
        self._file = cache(self._find_file)

    def locate(self, reference: str | None) -> Location | None:
        """Code inlined from a standard header is placed at the user's call."""
        if reference is None:
            return None
        if reference not in self._locations:
            fields = self._fields(reference)
            scope = fields["scope"] if "file" not in fields and "scope" in fields else reference
            file, line = self._file(scope), int(fields.get("line", 0))
            location = Location(file, line, int(fields.get("column", 0))) if line else None
            if not line or is_in_library(file):
                location = self.locate(fields.get("inlinedAt")) or location
            if location and self.keeps_scopes:
                location = ScopedLocation.of(location, self._frame(reference))
            self._locations[reference] = location
        return self._locations[reference]

    def locate_statement(self, statement: str) -> Location | None:
        found = re.search(r"!dbg (!\d+)", statement)
        return self.locate(found[1]) if found else None

    def locate_declaration(self, reference: str) -> Location:
        """Even one with no line, as `this` has, is in a scope."""
        return self.locate(reference) or ScopedLocation.of(Location("", 0), self._frame(reference))

    def name_of(self, variable: str) -> str:
        return unescape(self._fields(variable).get("name", '""')).decode(errors="replace")

    def variable_in(self, definition: str) -> str | None:
        """The node of a global's definition."""
        found = re.search(r"!dbg (!\d+)", definition[-40:])
        return self._fields(found[1]).get("var") if found else None

    def declared(self, variable: str, is_shared: bool) -> Declared:
        """A shared variable is global to the front end, but has no address until its block runs."""
        fields = self._fields(variable)
        if not is_shared:
            return Declared(self.name_of(variable), variable)
        scope = self.subprogram_of(fields.get("scope", ""))
        return Declared(self.name_of(variable), fields["type"], scope=scope, is_indirect=True)

    def subprogram_of(self, scope: str) -> str:
        while "!DILexicalBlock" in self.nodes.get(scope, ""):
            scope = self._fields(scope)["scope"]
        return scope if "!DISubprogram" in self.nodes.get(scope, "") else ""

    def _frame(self, reference: str) -> Frame:
        if reference not in self._frames:
            fields = self._fields(reference)
            scope = fields["scope"] if "!DILocation" in self.nodes[reference] else reference
            caller = self._frame(fields["inlinedAt"]) if "inlinedAt" in fields else None
            self._frames[reference] = Frame(int(fields.get("line", 0)), int(fields.get("column", 0)), scope, caller)
        return self._frames[reference]

    def _fields(self, reference: str) -> dict[str, str]:
        return dict(_FIELD.findall(self.nodes.get(reference, "")))

    def _find_file(self, scope: str) -> str:
        fields = self._fields(scope)
        if "file" not in fields and "scope" in fields:
            return self._file(fields["scope"])
        file = self._fields(fields.get("file", ""))
        name, folder = (os.fsdecode(unescape(file.get(key, '""'))) for key in ("filename", "directory"))
        return name if folder == os.getcwd() else os.path.join(folder, name)
