"""The cache of whole programs behind `heddle run`. A hit imports no compiler and starts no process."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from heddle.backend.cpu.target import resolve
from heddle.compiler import cache
from heddle.errors import HeddleError
from heddle.paths import PACKAGE
from heddle.platforms import require_native_build
from heddle.toolkit import cccl
from heddle.toolkit.invocation import Invocation, Phase, RuleOptions
from heddle.toolkit.libraries import GEMMS_VARIABLE

_VARIABLES = ("PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", cccl.VARIABLE, GEMMS_VARIABLE)
_SYSTEM_FOLDERS = ("/usr/local/include", "/usr/include")


def cached_program(invocation: Invocation) -> Path:
    """The executable for a command line, built unless it, Heddle and every file it read are as before."""
    elsewhere = (invocation.shared, invocation.output, invocation.device_link_only, invocation.dry_run)
    if invocation.phase != Phase.LINK or any(elsewhere) or invocation.rules != RuleOptions():
        raise HeddleError("-c, -o, -shared and the like do not go with running a program; use 'heddle cc'")
    if not invocation.inputs:
        raise HeddleError("no input files")
    require_native_build("'heddle run' starts the program")
    name = Path(invocation.inputs[0]).stem or "program"

    def fill(folder: Path) -> list[str]:
        from heddle.toolkit.driver import build

        (folder / "bin").mkdir()
        read = build(replace(invocation, output=str(folder / "bin" / name)))
        return [*read, *_shadows(invocation, read)]

    key = cache.digest(
        repr(replace(invocation, verbose=False)),
        repr(resolve(invocation.device.cpu)),
        os.getcwd(),
        *(os.environ.get(variable, "") for variable in _VARIABLES),
        *_installation(str(PACKAGE)),
    )
    return cache.tracked_entry("programs", key, fill) / "bin" / name


def _shadows(invocation: Invocation, read: list[str]) -> list[str]:
    """Where a new file would be found ahead of one that the build read, or by a `__has_include`."""
    from heddle.toolkit.search_paths import preprocessing

    searched = [os.path.join(folder, "") for folder in preprocessing(invocation).include_folders]
    names = {os.path.basename(path) for path in read}
    names.update(path.removeprefix(folder) for folder in searched for path in read if path.startswith(folder))
    folders = {*searched, *map(os.path.dirname, invocation.inputs)}
    places = [os.path.join(folder, name) for folder in folders for name in names]
    for path in read:
        for name in _asked_for(path):
            places += [os.path.join(folder, name) for folder in (os.path.dirname(path), *searched, *_SYSTEM_FOLDERS)]
    return list(dict.fromkeys(places))


def _asked_for(path: str) -> list[str]:
    try:
        text = Path(path).read_bytes()
    except OSError:
        return []
    return [os.fsdecode(name) for name in re.findall(rb'__has_include(?:_next)?\s*\(\s*["<]([^">\n\0]+)[">]', text)]


def _installation(folder: str) -> list[str]:
    """Changes whenever Heddle does, even within a version."""
    stamps = []
    for item in sorted(os.scandir(folder), key=lambda item: item.name):
        if not item.is_dir():
            stamps.append(f"{item.path} {item.stat().st_size} {item.stat().st_mtime_ns}")
        elif item.name != "__pycache__":
            stamps += _installation(item.path)
    return stamps
