"""The comparison with nvcc, in two steps, since the machine with the card need not have a compiler."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzz.compare import HEDDLE, CommandFailed, Finding, Side, differences, execute, write_program
from fuzz.kernel import Kernel


def nvcc(path: str, architecture: str) -> Side:
    banner = execute("nvcc --version", [path, "--version"], {}, 60)
    if "heddle" in banner.lower() or "NVIDIA" not in banner:
        raise CommandFailed(f"{path} is not NVIDIA's nvcc", banner)
    return Side("nvcc", (path, f"-arch={architecture}"), {})


def heddle(architecture: str, devices: Sequence[str]) -> Side:
    # The portable CPU level unless another is asked for, because the binary runs on another machine.
    variables = {"HEDDLE_TARGETS": ",".join(devices), "HEDDLE_CPU": os.environ.get("HEDDLE_CPU") or "portable"}
    return Side("heddle", (*HEDDLE, "cc", f"-arch={architecture}"), variables)


def prebuild(kernels: Sequence[Kernel], sides: Sequence[Side], folder: Path) -> None:
    source = write_program(kernels, folder)
    for side in sides:
        execute("strip", ["strip", side.build(source)], {}, 60)
    source.with_suffix(".json").write_text(json.dumps([kernel.seed for kernel in kernels]))
    source.unlink()


def prebuilt(folder: Path) -> dict[Path, list[int]]:
    """The seeds of each program in a folder."""
    return {path: json.loads(path.read_text()) for path in sorted(folder.glob("seeds_*.json"))}


def compare_prebuilt(path: Path, seeds: Sequence[int], devices: Sequence[str]) -> Iterator[Finding]:
    """nvcc's binary on the card, against Heddle's on each of `devices`."""
    try:
        expected = Side("nvcc", (), {}).run(path.with_suffix(".nvcc"), seeds)
        results = {
            device: Side(f"Heddle {device}", (), {"HEDDLE_DEVICE": device}).run(path.with_suffix(".heddle"), seeds)
            for device in devices
        }
    except CommandFailed as failure:
        # An error is sticky, so it hides the kernels after it.
        alone = [it for seed in seeds for it in compare_prebuilt(path, [seed], devices)] if len(seeds) > 1 else []
        yield from alone or [Finding(seeds[0], failure.summary, failure.detail)]
        return
    for device, hashes in results.items():
        yield from differences(expected, hashes, f"nvcc and Heddle on {device} differ")
