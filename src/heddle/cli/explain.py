"""`heddle explain`."""

from __future__ import annotations

import json
from collections.abc import Sequence

from heddle.backend.cpu.report import KernelReport
from heddle.cli.device_code import device_code
from heddle.compiler.pipeline import explain
from heddle.errors import Location
from heddle.names import demangle


def main(arguments: Sequence[str], as_json: bool) -> None:
    llvm_ir, options, shapes = device_code(arguments)
    reports = explain(llvm_ir, options, lambda: shapes)
    if as_json:
        print(json.dumps({"kernels": [_record(report) for report in reports]}, indent=2))
    else:
        print("\n\n".join(map(_paragraph, reports)) or "There are no kernels.")


def _record(report: KernelReport) -> dict[str, object]:
    return {
        "name": demangle(report.name),
        "symbol": report.name,
        "engine": report.engine,
        "recovered": False,
        "reason": report.reason,
        **_place(report.location),
        "slow_accesses": [
            {"kind": access.kind, "cause": access.cause, **_place(access.location)} for access in report.slow_accesses
        ],
    }


def _place(location: Location | None) -> dict[str, object]:
    return {"file": location.file, "line": location.line} if location else {"file": None, "line": None}


def _paragraph(report: KernelReport) -> str:
    lines = [
        f"{_prefix(report.location)}{demangle(report.name)}",
        f"  {report.engine} engine: {report.reason}",
    ]
    lines += [f"  {_prefix(access.location)}{access.kind}: {access.cause}" for access in report.slow_accesses]
    return "\n".join(lines)


def _prefix(location: Location | None) -> str:
    return f"{location}: " if location else ""
