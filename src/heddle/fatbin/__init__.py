"""The fat binary: a translation unit's portable device code, and what it takes to launch its kernels."""

from heddle.fatbin.container import FORMAT_VERSION, FatBinaryError
from heddle.fatbin.contents import (
    KERNEL_ABI_VERSION,
    CpuImage,
    FatBinary,
    KernelInfo,
    Parameter,
    PtxImage,
    decode,
    encode,
    lay_out_parameters,
)

__all__ = [
    "FORMAT_VERSION",
    "KERNEL_ABI_VERSION",
    "CpuImage",
    "FatBinary",
    "FatBinaryError",
    "KernelInfo",
    "Parameter",
    "PtxImage",
    "decode",
    "encode",
    "lay_out_parameters",
]
