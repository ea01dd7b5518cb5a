"""Heddle's cuBLAS, cuRAND, NCCL and NVRTC. Their host code is one archive, and their kernels are loadable modules."""

from __future__ import annotations

from typing import NamedTuple

ARCHIVE = "libheddle_libraries.a"
GEMMS_VARIABLE = "HEDDLE_CUBLAS_GEMMS"


class Library(NamedTuple):
    name: str
    prefix: str
    """Of its functions."""
    link_names: tuple[str, ...]
    headers: tuple[str, ...]


OFFERED = (
    Library("cuBLAS", "cublas", ("cublas", "cublasLt"), ("cublas_v2.h", "cublasLt.h", "cublasXt.h")),
    Library("cuRAND", "curand", ("curand",), ("curand.h", "curand_kernel.h")),
    Library("NCCL", "nccl", ("nccl",), ("nccl.h",)),
    Library("NVRTC", "nvrtc", ("nvrtc", "nvrtc-builtins"), ("nvrtc.h",)),
)

LINK_NAMES = tuple(name + kind for library in OFFERED for name in library.link_names for kind in ("", "_static"))
