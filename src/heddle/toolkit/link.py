"""Joins objects into one object, a program or a shared library."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from heddle.compiler import cache, progress
from heddle.compiler.runtime_library import SYSTEM_LIBRARIES, runtime_library
from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import HostToolchain, zig
from heddle.processes import run_tool
from heddle.toolkit import search_paths
from heddle.toolkit.invocation import Invocation

# What Heddle has of these is in its runtime, and NVIDIA's must not be found in their place.
_IN_THE_RUNTIME = ("cudart", "cudart_static", "cudadevrt", "cuda", "culibos")
_NOT_OFFERED = (
    "cublas",
    "cudnn",
    "cufft",
    "curand",
    "cusolver",
    "cusparse",
    "nccl",
    "npp",
    "nvjpeg",
    "nvrtc",
)


def check_libraries(invocation: Invocation) -> None:
    for name in invocation.libraries:
        if name.startswith(_NOT_OFFERED):
            raise HeddleError(f"-l{name}: NVIDIA's {name} library is not supported yet")


def join_objects(objects: Sequence[Path], output: Path) -> None:
    run_tool([zig(), "ld.lld", "-r", *objects, "-o", output])


def link(objects: Sequence[str | Path], invocation: Invocation, toolchain: HostToolchain, output: Path) -> None:
    if toolchain.system_compiler is None:
        cache.entry("notices", "zig-c++", lambda _: progress.announce("building a C++ library: no g++ found"))
    command: list[str | Path] = [
        *toolchain.driver(),
        *invocation.host_flags,
        *(["-shared"] if invocation.shared else []),
        *(word for flag in invocation.linker_flags for word in ("-Xlinker", flag)),
        # As under nvcc, the order of objects and archives does not matter.
        "-Wl,--start-group",
        *objects,
        *(f"-L{folder}" for folder in search_paths.library_folders(invocation) if os.path.isdir(folder)),
        *(f"-l{name}" for name in invocation.libraries if name not in _IN_THE_RUNTIME),
    ]
    if invocation.link_runtime or any(name in _IN_THE_RUNTIME for name in invocation.libraries):
        command.append(runtime_library(toolchain))
    # -ccbin may name a C compiler, which does not add the C++ library itself.
    command += ["-Wl,--end-group", *SYSTEM_LIBRARIES, "-lstdc++", "-lm", "-o", output]
    sys.stderr.write(run_tool(command))


def library_candidates(invocation: Invocation) -> list[str]:
    """Every file in the user's folders that a `-l` could mean."""
    return [
        os.path.join(folder, file)
        for folder in search_paths.library_folders(invocation)
        for name in invocation.libraries
        for file in ([name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"])
    ]
