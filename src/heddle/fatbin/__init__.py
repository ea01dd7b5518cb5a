"""The fat binary: one translation unit's portable device code, and what the runtime must know to launch it."""

from heddle.fatbin.container import FORMAT_VERSION, FatBinaryError
from heddle.fatbin.contents import (
    KERNEL_ABI_VERSION,
    FatBinary,
    KernelInfo,
    Parameter,
    PtxImage,
    decode,
    encode,
)

__all__ = [
    "FORMAT_VERSION",
    "KERNEL_ABI_VERSION",
    "FatBinary",
    "FatBinaryError",
    "KernelInfo",
    "Parameter",
    "PtxImage",
    "decode",
    "encode",
]
