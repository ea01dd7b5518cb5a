"""Builds the C++ runtime into a library, on first use, with each object cached by itself."""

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
_SYMBOLS = RUNTIME / "entry_symbols.cpp"

SHARED_RUNTIME = "libheddle_runtime.so.1"
"""The file's name and its soname. One of NVIDIA's would be found in place of the real thing."""


def runtime_sources() -> list[Path]:
    return sorted(RUNTIME.rglob("*.cpp"))


def compile_command(toolchain: HostToolchain) -> list[str]:
    paths = (f"-I{INCLUDE}", f"-I{RUNTIME}", f"-ffile-prefix-map={NATIVE}=heddle")
    return [*toolchain.clang(), *_FLAGS, *paths]


def native_object(source: Path, toolchain: HostToolchain, *flags: str) -> Path:
    """One of Heddle's own C++ files, compiled."""

    def fill(folder: Path) -> None:
        run_tool([*compile_command(toolchain), *flags, "-c", source, "-o", folder / _OBJECT])

    return cache.entry("runtime-objects", _key(source, toolchain, *flags), fill) / _OBJECT


def _key(source: Path, toolchain: HostToolchain, *flags: str) -> str:
    return cache.digest(host_triple(), toolchain.standard_library, *_FLAGS, *flags, source_digest(source))


def runtime_library(toolchain: HostToolchain) -> Path:
    keys = {source: _key(source, toolchain) for source in runtime_sources()}

    def archive(folder: Path) -> None:
        with tool_pool() as pool:
            jobs = {source: pool.submit(native_object, source, toolchain) for source in keys}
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


def exported_symbols(toolchain: HostToolchain) -> Path:
    """An object that, linked ahead of the static library, lets shared libraries call into it."""
    return native_object(_SYMBOLS, toolchain, "-DHEDDLE_EXPORTED_RUNTIME")


def shared_runtime(toolchain: HostToolchain) -> Path:
    archive = runtime_library(toolchain)

    def link(folder: Path) -> None:
        # With a version of their own, calls of these symbols cannot bind to NVIDIA's runtime.
        versions = folder / "versions"
        versions.write_text("HEDDLE_1 { global: *; };\n")
        options = ("-Xlinker", f"--version-script={versions}", f"-Wl,-soname,{SHARED_RUNTIME},-Bsymbolic-functions")
        inputs = (
            native_object(_SYMBOLS, toolchain, "-DHEDDLE_SHARED_RUNTIME"),
            archive,
            *SYSTEM_LIBRARIES,
            "-lstdc++",
            "-lm",
        )
        run_tool([*toolchain.driver(), "-shared", *options, *inputs, "-o", folder / SHARED_RUNTIME])

    return cache.entry("runtime", cache.digest(SHARED_RUNTIME, archive.parent.name), link) / SHARED_RUNTIME
