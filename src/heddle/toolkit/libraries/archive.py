"""Builds the libraries' host code, and the object that tells it what a program carries (common/linked.h)."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.installation import fingerprints
from heddle.compiler.linkers import archive
from heddle.compiler.runtime_library import compile_command, native_unit
from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import LIBRARIES
from heddle.processes import result_of, run_tool, tool_pool
from heddle.toolkit.libraries import ARCHIVE


def host_sources() -> dict[str, list[Path]]:
    """By folder. Each is one member of the archive, so a program gets only the libraries that it calls."""
    return {folder.name: sorted(folder.glob("*.cpp")) for folder in sorted(LIBRARIES.iterdir())}


def libraries_archive(toolchain: HostToolchain) -> Path:
    def fill(folder: Path) -> None:
        units = host_sources()
        with tool_pool() as pool:
            jobs = {name: pool.submit(native_unit, sources, toolchain) for name, sources in units.items()}
            for name, job in progress.track(jobs.items(), len(jobs), "building cuBLAS, cuRAND, NCCL and NVRTC"):
                (folder / f"{name}.o").symlink_to(result_of(job))
        (folder / "nothing_carried.o").symlink_to(carrier({}, toolchain))
        archive(members := sorted(folder.iterdir()), folder / ARCHIVE)
        for member in members:
            member.unlink()

    return cache.entry("libraries", _key(toolchain), fill) / ARCHIVE


def carrier(modules: Mapping[str, Path], toolchain: HostToolchain) -> Path:
    """An object that holds these files of the cache. Linked first, it takes the place of the archive's empty one."""

    def fill(folder: Path) -> None:
        lines = ['#include "linked.h"', f"const char __heddle_python[] = {{{_bytes(sys.executable)}}};"]
        for index, path in enumerate(modules.values()):
            (folder / str(index)).symlink_to(path)
            lines.append(f'static const unsigned char image{index}[] = {{\n#embed "{index}"\n}};')
        rows = (f'{{"{name}", image{index}, sizeof image{index}}}, ' for index, name in enumerate(modules))
        lines.append(f"const HeddleCarriedModule __heddle_carried_modules[] = {{{''.join(rows)}{{}}}};")
        (source := folder / "carried.cpp").write_text("\n".join(lines))
        output = folder / "carried.o"
        run_tool([*compile_command(toolchain), "-w", f"-I{LIBRARIES / 'common'}", "-c", source, "-o", output])

    return cache.entry("libraries", _key(toolchain, "carrier", *map(str, modules.values())), fill) / "carried.o"


def shared_compiler(toolchain: HostToolchain) -> Path:
    """NVRTC as a shared library, for other languages. It needs no runtime."""
    name = f"libheddle_compiler{toolchain.platform.shared_suffix}"

    def fill(folder: Path) -> None:
        sources = [*host_sources()["rtc"], LIBRARIES / "common" / "installed.cpp"]
        inputs = native_unit(sources, toolchain, "-fvisibility=default"), carrier({}, toolchain)
        # Its calls of its own functions must not bind to NVIDIA's.
        options = [] if toolchain.platform.is_macos else ["-Wl,-Bsymbolic"]
        run_tool([*toolchain.driver(), "-shared", *options, *inputs, *toolchain.libraries, "-o", folder / name])

    return cache.entry("libraries", _key(toolchain, name), fill) / name


def _key(toolchain: HostToolchain, *parts: str) -> str:
    return cache.digest(
        toolchain.platform.triple, toolchain.standard_library, fingerprints().compiler, sys.executable, *parts
    )


def _bytes(text: str) -> str:
    return ", ".join(f"char({byte})" for byte in os.fsencode(text) + b"\0")
