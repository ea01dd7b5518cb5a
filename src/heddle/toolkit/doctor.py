"""Checks that this machine can build and run CUDA programs. Each finding comes with its remedy."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from heddle.backend.cpu.target import resolve
from heddle.compiler import cache
from heddle.compiler.environment import options_from_environment
from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import clang, host_toolchain
from heddle.processes import processor_count, run_tool
from heddle.toolkit.cards import installed_cards
from heddle.toolkit.driver import build
from heddle.toolkit.invocation import Invocation

_PROBE = Path(__file__).with_name("probe.cu")
_PROBE_SECONDS = 60
_REINSTALL = "reinstall Heddle with its dependencies: pip install --force-reinstall heddle-cuda"


class Finding(NamedTuple):
    status: Literal["ok", "note", "failed"]
    detail: str
    remedy: str = ""


class _Check(NamedTuple):
    subject: str
    examine: Callable[[], Finding]
    remedy: str
    """For when `examine` raises."""


def examine() -> Iterator[tuple[str, Finding]]:
    for check in _CHECKS:
        try:
            finding = check.examine()
        except (HeddleError, OSError, ImportError, subprocess.TimeoutExpired) as error:
            finding = Finding("failed", str(error).partition("\nnote: ")[0], check.remedy)
        yield check.subject, finding


def _compilers() -> Finding:
    # In a process of its own, since a damaged library may crash on loading.
    query = "from llvmlite.binding import llvm_version_info as v; print(*v, sep='.')"
    llvm_version = run_tool([sys.executable, "-P", "-c", query]).strip()
    clang_version = run_tool([*clang(), "-dumpversion"]).strip()
    detail = f"clang {clang_version}, LLVM {llvm_version}"
    if clang_version.partition(".")[0] != llvm_version.partition(".")[0]:
        raise HeddleError(f"{detail}: the major versions must be equal")
    return Finding("ok", detail)


def _host_compiler() -> Finding:
    if compiler := host_toolchain().system_compiler:
        return Finding("ok", run_tool([compiler, "--version"]).partition("\n")[0])
    return Finding("note", "no g++; using the bundled libc++", "install g++ to link with other C++ libraries")


def _settings() -> Finding:
    options = options_from_environment("portable")
    return Finding("ok", f"targets {','.join(options.targets)}; engine {options.engine}")


def _cache() -> Finding:
    cache.root().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache.root()):
        return Finding("ok", str(cache.root()))


def _processor() -> Finding:
    return Finding("ok", f"{resolve('native').level}, {processor_count()} threads")


def _cards() -> Finding:
    if cards := installed_cards():
        return Finding("ok", ", ".join(f"{card.name} (sm_{card.architecture})" for card in cards))
    if os.environ.get("HEDDLE_DEVICE") == "cuda":
        raise HeddleError("HEDDLE_DEVICE is cuda, but no card answers")
    return Finding("note", "none, so kernels run on the CPU", "a card needs only NVIDIA's driver")


def _nvcc() -> Finding:
    found = shutil.which("nvcc")
    if found and Path(found).is_relative_to(cache.root()):
        return Finding("ok", "Heddle's")
    detail = f"{found} is not Heddle's" if found else "none"
    return Finding("note", detail, 'to build existing projects with Heddle: eval "$(heddle env)"')


def _trial() -> Finding:
    with TemporaryDirectory(prefix="heddle-") as folder:
        program = os.path.join(folder, "probe")
        build(Invocation(options_from_environment("portable"), inputs=[str(_PROBE)], output=program))
        result = subprocess.run([program], capture_output=True, text=True, timeout=_PROBE_SECONDS)
    if result.returncode:
        raise HeddleError((result.stdout + result.stderr).strip() or f"exit status {result.returncode}")
    return Finding("ok", f"built, and ran on {result.stdout.strip()}")


_CHECKS = (
    _Check("compilers", _compilers, _REINSTALL),
    _Check("host compiler", _host_compiler, "repair g++, or take it off PATH to use the bundled compiler"),
    _Check("settings", _settings, "correct or unset the variable"),
    _Check("cache", _cache, "set HEDDLE_CACHE to a folder that you can write to"),
    _Check("processor", _processor, "set HEDDLE_TARGETS=cuda to build for a card alone"),
    _Check("NVIDIA card", _cards, "check the driver with nvidia-smi, or unset HEDDLE_DEVICE"),
    _Check("nvcc on PATH", _nvcc, "check PATH"),
    _Check("test kernel", _trial, "put right what failed above; if nothing did, please report this"),
)
