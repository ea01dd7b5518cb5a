"""`hd.grid`: the shape of the launch."""

from __future__ import annotations

from heddle.language.marks import Level, builtin
from heddle.language.registers import special


@builtin(result=Level.BLOCK)
def size_x() -> int:
    """`gridDim.x`."""
    return special("nctaid.x")


@builtin(result=Level.BLOCK)
def size_y() -> int:
    return special("nctaid.y")


@builtin(result=Level.BLOCK)
def size_z() -> int:
    return special("nctaid.z")
