"""Runs a clang pass, and while it objects to what nvcc accepts, again on repaired copies of the files.

A file that clang takes as it stands is compiled once, and is never read here.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from heddle.frontend.cuda import diagnostics, texture_references
from heddle.frontend.cuda.arguments import include_first
from heddle.frontend.cuda.repairs import SUPPORT_HEADER, repair
from heddle.frontend.cuda.sources import Sources
from heddle.processes import ToolError, run_tool

# To clang, declarations that differ only in their markers are overloads. This warning is the only sign of it.
_MARKER_WARNING = "-Wnvcc-compat"
_GUIDANCE = (_MARKER_WARNING, "-Wno-error=nvcc-compat")
_MOST_ROUNDS = 30


def run_forgivingly(command: Sequence[str], scratch: Path, rule: Path) -> str:
    """Messages, line tables and the command's Make `rule` still name the user's files. Copies go into `scratch`."""
    quiet = "-w" in command
    words = [*(word for word in command if word != "-w"), *(["-Wno-everything"] if quiet else []), *_GUIDANCE]
    sources = Sources(scratch, rule)
    warnings: list[str] = []
    attempt = words
    for _ in range(_MOST_ROUNDS):
        try:
            output, failed = run_tool(attempt), False
        except ToolError as error:
            output, failed = str(error), True
        if failed and texture_references.HEADER not in words and texture_references.wants_header(output):
            words, attempt = (_including(each, texture_references.HEADER) for each in (words, attempt))
            continue
        findings = [
            finding
            for finding in diagnostics.parse(output)
            if finding.remark.kind == "error" or _MARKER_WARNING in finding.remark.message
        ]
        if not repair(findings, sources, warnings):
            break
        attempt = [*_including(words, str(SUPPORT_HEADER)), "-ferror-limit=0", *sources.remap_arguments()]
    text = diagnostics.for_the_user(output, _MARKER_WARNING)
    if failed:
        raise ToolError(text)
    return "" if quiet else "\n".join(filter(None, [*warnings, text]))


def _including(words: list[str], header: str) -> list[str]:
    """It goes ahead of the user's own `-include`, which may need it."""
    position = words.index("-include") if "-include" in words else len(words)
    return [*words[:position], *include_first(Path(header)), *words[position:]]
