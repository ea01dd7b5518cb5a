"""Which files a compilation read, from the Make rule that the compiler writes."""

from __future__ import annotations

import os
import re
from pathlib import Path

_WORD = re.compile(r"(?:\\[ #]|[^ \n])+")


def dependency_arguments(rule: Path, system_headers: bool = True) -> list[str]:
    return ["-MD" if system_headers else "-MMD", "-MT", "target", "-MF", str(rule)]


def read_dependencies(rule: Path) -> list[str]:
    text = os.fsdecode(rule.read_bytes()).removeprefix("target:").replace("\\\n", " ")
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in _WORD.findall(text)]
