"""`hd.cp_async`: a thread's copies from global to shared memory, which go on in the background."""

from __future__ import annotations

from typing import Any

from heddle.language import forms
from heddle.language.marks import builtin
from heddle.language.memory import Pointer
from heddle.language.primitives import ptx
from heddle.language.scalars import u32


@builtin(unsafe=True)
def copy(target: Pointer[Any], source: Pointer[Any], size: int = 16, present: int | None = None) -> None:
    """Of 4, 8 or 16 bytes. With `present`, only so many are read, and the rest are zeros."""
    start = (
        f"cp.async.{'cg' if forms.one_of('the size', size, (4, 8, 16)) == 16 else 'ca'}.shared.global [%0], [%1], %2"
    )
    if present is None:
        ptx(start + ";", target.shared_address, source, size)
    else:
        ptx(start + ", %3;", target.shared_address, source, size, u32(present))


@builtin(unsafe=True)
def commit() -> None:
    """Makes a group of the copies since the last."""
    ptx("cp.async.commit_group;")


@builtin(unsafe=True)
def wait(pending: int = 0) -> None:
    """Until at most so many of this thread's groups are unfinished."""
    ptx(f"cp.async.wait_group {pending};")
