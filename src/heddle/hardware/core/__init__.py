"""A 16x16x16 matrix core: its specification, its circuit, and the checks that hold one to the other."""

from heddle.hardware.core.specification import matrix_core

__all__ = ["matrix_core"]
