"""The rules, one file for each family of instructions. Importing a family adds its rows to the table."""

from heddle.llvm.inline_ptx.families import (
    atomics,
    bits,
    comparisons,
    control,
    conversions,
    floats,
    integers,
    memory,
    video,
)

__all__ = [
    "atomics",
    "bits",
    "comparisons",
    "control",
    "conversions",
    "floats",
    "integers",
    "memory",
    "video",
]
