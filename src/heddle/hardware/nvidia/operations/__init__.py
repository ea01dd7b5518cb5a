"""The opcodes, and what they compute."""

from heddle.hardware.nvidia.operations import floating, integers, warps
from heddle.hardware.nvidia.operations.table import OPERATIONS

__all__ = ["OPERATIONS", "floating", "integers", "warps"]
