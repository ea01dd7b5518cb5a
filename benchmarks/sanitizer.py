"""Runs the tests' faulty programs under the checker, and on a card under each of compute-sanitizer's tools."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import compilers
from benchmarks.race import print_row
from tests.support.faulty_programs import CASES, FLAGS, SOURCE, Case

TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
SECONDS = 30  # Some hang a card's kernel, as they are meant to.
_COMPLAINT = re.compile(r"(ERROR|RACECHECK) SUMMARY: [1-9]")


def build(binaries: Path) -> None:
    compilers.run(["strip", compilers.heddle(*FLAGS, "--check", "-DFAULTY=1").build(SOURCE, binaries / "checked")])


def compare(nvcc: str | None, sanitizer: str, names: Sequence[str], binaries: Path, scratch: Path) -> None:
    """With default options. A tool counts if it complains of the faulty program, and not of its twin."""
    cases = [case for case in CASES if not names or case.name in names]

    def build_twin(faulty: int) -> Path:
        peer = compilers.nvcc(nvcc, "-std=c++17", "-arch=native", "-lineinfo", f"-DFAULTY={faulty}")
        return peer.build(SOURCE, scratch / f"cases{faulty}")

    def complains(tool: str, program: Path, case: Case) -> bool | None:
        said = _output_of([sanitizer, "--tool", tool, program, case.name])
        return None if said is None else bool(_COMPLAINT.search(said))

    def verdicts(case: Case) -> tuple[str, str]:
        ours = f"[{case.kind}]" in (_output_of([binaries / "checked", case.name]) or "")
        for tool in TOOLS:
            found = complains(tool, faulty, case)
            if found is None or (found and complains(tool, mended, case) is False):
                return "yes" if ours else "no", tool if found else "hangs"
        return "yes" if ours else "no", "no"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        mended, faulty = pool.map(build_twin, (0, 1))
        # Those that may hang go last, so as not to hold the card from the rest.
        batches = [[case for case in cases if (case.file == "meetings.cuh") == last] for last in (False, True)]
        results = {
            case: found for batch in batches for case, found in zip(batch, pool.map(verdicts, batch), strict=True)
        }
    print(compilers.run([sanitizer, "--version"]).splitlines()[-1], end="\n\n")
    print_row("Program", "Kind", "Heddle", "compute-sanitizer")
    print_row(*["---"] * 4)
    for case in cases:
        print_row(case.name, case.kind, *results[case])


def _output_of(command: Sequence[str | Path]) -> str | None:
    """None if it does not end."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **streams, text=True, errors="replace", start_new_session=True) as process:
        try:
            return process.communicate(timeout=SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None
