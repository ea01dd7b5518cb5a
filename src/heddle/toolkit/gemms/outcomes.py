"""Tries recovery on each of a module's tensor-core kernels. Nothing that goes wrong here fails a build."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from heddle.compiler.device_library import device_library
from heddle.compiler.options import DeviceOptions
from heddle.errors import CompileError
from heddle.ir.nodes import Function
from heddle.launches import BlockShape
from heddle.llvm.reader import ModuleReader
from heddle.recovery.graph import tensor_core_kernels
from heddle.recovery.obligations import Obligation, Refusal, unsupported
from heddle.recovery.recover import Gemm, recover

_OWN_FAULTS = (
    ArithmeticError, AssertionError, AttributeError, CompileError, LookupError, RecursionError, TypeError, ValueError,
)  # fmt: skip


class Outcome(NamedTuple):
    gemms: list[Gemm]
    refusal: Refusal | None = None


def candidates(llvm_ir: str) -> list[Function]:
    try:
        return tensor_core_kernels(ModuleReader(llvm_ir, device_library("portable").read_text).read())
    except CompileError:  # It has instructions that only a card runs.
        return []


def outcome_of(kernel: Function, options: DeviceOptions, shapes: Collection[BlockShape]) -> Outcome:
    try:
        with refusing_on_faults(kernel):
            if options.debug:
                raise unsupported("-G keeps every kernel as it is written")
            return Outcome(recover(kernel, shapes, options.flush_denormals))
    except Refusal as refusal:
        return Outcome([], refusal)


@contextmanager
def refusing_on_faults(kernel: Function) -> Iterator[None]:
    """Every refusal gets a line."""
    try:
        yield
    except Refusal as refusal:
        refusal.location = refusal.location or kernel.location
        raise
    except _OWN_FAULTS as error:
        if os.environ.get("HEDDLE_VERIFY"):
            raise
        reason = f"recovery met a fault of its own ({error!r}); please report it"
        raise Refusal(Obligation.FORM, reason, kernel.location) from None


def refusal_text(refusal: Refusal) -> str:
    return f"{refusal.reason} ({refusal.location})" if refusal.location else refusal.reason
