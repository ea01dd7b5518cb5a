"""Prints lowered kernels as SPIR-V 1.6, for Vulkan 1.3."""

from heddle.backend.shader.spirv.printer import KNOWN, print_kernel

__all__ = ["KNOWN", "print_kernel"]
