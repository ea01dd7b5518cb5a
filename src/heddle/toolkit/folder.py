"""A folder laid out like a CUDA toolkit, for build files that expect one."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from heddle.compiler import cache
from heddle.compiler.runtime_library import SYSTEM_LIBRARIES, runtime_library
from heddle.frontend.cuda.tools import HostToolchain, host_toolchain
from heddle.paths import INCLUDE


def toolkit_folder() -> Path:
    """Makes the folder or brings it up to date.

    Build trees remember its path, so that stays the same for one installation of Heddle.
    """
    toolchain = host_toolchain()
    runtime = runtime_library(toolchain)
    folder = cache.entry("toolkits", cache.digest(sys.executable, str(INCLUDE)), _lay_out)
    _update(folder / "lib64" / runtime.name, runtime.read_bytes())
    _update(folder / "lib64" / "libcudart.a", _linker_script(runtime.name, toolchain).encode())
    return folder


def shell_exports(folder: Path) -> str:
    """For `eval` in a POSIX shell. Evaluating it again changes nothing."""
    commands = str(folder / "bin")
    rest = [entry for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if entry != commands]
    variables = {
        "CUDA_HOME": folder,
        "CUDA_PATH": folder,
        "CUDAToolkit_ROOT": folder,
        "CUDACXX": folder / "bin" / "nvcc",
        "PATH": os.pathsep.join([commands, *rest]),
    }
    return "\n".join(f"export {name}={shlex.quote(str(value))};" for name, value in variables.items())


def _lay_out(folder: Path) -> None:
    (folder / "bin").mkdir()
    nvcc = folder / "bin" / "nvcc"
    # -P, or a project's own files could be imported in place of Python's.
    nvcc.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m heddle cc "$@"\n')
    nvcc.chmod(0o755)
    (folder / "include").symlink_to(INCLUDE)
    (folder / "lib64").mkdir()
    (folder / "lib").symlink_to("lib64")


def _linker_script(archive: str, toolchain: HostToolchain) -> str:
    """Makes a plain `-lcudart` enough, even for a C compiler."""
    cxx_library = "-lstdc++ -lm " if toolchain.system_compiler else ""
    return f"GROUP(-l:{archive} {cxx_library}{' '.join(SYSTEM_LIBRARIES)})\n"


def _update(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        draft = path.with_name(f".{path.name}-{os.getpid()}")
        draft.write_bytes(content)
        draft.replace(path)
