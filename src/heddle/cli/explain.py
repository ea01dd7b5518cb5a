"""`heddle explain`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from heddle.backend.cpu.report import KernelReport
from heddle.cli.device_code import device_code
from heddle.compiler.pipeline import explain, explain_shaders
from heddle.errors import HeddleError, Location
from heddle.llvm.nvptx import uses_tensor_cores
from heddle.names import demangle
from heddle.toolkit.measurements import Measurement, measure
from heddle.whole_files import write_whole

if TYPE_CHECKING:
    from heddle.toolkit.gemms.report import RecoveryReport


def main(
    arguments: Sequence[str], as_json: bool, smtlib: str | None = None, run_arguments: Sequence[str] | None = None
) -> None:
    llvm_ir, options, shapes = device_code(arguments)
    reports = explain(llvm_ir, options, lambda: shapes)
    recoveries: dict[str, RecoveryReport] = {}
    if uses_tensor_cores(llvm_ir) and not any(argument.endswith(".py") for argument in arguments):
        from heddle.toolkit.gemms.report import recovery_reports

        recoveries = recovery_reports(llvm_ir, options, shapes)
    if smtlib is not None:
        write_whole(smtlib, _script(recoveries).encode())
    forms = explain_shaders(llvm_ir, options)
    measured = {} if run_arguments is None else measure([*arguments, "--", *run_arguments])
    kernels = [(each, recoveries.get(each.name), forms.get(each.name)) for each in reports]
    if as_json:
        records = [_record(*kernel) for kernel in kernels]
        for record, report in zip(records if run_arguments is not None else (), reports, strict=False):
            record["lines"] = [line.record() for line in measured.get(report.name, ())]
        print(json.dumps({"kernels": records}, indent=2))
        return
    paragraphs = [_paragraph(*kernel) for kernel in kernels]
    if run_arguments is not None:
        paragraphs = [text + _as_run(measured.get(each.name)) for text, each in zip(paragraphs, reports, strict=True)]
    print("\n\n".join(paragraphs) or "There are no kernels.")


def _as_run(lines: Sequence[Measurement] | None) -> str:
    if lines is None:
        return "\n  it did not run, or touched no memory"
    return "\n  as a card's warps would run it:" + "".join(f"\n    {each.file}:{each.line}: {each}" for each in lines)


def _script(recoveries: dict[str, RecoveryReport]) -> str:
    parts = [
        f";; {name}, in blocks of {gemm.block}\n" + "".join(gemm.theorems)
        for name, recovery in recoveries.items()
        for gemm in recovery.gemms
    ]
    if not parts:
        raise HeddleError("no kernel was recovered, so --smtlib has nothing to write; without it, `explain` says why")
    return ";; Each check-sat answers unsat.\n" + "".join(parts)


def _record(report: KernelReport, recovery: RecoveryReport | None, shader: str | None) -> dict[str, object]:
    refusal, gemms = (recovery.refusal, recovery.gemms) if recovery else (None, [])
    verdict = f"not recovered: {_prefix(refusal.location)}{refusal.reason}; " if refusal else ""
    return {
        "name": demangle(report.name),
        "symbol": report.name,
        "engine": report.engine,
        "shader": shader,
        "recovered": bool(gemms),
        "reason": verdict + report.reason,
        **_place(report.location),
        "slow_accesses": [
            {"kind": access.kind, "cause": access.cause, **_place(access.location)} for access in report.slow_accesses
        ],
        "gemms": [gemm._asdict() | {"theorems": len(gemm.theorems)} for gemm in gemms],
        "refusal": refusal
        and {"obligation": refusal.obligation.value, "reason": refusal.reason, **_place(refusal.location)},
    }


def _place(location: Location | None) -> dict[str, object]:
    return {"file": location.file, "line": location.line} if location else {"file": None, "line": None}


def _paragraph(report: KernelReport, recovery: RecoveryReport | None, shader: str | None) -> str:
    lines = [
        f"{_prefix(report.location)}{demangle(report.name)}",
        f"  {report.engine} engine: {report.reason}",
    ]
    lines += [f"  {_prefix(access.location)}{access.kind}: {access.cause}" for access in report.slow_accesses]
    lines += [f"  on Vulkan and Metal, it {shader}"] if shader else []
    if recovery and (refusal := recovery.refusal):
        lines.append(f"  not recovered as a GEMM: {_prefix(refusal.location)}{refusal.reason}")
    for gemm in recovery.gemms if recovery else ():
        rows, columns = gemm.tile
        lines += [
            f"  recovered as a GEMM of {gemm.factors} with {gemm.sums} sums, in tiles of {rows} x {columns}:",
            f"    {gemm.formula}",
            f"    proved for all sizes; Z3 showed {len(gemm.theorems)} theorems",
            f"    equal means: {gemm.equality}",
            "    guards, without which the exact kernel runs:",
            *(f"      {guard}" for guard in gemm.guards),
        ]
    return "\n".join(lines)


def _prefix(location: Location | None) -> str:
    return f"{location}: " if location else ""
