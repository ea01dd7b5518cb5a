"""Builds CUDA programs with Heddle, or with NVIDIA's nvcc as a peer."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import BenchmarkError

KERNELS = Path(__file__).resolve().parent / "kernels"
PROGRAMS = Path(__file__).resolve().parent / "programs"


def run(command: Sequence[str | Path], **variables: str) -> str:
    """The standard output of a command that must succeed."""
    try:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    except OSError as error:
        raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Compiler:
    name: str
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    def build(self, source: Path, executable: Path) -> Path:
        run(
            [*self.command, "-O3", f"-I{KERNELS}", f"-I{PROGRAMS}", source, "-o", executable],
            **self.variables,
        )
        return executable


def heddle(*flags: str, **defaults: str) -> Compiler:
    """Heddle, with `defaults` for the variables that the environment does not set."""
    variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
    return Compiler("Heddle", [sys.executable, "-m", "heddle", "cc", *flags], variables)


def nvcc(path: str | None, *flags: str) -> Compiler:
    """NVIDIA's compiler. Never looked up on PATH, where Heddle's toolkit folder may come first."""
    if not path:
        raise BenchmarkError("name NVIDIA's nvcc with --nvcc or BENCH_NVCC")
    banner = run([path, "--version"])
    if "heddle" in banner.lower() or "NVIDIA" not in banner:
        raise BenchmarkError(f"{path} is not NVIDIA's nvcc; it says:\n{banner}")
    return Compiler("nvcc", [path, *flags])


def worker_source(names: Sequence[str]) -> str:
    """One program that serves all these kernels. Namespaces keep their constants apart."""
    includes = "".join(f'namespace {name} {{\n#include "{name}.cu"\n}}\n' for name in names)
    table = ", ".join(f'{{"{name}", (const void*){name}::{name}}}' for name in names)
    return f'#include "worker.cuh"\n{includes}int main() {{ worker::serve({{{table}}}); }}\n'


def build_worker(compiler: Compiler, names: Sequence[str], folder: Path) -> Path:
    source = folder / "worker.cu"
    source.write_text(worker_source(names))
    return compiler.build(source, folder / f"worker-{compiler.name}")
