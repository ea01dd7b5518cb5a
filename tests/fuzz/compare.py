"""Builds and runs the same kernels in two ways, and names each kernel on which they disagree."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.kernel import Kernel
from fuzz.program import program
from fuzz.warp import POLL

HEDDLE = (sys.executable, "-m", "heddle")
WAITING_LOOP = "the vector engine cannot run a loop that may wait"
BUILD_SECONDS = 600
RUN_SECONDS = 300  # A shader device compiles each kernel for each shape of block.

Hashes = dict[tuple[int, str], str]
"""By seed and block shape."""


class CommandFailed(Exception):
    def __init__(self, summary: str, detail: str) -> None:
        super().__init__(f"{summary}\n{detail}")
        self.summary, self.detail = summary, detail


@dataclass(frozen=True)
class Finding:
    seed: int
    summary: str
    detail: str
    blocks: tuple[str, ...] = ()
    """The shapes whose results differ."""

    def __str__(self) -> str:
        return f"seed {self.seed}: {self.summary}: {self.detail}"


def execute(step: str, command: Sequence[str | Path], variables: Mapping[str, str], seconds: int) -> str:
    # In a group of its own, so that a compiler that hangs is stopped together with its children.
    with subprocess.Popen(
        command,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise CommandFailed(f"{step} timed out", f"after {seconds} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        last_lines = errors.strip().splitlines()[-6:]
        raise CommandFailed(f"{step} failed", "\n    ".join([f"status {process.returncode}", *last_lines]))
    return output


@dataclass(frozen=True)
class Side:
    """One way to build and run a program."""

    name: str
    compiler: tuple[str, ...]
    variables: Mapping[str, str]

    def build(self, source: Path) -> Path:
        executable = source.with_suffix(f".{self.name}")
        command = [*self.compiler, "-w", "-O2", "-std=c++17", source, "-o", executable]
        execute(f"{self.name} build", command, self.variables, BUILD_SECONDS)
        return executable

    def run(self, executable: Path, seeds: Sequence[int]) -> Hashes:
        step = f"{self.name} run"
        output = execute(step, [executable.absolute(), *map(str, seeds)], self.variables, RUN_SECONDS)
        hashes = {(int(seed), block): digest for seed, block, digest in map(str.split, output.splitlines())}
        if {seed for seed, _ in hashes} != set(seeds):
            raise CommandFailed(f"{step} failed", "it left out some kernels")
        return hashes


def engine(name: str) -> Side:
    return Side(name, (*HEDDLE, "cc"), {"HEDDLE_ENGINE": name, "HEDDLE_TARGETS": "cpu", "HEDDLE_DEVICE": "cpu"})


def device(name: str) -> Side:
    return Side(name, (*HEDDLE, "cc"), {"HEDDLE_TARGETS": name, "HEDDLE_DEVICE": name})


ENGINES = (engine("fiber"), engine("vector"))


def against_fibers(name: str | None) -> Sequence[Side]:
    """A device, or else the vector engine."""
    return (ENGINES[0], device(name)) if name else ENGINES


def differences(first: Hashes, second: Hashes, summary: str) -> Iterator[Finding]:
    differing = sorted({launch for launch, _ in first.items() ^ second.items()})
    for seed in sorted({seed for seed, _ in differing}):
        blocks = tuple(block for other, block in differing if other == seed)
        yield Finding(seed, summary, f"with blocks of {', '.join(blocks)}", blocks)


def write_program(kernels: Sequence[Kernel], folder: Path) -> Path:
    source = folder / f"seeds_{kernels[0].seed}_{kernels[-1].seed}.cu"
    source.write_text(program(kernels))
    return source


def compare(kernels: Sequence[Kernel], sides: Sequence[Side] = ENGINES) -> list[Finding]:
    seeds = [kernel.seed for kernel in kernels]
    try:
        with TemporaryDirectory(prefix="heddle-fuzz-") as folder:
            source = write_program(kernels, Path(folder))
            first, second = (side.run(side.build(source), seeds) for side in sides)
    except CommandFailed as failure:
        # The vector engine may decline a wait, when lanes that are on their way out would write.
        is_excused = WAITING_LOOP in failure.detail and any(POLL in kernel.source() for kernel in kernels)
        if len(kernels) == 1:
            return [] if is_excused else [Finding(seeds[0], failure.summary, failure.detail)]
        half = len(kernels) // 2
        alone = compare(kernels[:half], sides) + compare(kernels[half:], sides)
        if alone or is_excused:
            return alone
        return [Finding(seeds[0], f"{failure.summary}, only together with {seeds[1:]}", failure.detail)]
    return list(differences(first, second, f"{sides[0].name} and {sides[1].name} differ"))


def vectorised(kernels: Sequence[Kernel]) -> int:
    """How many of these kernels Heddle gives to the vector engine when it has the choice."""
    with TemporaryDirectory(prefix="heddle-fuzz-") as folder:
        command = [*HEDDLE, "explain", write_program(kernels, Path(folder)), "--json"]
        report = json.loads(execute("explain", command, {"HEDDLE_ENGINE": "auto"}, BUILD_SECONDS))
    return sum(kernel["engine"] == "vector" for kernel in report["kernels"])
