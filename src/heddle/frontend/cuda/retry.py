"""Runs a clang pass, and if it fails, again on respelt copies of the files that it complained of."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from heddle.frontend.cuda.diagnostics import files_named
from heddle.frontend.cuda.habits import respell
from heddle.processes import ToolError, run_tool


def run_forgivingly(command: Sequence[str], scratch: Path) -> str:
    """Messages, line tables and dependencies still name the user's files. The copies go into `scratch`."""
    tried: set[str] = set()
    remaps: list[str] = []
    while True:
        try:
            return run_tool([*command, *remaps])
        except ToolError as error:
            copies = {path: _respelt(path) for path in sorted(files_named(str(error)) - tried)}
            if not any(copies.values()):
                raise
        scratch.mkdir(exist_ok=True)
        for path, text in copies.items():
            tried.add(path)
            if text:
                (copy := scratch / str(len(tried))).write_bytes(text)
                remaps += ["-Xclang", "-remap-file", "-Xclang", f"{path};{copy}"]


def _respelt(path: str) -> bytes | None:
    # `#line` can name anything, and clang cannot remap a path with a semicolon.
    if ";" in path or not Path(path).is_file():
        return None
    original = Path(path).read_bytes()
    return text if (text := respell(original)) != original else None
