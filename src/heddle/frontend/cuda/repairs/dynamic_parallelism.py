"""Names the feature behind the errors that clang gives for a launch or a runtime call in device code."""

from __future__ import annotations

import re
from collections.abc import Sequence

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.sources import is_library
from heddle.processes import ToolError

_LAUNCH = re.compile(
    r"kernel launch from __device__|identifier 'cuda(GetParameterBuffer|LaunchDevice|Stream(TailLaunch|FireAndForget))"
    r"|'__cudaPushCallConfiguration'|undeclared identifier cuda(GetParameterBuffer|LaunchDevice)"
)
_RUNTIME_CALL = re.compile(r"(?:call to|reference to __host__ function) '(cuda[A-Z]\w+)")
_FROM_DEVICE = re.compile(r"__host__ function (from|'.*' in) __(global|device)__ function")


def refuse_dynamic_parallelism(findings: Sequence[Finding]) -> None:
    """Both passes object to a launch, but only one to a call. Launches come first, so that the two agree."""
    for finding in findings:
        if _LAUNCH.search(finding.remark.message):
            raise _refusal(finding, "launches a kernel")
    for finding in findings:
        if (call := _RUNTIME_CALL.search(finding.remark.message)) and _is_runtime_call_from_device(finding):
            raise _refusal(finding, f"calls {call[1]}")


def _refusal(finding: Finding, what: str) -> ToolError:
    file, line, column = finding.remark.places[0]
    return ToolError(
        f"{file}:{line}:{column}: error: device code {what}, but Heddle does not support dynamic parallelism"
    )


def _is_runtime_call_from_device(finding: Finding) -> bool:
    from_device = any(_FROM_DEVICE.search(remark.message) for remark in finding.remarks)
    return from_device and any(is_library(note.places[0].file) for note in finding.notes)
