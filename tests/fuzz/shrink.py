"""Makes a failing kernel small by deleting statements, many at a time and then fewer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from fuzz.kernel import Kernel
from fuzz.tree import Statement, walk


def statements(kernel: Kernel) -> list[Statement]:
    return list(walk(kernel.body, kernel.deleted))


def shrink(kernel: Kernel, still_fails: Callable[[Kernel], bool]) -> Iterator[Kernel]:
    """Ever smaller kernels that fail. From the last, no single statement can be deleted."""
    stride = max(len(statements(kernel)) // 2, 1)
    while True:
        before, position = kernel, 0
        while chosen := statements(kernel)[position : position + stride]:
            candidate = replace(kernel, deleted={*kernel.deleted, *chosen})
            if still_fails(candidate):
                kernel = candidate
                yield kernel
            else:
                position += stride
        if stride == 1 and kernel is before:
            return
        stride = max(stride // 2, 1)
