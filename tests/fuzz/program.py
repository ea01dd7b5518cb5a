"""Kernels as one CUDA file that stands alone, and prints `SEED BLOCK HASH` for each launch."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from fuzz.kernel import Kernel

HERE = Path(__file__).parent


def program(kernels: Sequence[Kernel]) -> str:
    calls = ""
    for kernel in kernels:
        launches = ", ".join(f"{{dim3{grid}, dim3{block}}}" for grid, block in kernel.launches)
        calls += f"  run(argv, {kernel.seed}, {kernel.name}, {kernel.output_bytes}, {{{launches}}});\n"
    headers = [(HERE / name).read_text() for name in ("support.cuh", "driver.cuh")]
    main = f"int main(int, char** argv) {{\n{calls}}}\n"
    return "\n".join([*headers, *(kernel.source() for kernel in kernels), main])
