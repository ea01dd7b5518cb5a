"""`heddle pipeline`."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.cli.build_flags import read_invocation
from heddle.compiler.pipeline import STAGES, dump_stage
from heddle.errors import HeddleError
from heddle.toolkit.driver import device_ir


def main(arguments: Sequence[str], only: str | None) -> None:
    if only is not None and only not in STAGES:
        raise HeddleError(f"--stage: unknown stage '{only}'; choose from {', '.join(STAGES)}")
    invocation = read_invocation(arguments, default_cpu="native")
    llvm_ir, shapes = device_ir(invocation)
    for stage in [only] if only else STAGES:
        if not only:
            print(f"==== {stage} ====")
        print(dump_stage(llvm_ir, invocation.device, stage, lambda: shapes).rstrip())
