"""What recovery left for a kernel: the plans that decide whether a launch may become a GEMM, or why there are none.

docs/fat-binary.md gives the format, and native/runtime/recovery reads it.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from heddle.fatbin.container import Cursor, FatBinaryError, text, words
from heddle.fatbin.plans import Plan, read_plan, write_plan

RECOVERY_VERSION = 1

Format = IntEnum("Format", "BITS STEPS F16 BF16 F32 F64", start=0)
"""How `HEDDLE_TENSOR=verify` compares two elements: for equality, as integers that may differ by 1, or as floats."""


class Field(NamedTuple):
    """Some bytes of one of the kernel's parameters."""

    parameter: int
    offset: int
    size: int


class Recovery(NamedTuple):
    kernel: str
    refusal: str = ""
    """If there is one, nothing else is set."""
    library: str = ""
    tile: tuple[int, int] = (0, 0)
    element_bytes: int = 0
    format: int = 0
    precision: int = 0
    """The bits of the largest element to which the two kernels should agree."""
    fields: tuple[Field, ...] = ()
    plans: tuple[Plan, ...] = ()
    """For the launch, for one block, and for the GEMM's arguments."""


def write_recovery(recovery: Recovery) -> bytes:
    names = b"".join(map(text, recovery[:3]))
    numbers = words(*recovery.tile, recovery.element_bytes, recovery.format, recovery.precision)
    fields = words(len(recovery.fields), *(number for field in recovery.fields for number in field))
    return words(RECOVERY_VERSION) + names + numbers + fields + b"".join(map(write_plan, recovery.plans))


def read_recovery(cursor: Cursor) -> Recovery:
    if (version := cursor.word()) > RECOVERY_VERSION:
        raise FatBinaryError.newer("recovery", version, RECOVERY_VERSION)
    kernel, refusal, library = cursor.text(), cursor.text(), cursor.text()
    tile, settings = (cursor.word(), cursor.word()), (cursor.word(), cursor.word(), cursor.word())
    fields = tuple(Field(cursor.word(), cursor.word(), cursor.word()) for _ in range(cursor.word()))
    plans = () if refusal else tuple(read_plan(cursor) for _ in range(3))
    return Recovery(kernel, refusal, library, tile, *settings, fields, plans)
