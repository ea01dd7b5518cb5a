"""PTX's special registers."""

from __future__ import annotations

from heddle.language.marks import builtin
from heddle.language.primitives import intrinsic
from heddle.language.scalars import i32


@builtin(unsafe=True)
def special(name: str) -> int:
    return intrinsic("llvm.nvvm.read.ptx.sreg." + name, i32)
