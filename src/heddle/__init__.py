"""Heddle: a CUDA toolchain that needs no NVIDIA toolkit and no NVIDIA card."""

from heddle.errors import CompileError, HeddleError

__version__ = "0.1.0"
__all__ = ["CompileError", "HeddleError", "__version__"]
