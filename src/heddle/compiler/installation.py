"""What a Python process needs of the cache before its first launch, found without importing the compiler.

Keys are digests of content, so a cache can be filled on one machine and used on another. Reading all of Heddle
takes longer than a launch may, so the digests are themselves cached, under the files' sizes and times.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache as memoise
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from heddle.compiler import cache
from heddle.errors import HeddleError
from heddle.paths import PACKAGE
from heddle.platforms import require_native_build, this_machine

_NOT_COMPILER = ("cli", "dialects", "hardware", "toolkit", "host")
_RUNTIME_SOURCES = ("native/runtime/", "native/include/", "compiler/runtime_library.py")


class Fingerprints(NamedTuple):
    compiler: str
    runtime: str


@memoise
def fingerprints() -> Fingerprints:
    files = dict(_files(str(PACKAGE)))

    def compute() -> Fingerprints:
        digests = {name: cache.digest(name, Path(path).read_bytes()) for name, path in sorted(files.items())}
        runtime = (digest for name, digest in digests.items() if name.startswith(_RUNTIME_SOURCES))
        return Fingerprints(cache.digest(*digests.values()), cache.digest(str(this_machine()), *runtime))

    stamp = cache.digest("".join(f"{path} {_stamp(path)}\n" for path in files.values()))
    try:
        folder = cache.entry("installation", stamp, lambda draft: (draft / "digests").write_text(" ".join(compute())))
    except HeddleError:  # A cache that was filled elsewhere may be read-only.
        return compute()
    return Fingerprints(*(folder / "digests").read_text().split())


@memoise
def llvm_release() -> str:
    """Tells one release of llvmlite from another."""
    package = find_spec("llvmlite")
    try:
        return cache.digest(Path((package and package.origin) or "").with_name("_version.py").read_bytes())
    except (OSError, ValueError):
        return ""


def embedded_runtime() -> Path:
    """The runtime as a shared library."""
    require_native_build("Python kernels run")
    name = f"libheddle_runtime{this_machine().shared_suffix}"

    def fill(folder: Path) -> None:
        import shutil

        from heddle.compiler.runtime_library import shared_runtime
        from heddle.frontend.cuda.tools import host_toolchain

        shutil.copy(shared_runtime(host_toolchain()), folder / name)

    return cache.entry("embedded-runtime", fingerprints().runtime, fill) / name


def export_cache(destination: Path) -> None:
    """Fills another cache with all that Python kernels need from clang, for a machine that has a card and no clang."""
    import shutil

    from heddle.compiler.device_library import device_library

    for file in (embedded_runtime(), device_library("ptx"), device_library("portable"), device_library("shader")):
        shutil.copytree(file.parent, destination.joinpath(*file.parts[-3:-1]), dirs_exist_ok=True)
    if (texts := cache.root() / "cuda-text").is_dir():
        shutil.copytree(texts, destination / texts.name, dirs_exist_ok=True)


def _files(folder: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    for item in os.scandir(folder):
        name = prefix + item.name
        if item.name.startswith((".", "__pycache__")) or name in _NOT_COMPILER:
            continue
        if item.is_dir():
            yield from _files(item.path, f"{name}/")
        else:
            yield name, item.path


def _stamp(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
