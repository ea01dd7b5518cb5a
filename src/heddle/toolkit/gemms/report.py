"""What `heddle explain` says of recovery."""

from __future__ import annotations

from typing import NamedTuple

from heddle.compiler.options import DeviceOptions
from heddle.compiler.pipeline import compact_llvm
from heddle.ir.nodes import Function
from heddle.launches import LaunchShapes
from heddle.llvm.nvptx import uses_tensor_cores
from heddle.recovery.obligations import Refusal
from heddle.recovery.recover import Gemm
from heddle.toolkit.gemms.guard_plans import guard_texts
from heddle.toolkit.gemms.outcomes import candidates, outcome_of
from heddle.toolkit.gemms.retarget import Retargeting
from heddle.toolkit.gemms.wording import Wording


class GemmReport(NamedTuple):
    formula: str
    factors: str
    sums: str
    block: tuple[int, int, int]
    tile: tuple[int, int]
    equality: str
    guards: list[str]
    theorems: tuple[str, ...]


class RecoveryReport(NamedTuple):
    gemms: list[GemmReport]
    refusal: Refusal | None


def recovery_reports(source_ir: str, options: DeviceOptions, shapes: LaunchShapes) -> dict[str, RecoveryReport]:
    """For each kernel that uses tensor cores."""
    reports = {}
    if uses_tensor_cores(source_ir):
        for kernel in candidates(compact_llvm(source_ir, options)):
            gemms, refusal = outcome_of(kernel, options, shapes.get(kernel.name, ()))
            reports[kernel.name] = RecoveryReport([_report(kernel, gemm, options) for gemm in gemms], refusal)
    return reports


def _report(kernel: Function, gemm: Gemm, options: DeviceOptions) -> GemmReport:
    claim, guards = gemm.claim, guard_texts(kernel, Retargeting(gemm, options))
    formula, tile = Wording(kernel).formula(gemm), (claim.rows, claim.columns)
    return GemmReport(formula, *claim.types, gemm.trial.block, tile, _equality(*claim.types), guards, gemm.theorems)


def _equality(factors: str, sums: str) -> str:
    if sums == "s32":
        return "bit for bit, since integer sums wrap alike in any order"
    text = f"the same products, summed in another order in {'f64' if sums == 'f64' else 'f32'}"
    if sums == "f16":
        return f"{text} and rounded to f16 once, where the source rounds at each step; low bits differ"
    narrower = ", and Hopper adds each 128 fp8 products in fewer bits first" * factors.startswith("e")
    return f"{text}{narrower}; low bits may differ unless every partial sum is exact"
