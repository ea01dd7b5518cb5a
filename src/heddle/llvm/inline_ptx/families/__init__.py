"""The rules, one file for each family of instructions. Importing a family adds its rows to the table."""

from heddle.llvm.inline_ptx.families import (
    async_copies,
    atomics,
    bits,
    comparisons,
    control,
    conversions,
    floats,
    integers,
    matrices,
    memory,
    split_barriers,
    textures,
    video,
    wmma,
)

__all__ = [
    "async_copies",
    "atomics",
    "bits",
    "comparisons",
    "control",
    "conversions",
    "floats",
    "integers",
    "matrices",
    "memory",
    "split_barriers",
    "textures",
    "video",
    "wmma",
]
