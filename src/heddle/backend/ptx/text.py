"""Takes PTX apart without being misled by inline statements, which may hold any label, brace or jump."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

_INLINE = re.compile(r"// begin inline asm\n.*?// end inline asm\n", re.DOTALL)
_INLINE_OR_START = re.compile(rf"{_INLINE.pattern}|^(?P<start>(?:\.\w+ )?\.(?:entry|func)\b)", re.DOTALL | re.MULTILINE)
_SET_ASIDE = "\0;\n"


def in_each_function(ptx: str, rewrite: Callable[[str], str]) -> str:
    """Registers and labels mean something only within their function."""
    starts = [found.start() for found in _INLINE_OR_START.finditer(ptx) if found["start"]]
    return "".join(rewrite(ptx[start:end]) for start, end in pairwise([0, *starts, len(ptx)]))


def around_inline_ptx(ptx: str, rewrite: Callable[[str], str]) -> str:
    """`rewrite` sees one plain instruction for each inline statement, as LLVM did, and must keep their order."""
    inline = iter(_INLINE.findall(ptx))
    return re.sub(_SET_ASIDE, lambda _: next(inline), rewrite(_INLINE.sub(_SET_ASIDE, ptx)))
