"""The entry of a kernel: its parameters, and what a launch must know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heddle.language.faults import FaultSite
from heddle.language.marks import Requirement
from heddle.language.types import FunctionType, Type


class KernelCode(NamedTuple):
    name: str
    llvm_ir: str
    requirements: Mapping[Requirement, str]
    """Each with why, as in "`out` is written through a thread's index at app.py:7"."""
    faults: tuple[FaultSite, ...]


def lower_kernel(
    function: FunctionType, arguments: Sequence[Type], attributes: Mapping[str, str] | None = None
) -> KernelCode:
    """The parameters are the leaves of `function`, then of each argument, then the fault record. A bool is a byte.

    `attributes` are LLVM's, such as `nvvm.maxntid`.
    """
    raise NotImplementedError
