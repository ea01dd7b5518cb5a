"""Prints Metal Shading Language 3.2, or 4.0 for a kernel with a tile, for Apple's GPUs."""

from heddle.backend.shader.metal.printer import KNOWN, print_kernel

__all__ = ["KNOWN", "print_kernel"]
