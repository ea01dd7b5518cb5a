"""The Make rules of `-M` and its kin. They are laid out as nvcc's are, since CMake's FindCUDA relies on it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from heddle.paths import PACKAGE
from heddle.toolkit.invocation import Invocation, Phase
from heddle.toolkit.outputs import default_name


def rule_files(invocation: Invocation, sources: Sequence[str]) -> list[str]:
    """Where `-MD` puts each source's rule."""
    if not invocation.rules.while_compiling or invocation.phase == Phase.DEPENDENCIES:
        return []
    named = invocation.output if len(sources) == 1 else None
    beside_output = named and os.path.splitext(named)[0] + ".d"
    return [invocation.rules.file or beside_output or default_name(invocation, path, ".d") for path in sources]


def make_rule(invocation: Invocation, source: str, dependencies: Iterable[str]) -> bytes:
    options = invocation.rules
    headers = [
        _quoted(path)
        for path in dict.fromkeys(dependencies)
        if os.path.normpath(path) != os.path.normpath(source)
        and os.path.isfile(path)
        and (options.system_headers or not Path(path).is_relative_to(PACKAGE))
    ]
    rule = f"{_target(invocation, source)} : " + " \\\n    ".join([_quoted(source), *headers]) + "\n"
    return os.fsencode(rule + "".join(f"\n{header}:\n" for header in headers if options.phony_targets))


def _target(invocation: Invocation, source: str) -> str:
    if invocation.rules.target:
        return invocation.rules.target
    names_the_product = invocation.phase > Phase.PREPROCESS
    return _quoted(
        invocation.output if invocation.output and names_the_product else default_name(invocation, source, ".o")
    )


def _quoted(path: str) -> str:
    return re.sub(r"([ #])", r"\\\1", path).replace("$", "$$")
