"""A contender, as a process of its own that answers each line on its input with one line.

    describe                                   the device's name
    load KERNEL SHAPE COUNT ARGUMENT...        makes the buffers; SHAPE is the launches, the grid and the block
    time wall|events                           runs the launches, and answers in milliseconds
    save POSITION FILE                         writes an argument's buffer

An argument is `input BYTES FILE`, `output BYTES` or `scalar BYTES BITS`. Files are in the working folder.
`programs/worker.cuh` is the other end for CUDA, and `opencl_worker.py` for OpenCL.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.problem import Output, Problem


@dataclass(frozen=True)
class Contender:
    name: str
    command: Sequence[str | Path]
    variables: dict[str, str]


def opencl_contender(name: str, library: Path, folder: Path) -> Contender:
    """A worker whose OpenCL loader sees this one runtime and no other."""
    if not library.is_file():
        raise BenchmarkError(f"{name}'s OpenCL library {library} does not exist")
    library = library.absolute()
    vendors = folder / f"vendors-{name}"
    vendors.mkdir()
    (vendors / "peer.icd").write_text(f"{library}\n")
    search_path = filter(None, [str(library.parent), os.environ.get("LD_LIBRARY_PATH")])
    variables = {"OCL_ICD_VENDORS": str(vendors), "LD_LIBRARY_PATH": os.pathsep.join(search_path)}
    return Contender(name, [sys.executable, Path(__file__).resolve().with_name("opencl_worker.py")], variables)


def stage(kernel: str, problem: Problem, folder: Path) -> str:
    """Writes the inputs into `folder`, and returns the request that loads them."""
    grid, block = ((*sides, 1)[:3] for sides in (problem.grid, problem.block))
    words: list[object] = ["load", kernel, problem.launches, *grid, *block, len(problem.arguments)]
    for position, given in enumerate(problem.arguments):
        argument = given.initial if isinstance(given, Output) and given.initial is not None else given
        if isinstance(argument, Output):
            words += ["output", argument.nbytes]
        elif argument.ndim == 0:
            words += ["scalar", argument.nbytes, int.from_bytes(argument.tobytes(), "little")]
        else:
            (folder / f"input{position}").write_bytes(argument.data)
            words += ["input", argument.nbytes, f"input{position}"]
    return " ".join(map(str, words))


class Worker:
    """Stopped except during its turn, so that its idle threads cannot spin against another's."""

    def __init__(self, contender: Contender, folder: Path) -> None:
        self.name = contender.name
        self._process = subprocess.Popen(
            contender.command,
            cwd=folder,
            env=os.environ | contender.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._process.send_signal(signal.SIGCONT)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGSTOP)

    def ask(self, request: str) -> str:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # Reported below, with the exit status.
            print(request, file=self._process.stdin, flush=True)
        answer: str = self._process.stdout.readline()
        if not answer:
            raise BenchmarkError(f"{self.name} ended with status {self._process.wait()} on `{request}`")
        return answer.strip()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
