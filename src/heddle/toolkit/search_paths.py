"""The folders that a build searches, less those of a toolkit, which many Makefiles name outright."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from heddle.frontend.cuda.arguments import Preprocessing
from heddle.frontend.cuda.tools import HostToolchain, added_preprocessor_flags
from heddle.paths import INCLUDE
from heddle.toolkit import cccl
from heddle.toolkit.invocation import Invocation

TOOLKIT_MARKER = "heddle-toolkit"
"""A file at the top of the toolkit folder."""

_CUDA_FILES = ("cuda_runtime_api.h", "libcudart.so", "libcudart_static.a")


def preprocessing(invocation: Invocation, language: str = "cu") -> Preprocessing:
    plain = [*invocation.include_folders, *_variable("CPATH")]
    variable = "C_INCLUDE_PATH" if language == "c" else "CPLUS_INCLUDE_PATH"
    system = [*invocation.system_include_folders, *_variable(variable)]
    # A prefix such as conda's holds other libraries' headers too, so it is searched, but after Heddle's.
    mixed = [folder for folder in _outside_toolkits([*plain, *system]) if _holds_cuda(folder)]
    # Heddle's headers are the first system folder, and their CUB and libcu++ do not mix with the whole ones.
    ahead = [*(folder for folder in system if cccl.holds_a_part(folder)), *cccl.chosen_folders()]
    plain, system = [*plain, *ahead], [folder for folder in system if folder not in ahead]
    return Preprocessing(
        macros=tuple(invocation.macros),
        include_folders=tuple(folder for folder in _outside_toolkits(plain) if folder not in mixed),
        system_include_folders=tuple(folder for folder in _outside_toolkits(system) if folder not in mixed),
        late_include_folders=(*mixed, *_outside_toolkits(invocation.late_include_folders)),
        quote_include_folders=tuple(_outside_toolkits(invocation.quote_include_folders)),
        pre_includes=tuple(invocation.pre_includes),
    )


def for_cuda_source(invocation: Invocation, toolchain: HostToolchain) -> Preprocessing:
    """clang stands in for the compiler that `-ccbin` names, so it needs what that one would add by itself."""
    if not (invocation.host_compiler and toolchain.system_compiler):
        return preprocessing(invocation)
    added = added_preprocessor_flags(toolchain.system_compiler)
    return preprocessing(
        replace(
            invocation,
            macros=[*(flag + value for flag, value in added if flag == "-D"), *invocation.macros],
            system_include_folders=[*invocation.system_include_folders, *(v for flag, v in added if flag != "-D")],
        )
    )


def library_folders(invocation: Invocation) -> list[str]:
    return _outside_toolkits([*invocation.library_folders, *_variable("LIBRARY_PATH")])


def _variable(name: str) -> list[str]:
    value = os.environ.get(name)
    return [folder or "." for folder in value.split(os.pathsep)] if value else []


def _holds_cuda(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in _CUDA_FILES)


def _outside_toolkits(folders: Iterable[str]) -> list[str]:
    return [folder for folder in folders if not _belongs_to_toolkit(folder)]


def _belongs_to_toolkit(folder: str) -> bool:
    """Whether it is, or lies in, `cuda*/include`, `cuda*/lib64` or `targets/*/include` and the like."""
    path = Path(os.path.realpath(folder))
    if path == INCLUDE or any((above / TOOLKIT_MARKER).exists() for above in path.parents[:2]):
        return True  # Heddle's own: the driver adds what it needs of that.
    return any(
        (level.parent.name.startswith("cuda") or level.parent.parent.name == "targets") and _holds_cuda(level)
        for level in (path, *path.parents)
    )
