"""The user's files as one clang pass sees them: each is the original until it is edited, and then a copy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from heddle.frontend.cuda.dependencies import read_dependencies
from heddle.frontend.cuda.diagnostics import Remark
from heddle.frontend.cuda.tokens import Edit, Tokens, apply_edits
from heddle.frontend.cuda.tools import zig
from heddle.paths import INCLUDE

_STANDARD_HEADER = re.compile(
    r"/usr/(\w+-linux-gnu/)?include/([^/]+$|(.*/)?(bits|sys)/)|/include/(.*/)?c\+\+/|\.sdk/usr/include/"
)


class Site(NamedTuple):
    """The token that a remark is about."""

    path: str
    tokens: Tokens
    token: int

    def changed(self, *edits: Edit) -> list[Change]:
        return [Change(self.path, edit) for edit in edits]


class Change(NamedTuple):
    path: str
    edit: Edit


def is_library(file: str) -> bool:
    """Heddle's headers and those of C and C++, which may be precompiled and are never edited."""
    path = Path(file).resolve()
    ours = (INCLUDE, Path(__file__).parent, zig().parent)
    return bool(_STANDARD_HEADER.search(str(path))) or any(path.is_relative_to(top.resolve()) for top in ours)


class Sources:
    def __init__(self, scratch: Path, rule: Path) -> None:
        self._scratch = scratch
        self._rule = rule
        self._tokens: dict[str, Tokens] = {}
        self._copies: dict[str, Path] = {}
        self._first_names: dict[str, str] = {}

    def files(self) -> Iterator[tuple[str, Tokens]]:
        """All of the user's that the pass has read."""
        for file in read_dependencies(self._rule) if self._rule.exists() else ():
            if path := self._open(file):
                yield path, self._tokens[path]

    def sites(self, remark: Remark) -> Iterator[Site]:
        for place in remark.places:
            if path := self._open(place.file):
                tokens = self._tokens[path]
                if tokens[token := tokens.at(place.line, place.column)]:
                    yield Site(path, tokens, token)

    def _open(self, file: str) -> str | None:
        """The name that a file goes by here, if it can be edited."""
        # `#line` can name anything, and clang cannot remap a path with a semicolon.
        if ";" in file or not os.path.isfile(file) or is_library(file):
            return None
        path = self._first_names.setdefault(os.path.realpath(file), file)
        if path not in self._tokens:
            self._tokens[path] = Tokens(Path(path).read_bytes())
        return path

    def site(self, remark: Remark) -> Site | None:
        """Where the token is spelt: in the innermost of the user's macros, unless it is an argument to that."""
        for site in reversed(list(self.sites(remark))):
            if not site.tokens.is_macro_parameter(site.token) or site.tokens[site.token + 1] == b"##":
                return site
        return None

    def apply(self, repairs: Iterable[list[Change]]) -> bool:
        """Says whether anything changed. A repair that overlaps an earlier one waits for the next round."""
        accepted: set[Change] = set()
        for changes in repairs:
            if not any(_collide(new, old) for new in changes for old in accepted):
                accepted.update(changes)
        changed = False
        for path in sorted({change.path for change in accepted}):
            before = self._tokens[path].source
            after = apply_edits(before, (change.edit for change in accepted if change.path == path))
            if after != before:
                self._scratch.mkdir(exist_ok=True)
                self._copies.setdefault(path, self._scratch / str(len(self._copies))).write_bytes(after)
                self._tokens[path] = Tokens(after)
                changed = True
        return changed

    def remap_arguments(self) -> list[str]:
        remaps = (f"{path};{copy}" for path, copy in self._copies.items())
        return [word for remap in remaps for word in ("-Xclang", "-remap-file", "-Xclang", remap)]


def _collide(one: Change, other: Change) -> bool:
    overlap = one.edit.start < other.edit.end and other.edit.start < one.edit.end
    return overlap and one.path == other.path and one != other
