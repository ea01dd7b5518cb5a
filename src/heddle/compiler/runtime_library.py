"""Builds the C++ runtime into a library, on first use.

The sources of one folder are compiled as one unit, which is cached by itself. They then share the work on headers
and templates, which is nearly half of the whole; in return, the names that are private to them must differ.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import as_completed
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.installation import fingerprints
from heddle.compiler.linkers import archive
from heddle.compiler.native_sources import source_digest
from heddle.frontend.cuda.arguments import include_first
from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import INCLUDE, NATIVE, RUNTIME
from heddle.processes import run_tool, tool_pool

_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", "-fsigned-char")
SANITIZERS = {
    "address": ("-g1", "-fsanitize=address"),
    # Fibers leave functions in another order than they entered them, which would upset the record of calls.
    "thread": ("-g1", "-fsanitize=thread", "-mllvm", "-tsan-instrument-func-entry-exit=0"),
}
_ARCHIVE = "libcudart_static.a"
_OBJECT = "runtime.o"
_SYMBOLS = RUNTIME / "entry_symbols.cpp"
_STANDARD_HEADERS = RUNTIME / "support" / "standard_headers.h"


def runtime_sources() -> list[Path]:
    return sorted(RUNTIME.rglob("*.cpp"))


def compile_command(toolchain: HostToolchain) -> list[str]:
    paths = (f"-I{INCLUDE}", f"-I{RUNTIME}", f"-ffile-prefix-map={NATIVE}=heddle")
    return [*toolchain.clang(), *_FLAGS, *paths]


def _units() -> dict[str, list[Path]]:
    """By name, the largest first. The C symbols are a unit alone, since a link may bring others in their place."""
    units: dict[str, list[Path]] = {}
    for source in runtime_sources():
        name = source.stem if source == _SYMBOLS else "-".join(source.parent.relative_to(NATIVE).parts)
        units.setdefault(name, []).append(source)
    return dict(sorted(units.items(), key=lambda unit: -len(unit[1])))


def _as_one_source(sources: Sequence[Path]) -> list[str]:
    return [*(word for source in sources[:-1] for word in include_first(source)), str(sources[-1])]


def native_object(source: Path, toolchain: HostToolchain, *flags: str) -> Path:
    """One of Heddle's own C++ files, compiled."""
    return native_unit([source], toolchain, *flags)


def native_unit(sources: Sequence[Path], toolchain: HostToolchain, *flags: str) -> Path:
    return _compiled(_key(sources, toolchain, *flags), [*compile_command(toolchain), *flags, *_as_one_source(sources)])


def _key(sources: Sequence[Path], toolchain: HostToolchain, *flags: str) -> str:
    digests = map(source_digest, sources)
    return cache.digest(toolchain.platform.triple, toolchain.standard_library, *_FLAGS, *flags, *digests)


def _compiled(key: str, command: Sequence[str]) -> Path:
    folder = cache.entry("runtime-objects", key, lambda draft: run_tool([*command, "-c", "-o", draft / _OBJECT]))
    return folder / _OBJECT


def runtime_library(toolchain: HostToolchain, sanitizer: str | None = None) -> Path:
    flags = SANITIZERS[sanitizer] if sanitizer else ()

    def fill(folder: Path) -> None:
        command, headers = [*compile_command(toolchain), *flags], folder / "headers.pch"
        run_tool([*command, "-x", "c++-header", _STANDARD_HEADERS, "-o", headers])
        command += ["-include-pch", str(headers)]
        with tool_pool() as pool:
            # Members are named after their sources, for the sake of the linker's messages.
            jobs = {
                folder / f"{name}.o": pool.submit(
                    _compiled, _key(sources, toolchain, *flags), [*command, *_as_one_source(sources)]
                )
                for name, sources in _units().items()
            }
            for job in progress.track(as_completed(jobs.values()), len(jobs), "building the runtime"):
                job.result()
        for member, job in jobs.items():
            member.symlink_to(job.result())
        archive(list(jobs), folder / _ARCHIVE)
        for path in (*jobs, headers):
            path.unlink()

    # Every link asks, and the fingerprint is much quicker to find than the units' own keys.
    return cache.entry("runtime", _key([], toolchain, *flags, fingerprints().runtime), fill) / _ARCHIVE


def exported_symbols(toolchain: HostToolchain) -> Path:
    """An object that, linked ahead of the static library, lets shared libraries call into it."""
    return native_object(_SYMBOLS, toolchain, "-DHEDDLE_EXPORTED_RUNTIME")


def shared_runtime(toolchain: HostToolchain) -> Path:
    """Its name is its soname too. One of NVIDIA's would be found in place of the real thing."""
    static = runtime_library(toolchain)
    name = "libheddle_runtime.1.dylib" if toolchain.platform.is_macos else "libheddle_runtime.so.1"

    def link(folder: Path) -> None:
        if toolchain.platform.is_macos:  # where every call names the library that it binds to
            options = [f"-Wl,-install_name,@rpath/{name}"]
        else:
            # With a version of their own, calls of these symbols cannot bind to NVIDIA's runtime.
            (versions := folder / "versions").write_text("HEDDLE_1 { global: *; };\n")
            own_calls = "-Bsymbolic-functions" if toolchain.system_compiler else "-Bsymbolic"  # zig has only this
            options = ["-Xlinker", f"--version-script={versions}", f"-Wl,-soname,{name},{own_calls}"]
        inputs = (native_object(_SYMBOLS, toolchain, "-DHEDDLE_SHARED_RUNTIME"), static)
        run_tool([*toolchain.driver(), "-shared", *options, *inputs, *toolchain.libraries, "-o", folder / name])

    return cache.entry("runtime", cache.digest(name, static.parent.name), link) / name
