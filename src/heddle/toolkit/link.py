"""Links a program or a shared library, with the host compiler."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.runtime_library import SANITIZERS, runtime_library
from heddle.frontend.cuda.tools import HostToolchain
from heddle.platforms import host_platform
from heddle.processes import run_tool
from heddle.toolkit import folder, host_flags, search_paths
from heddle.toolkit.invocation import Invocation
from heddle.toolkit.libraries import LINK_NAMES


def link(objects: Sequence[str | Path], invocation: Invocation, toolchain: HostToolchain, output: Path) -> None:
    if toolchain.system_compiler is None:
        cache.entry(
            "notices",
            f"zig-c++-{toolchain.platform}",
            lambda _: progress.announce("building a C++ library: no host compiler found"),
        )
    sys.stderr.write(run_tool(link_command(objects, invocation, toolchain, output)))


def link_command(
    objects: Sequence[str | Path], invocation: Invocation, toolchain: HostToolchain, output: str | Path
) -> list[str]:
    is_macos = toolchain.platform.is_macos
    # As under nvcc, the order of objects and archives does not matter. On macOS it never does.
    start, end = ([], []) if is_macos else (["-Wl,--start-group"], ["-Wl,--end-group"])
    # A Mach-O library records the path that it was linked to, which is not yet its own.
    own_name = ["-install_name", invocation.output or "a.out"] if is_macos and invocation.shared else []
    return [
        *toolchain.driver(),
        *(word for flag in own_name for word in ("-Xlinker", flag)),
        *host_flags.for_host_compiler(invocation.host_flags),
        *(["-shared"] if invocation.shared else []),
        *(word for flag in invocation.linker_flags for word in ("-Xlinker", flag)),
        *start,
        *map(str, objects),
        *(f"-L{path}" for path in search_paths.library_folders(invocation) if os.path.isdir(path)),
        *(f"-l{name}" for name in _other_libraries(invocation)),
        *_own_libraries(invocation, toolchain),
        *_runtime(invocation, toolchain),
        *end,
        *(*toolchain.libraries, "-o", str(output)),
    ]


def _other_libraries(invocation: Invocation) -> list[str]:
    """NVIDIA's must not be found in place of Heddle's."""
    return [name for name in invocation.libraries if name not in (*folder.IN_THE_RUNTIME, *LINK_NAMES)]


def names_own_library(invocation: Invocation) -> bool:
    return any(name in LINK_NAMES for name in invocation.libraries)


def _own_libraries(invocation: Invocation, toolchain: HostToolchain) -> list[str]:
    if not names_own_library(invocation):
        return []
    from heddle.toolkit.libraries.archive import libraries_archive

    return [str(libraries_archive(toolchain))]


def _runtime(invocation: Invocation, toolchain: HostToolchain) -> list[str]:
    if invocation.runtime == "none" and _other_libraries(invocation) == invocation.libraries:
        return []
    if invocation.runtime == "shared":
        library = folder.installed_shared_runtime(toolchain)
        # The driver API is always static, so that it can never stand in for NVIDIA's driver.
        driver_api = [str(runtime_library(toolchain))] if "cuda" in invocation.libraries else []
        return [f"-L{library.parent}", str(library), *driver_api, "-Xlinker", "-rpath", "-Xlinker", str(library.parent)]
    sanitizer = None if toolchain.platform.is_macos else _sanitizer(invocation)
    if invocation.verbose or invocation.dry_run:
        # CMake links by what it reads here, so it must be shown a path that lasts.
        first = [f"-L{folder.sanitized_libraries(toolchain, sanitizer)}"] if sanitizer else []
        return [*first, f"-L{folder.toolkit_folder(toolchain) / 'lib64'}", "-lcudadevrt", "-lcudart_static"]
    return [str(runtime_library(toolchain, sanitizer))]


def _sanitizer(invocation: Invocation) -> str | None:
    """Unless it sees inside the runtime, ThreadSanitizer takes ordered copies for races."""
    lists = (flag.removeprefix("-fsanitize=") for flag in invocation.host_flags if flag.startswith("-fsanitize="))
    return next((name for names in lists for name in names.split(",") if name in SANITIZERS), None)


def library_candidates(invocation: Invocation) -> list[str]:
    """Every file in the user's folders that a `-l` could mean."""
    return [path for name in invocation.libraries for path in _candidates(name, invocation)]


def is_found(name: str, invocation: Invocation) -> bool:
    return any(map(os.path.exists, _candidates(name, invocation)))


def _candidates(name: str, invocation: Invocation) -> list[str]:
    files = [name[1:]] if name.startswith(":") else [f"lib{name}{host_platform().shared_suffix}", f"lib{name}.a"]
    return [os.path.join(path, file) for path in search_paths.library_folders(invocation) for file in files]


def static_libraries(invocation: Invocation) -> list[Path]:
    """Those that the command line names other than as inputs. Only they can bring relocatable device code."""
    wrapped = (flag.split(",") for flag in invocation.host_flags if flag.startswith("-Wl,"))
    words = [*invocation.linker_flags, *(word for flag in wrapped for word in flag)]
    names = [*_other_libraries(invocation), *(word[2:] for word in words if word.startswith("-l"))]
    choices = [*(_candidates(name, invocation) for name in names), *([word] for word in words)]
    found = (next((path for path in paths if path.endswith(".a") and os.path.isfile(path)), None) for paths in choices)
    return [Path(path) for path in found if path]
