"""Finds the open-source CCCL (Thrust, CUB and libcu++) that a user brings."""

from __future__ import annotations

import os
from pathlib import Path

from heddle.errors import HeddleError

VARIABLE = "HEDDLE_CCCL"
REMEDY = f"install conda-forge's cccl=2.8 in a prefix of its own, or clone NVIDIA/cccl, and set {VARIABLE} to that"

_SIGNS = ("thrust/version.h", "cub/version.cuh", "cuda/std/version")
_LAYOUTS = (("include",), ("include/cccl",), (".",), ("thrust", "cub", "libcudacxx/include"))


def holds_a_part(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, sign)) for sign in _SIGNS)


def chosen_folders() -> list[str]:
    """The include folders of the prefix, include folder or checkout that the variable names."""
    if not (root := os.environ.get(VARIABLE)):
        return []
    for layout in _LAYOUTS:
        folders = [os.path.abspath(os.path.join(root, name)) for name in layout]
        if all(any(os.path.exists(os.path.join(folder, sign)) for folder in folders) for sign in _SIGNS):
            if os.path.exists(os.path.join(folders[0], "cuda_runtime_api.h")):
                raise HeddleError(f"{VARIABLE}: '{root}' also holds a CUDA toolkit's headers; {REMEDY}")
            return folders
    raise HeddleError(f"{VARIABLE}: '{root}' does not hold Thrust, CUB and libcu++; {REMEDY}")
