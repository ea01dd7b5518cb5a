"""What the tests of recovery share."""

import re
from pathlib import Path

from heddle.cli.device_code import device_code
from heddle.compiler.pipeline import compact_llvm
from heddle.names import demangle
from heddle.toolkit.gemms.outcomes import Outcome, candidates, outcome_of
from support.programs import REPOSITORY

PROGRAMS = REPOSITORY / "tests" / "recovery" / "programs"
KERNELS = {name: (PROGRAMS / f"{name}.cuh").read_text() for name in ("staged", "buffered", "persistent")}


def changed(kernel: str, *pairs: str) -> str:
    """One of KERNELS, with each of some texts replaced by the one after it."""
    text = KERNELS[kernel]
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def side_by_side(kernels: dict[str, str]) -> str:
    """Each has a namespace, and counts its own lines."""
    spaces = (f'namespace {name} {{\n#line 1 "{name}"\n{text}}}\n' for name, text in kernels.items())
    return '#include "common.cuh"\n' + "".join(spaces)


def outcomes(kernels: dict[str, str], folder: Path) -> dict[str, Outcome]:
    """A kernel that the optimiser has left without a product has none."""
    (source := folder / "kernels.cu").write_text(side_by_side(kernels))
    llvm_ir, options, shapes = device_code([str(source), f"-I{PROGRAMS}", "-w"])
    found = candidates(compact_llvm(llvm_ir, options))
    return {demangle(each.name).partition("::")[0]: outcome_of(each, options, shapes[each.name]) for each in found}


def launches_of(program) -> dict[str, list[str]]:
    """Checks that each case prints what it does with the exact kernels. Gives what was said of its launches."""
    exact = program.run(env={"HEDDLE_TENSOR": "exact"})
    result = program.run(env={"HEDDLE_TENSOR_DIAG": "1"})
    assert result.stdout.splitlines() == exact.stdout.splitlines()
    cases = re.findall(r"(.*?)end of ([^\n]*)\n", result.stderr, re.DOTALL)
    return {name: re.findall(r": ((?:recovered GEMM|exact kernel).*)", said) for said, name in cases}
