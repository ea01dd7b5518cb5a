"""Precompiles the header that every CUDA source starts with, wherever that cannot change its meaning.

Parsing it is most of the work of a pass. A user's macro matters to it only if its files or their expansion
contain that word, so most `-D` flags share one precompiled header, and the rest (`NDEBUG`, `_GNU_SOURCE`)
get their own. An include folder matters only if it holds a name that those files include; then the header
is parsed afresh each time.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from heddle.compiler import cache
from heddle.frontend.cuda.arguments import PRELUDE, Preprocessing, include_first
from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
from heddle.frontend.cuda.tools import zig
from heddle.processes import ToolError, run_tool

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_WORD = re.compile(rb"[A-Za-z_]\w*")
_INCLUDED_NAME = re.compile(rb'include(?:_next)?[ \t(]*[<"]([^>"\n/]+)')
_MACRO_NAME = re.compile(r"-[DU]\s*(\w*)")

# Without the last, each pass would instantiate <cmath>'s special functions, which is most of its time on a small file.
_PRECOMPILE = ("-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates")
_AS_TEXT = include_first(PRELUDE)


def prelude_arguments(command: Sequence[str], preprocessing: Preprocessing) -> list[str]:
    """The arguments that put the prelude ahead of the source, for one pass's clang `command`."""
    try:
        try:
            folder = _seeing(command, preprocessing.macros)
        except ToolError:
            # `-Dreal=double` should not fail for a name that Heddle's headers happen to use. A macro that
            # the precompiled header lacks takes effect after it.
            folder = _seeing(command, [m for m in preprocessing.macros if not _collides(command, m)])
    except ToolError:
        return _AS_TEXT  # The pass itself will say what is wrong, in the user's terms.
    included = set((folder / "included").read_text().split())
    searched_first = (*preprocessing.include_folders, *preprocessing.system_include_folders)
    if any(included.intersection(_names_in(path)) for path in searched_first):
        return _AS_TEXT
    return ["-include-pch", str(folder / "prelude.pch")]


def _seeing(command: Sequence[str], macros: Sequence[str]) -> Path:
    """The precompiled header with those of the macros that it can see."""
    visible: list[str] = []
    while True:
        folder = _precompiled([*command, *visible])
        # A macro may bring in more files, and so more words.
        words = set((folder / "words").read_text().split())
        mentioned = [macro for macro in macros if _names(macro, words) or macro in visible]
        if mentioned == visible:
            return folder
        visible = mentioned


def _collides(command: Sequence[str], macro: str) -> bool:
    if macro[2:].startswith("_"):  # A reserved name is meant for the headers, and their objection stands.
        return False
    try:
        _seeing(command, [macro])
    except ToolError:
        return True
    return False


def _names(macro: str, words: set[str]) -> bool:
    name = _MACRO_NAME.match(macro)
    return name is None or name[1] in words


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _precompiled(command: list[str]) -> Path:
    # Unlike other entries, this one is good only on this machine, with this very clang.
    clang = zig().stat()
    key = cache.digest(*command, *_PRECOMPILE, f"{clang.st_size} {clang.st_mtime_ns}")
    return cache.tracked_entry("prelude", key, partial(_precompile, command))


def _precompile(command: list[str], folder: Path) -> list[str]:
    rule, expansion = folder / "rule", folder / "expansion"
    run_tool([*command, *_PRECOMPILE, PRELUDE, "-o", folder / "prelude.pch"])
    run_tool([*command, "-E", "-P", *dependency_arguments(rule), PRELUDE, "-o", expansion])
    headers = read_dependencies(rule)
    text = b"\n".join(_COMMENT.sub(b" ", Path(path).read_bytes()) for path in headers)
    words = set(_WORD.findall(text)) | set(_WORD.findall(expansion.read_bytes()))
    (folder / "words").write_bytes(b"\n".join([b"", *words, b""]))
    (folder / "included").write_bytes(b"\n".join(set(_INCLUDED_NAME.findall(text))))
    rule.unlink()
    expansion.unlink()
    return headers
