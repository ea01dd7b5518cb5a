"""`heddle pipeline`."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.cli.device_code import device_code
from heddle.compiler.pipeline import STAGES, dump_stage
from heddle.errors import HeddleError


def main(arguments: Sequence[str], only: str | None) -> None:
    if only is not None and only not in STAGES:
        raise HeddleError(f"--stage: unknown stage '{only}'; choose from {', '.join(STAGES)}")
    llvm_ir, options, shapes = device_code(arguments)
    for stage in [only] if only else STAGES:
        if not only:
            print(f"==== {stage} ====")
        print(dump_stage(llvm_ir, options, stage, lambda: shapes).rstrip())
