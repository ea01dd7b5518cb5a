"""Builds the C++ runtime into a static library, on first use, with each object cached by itself."""

from __future__ import annotations

from concurrent.futures import as_completed
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.native_sources import source_digest
from heddle.frontend.cuda.tools import HostToolchain, host_triple, zig
from heddle.paths import INCLUDE, NATIVE, RUNTIME
from heddle.processes import run_tool, tool_pool

SYSTEM_LIBRARIES = ("-lpthread", "-ldl")
"""What a link needs after the runtime."""

_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
_ARCHIVE = "libcudart_static.a"
_OBJECT = "runtime.o"


def runtime_sources() -> list[Path]:
    return sorted(RUNTIME.rglob("*.cpp"))


def compile_command(toolchain: HostToolchain) -> list[str]:
    paths = (f"-I{INCLUDE}", f"-I{RUNTIME}", f"-ffile-prefix-map={NATIVE}=heddle")
    return [*toolchain.clang(), *_FLAGS, *paths]


def runtime_library(toolchain: HostToolchain) -> Path:
    platform = (host_triple(), toolchain.standard_library, *_FLAGS)
    keys = {source: cache.digest(*platform, source_digest(source)) for source in runtime_sources()}

    def compile_object(source: Path) -> Path:
        def fill(folder: Path) -> None:
            run_tool([*compile_command(toolchain), "-c", source, "-o", folder / _OBJECT])

        return cache.entry("runtime-objects", keys[source], fill) / _OBJECT

    def archive(folder: Path) -> None:
        with tool_pool() as pool:
            jobs = {source: pool.submit(compile_object, source) for source in keys}
            for job in progress.track(as_completed(jobs.values()), len(jobs), "building the runtime"):
                job.result()
        # Members are named after their sources, for the sake of the linker's messages.
        members = {folder / f"{'-'.join(s.relative_to(RUNTIME).parts)}.o": job for s, job in jobs.items()}
        for member, job in members.items():
            member.symlink_to(job.result())
        run_tool([zig(), "ar", "rcsD", folder / _ARCHIVE, *members])
        for member in members:
            member.unlink()

    return cache.entry("runtime", cache.digest(*keys.values()), archive) / _ARCHIVE
