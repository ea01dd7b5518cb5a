"""Checks that this machine can build and run CUDA programs. Each finding comes with its remedy."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from heddle import __version__
from heddle.backend.cpu.target import resolve
from heddle.compiler import cache
from heddle.compiler.environment import options_from_environment
from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import clang, host_toolchain
from heddle.platforms import require_native_build, this_machine
from heddle.processes import processor_count, run_tool
from heddle.toolkit import cccl
from heddle.toolkit.cards import installed_cards
from heddle.toolkit.driver import build
from heddle.toolkit.invocation import Invocation
from heddle.toolkit.programs import cached_program

_PROBE = Path(__file__).with_name("probe.cu")
_PROBE_SECONDS = 60
_SELF_TEST = Path(__file__).with_name("self_test") / "self_test.cu"
_WHY_NONE = re.compile(r"HEDDLE_DEVICE is '\w+', but (.*?)(; unset it.*|, or unset the variable.*)?$", re.MULTILINE)
_FAILURES = (HeddleError, OSError, ImportError)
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


class _Probe:
    """A small program, built afresh when it is first needed."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, "probe")

    @cached_property
    def build_error(self) -> Exception | None:
        try:
            require_native_build("the test kernel runs")
            build(Invocation(options_from_environment("portable"), inputs=[str(_PROBE)], output=self._path))
        except _FAILURES as error:
            return error
        return None

    def run(self, *arguments: str, **variables: str) -> str:
        if self.build_error:
            raise self.build_error
        command, environment = [self._path, *arguments], {**os.environ, **variables}
        try:
            result = subprocess.run(command, capture_output=True, env=environment, timeout=_PROBE_SECONDS)
        except subprocess.TimeoutExpired:
            raise HeddleError(f"the device gave no answer in {_PROBE_SECONDS} s") from None
        if result.returncode:
            complaint = (result.stdout + result.stderr).decode(errors="replace").strip()
            raise HeddleError(complaint or f"exit status {result.returncode}")
        return result.stdout.decode(errors="replace").strip()


def examine() -> Iterator[tuple[str, Finding]]:
    with TemporaryDirectory(prefix="heddle-") as folder:
        for check in _checks(_Probe(folder)):
            try:
                finding = check.examine()
            except _FAILURES as error:
                finding = Finding("failed", str(error).partition("\nnote: ")[0], check.remedy)
            yield check.subject, finding


def build_self_test(output: str | None) -> Path:
    """A program that tests its device and prints a report. It lies in the cache, unless `output` names a file."""
    macros = [f'-DHEDDLE_VERSION="{__version__}"']
    invocation = Invocation(options_from_environment("portable"), [str(_SELF_TEST)], output, macros=macros)
    if output is None:
        require_native_build("the self-test runs")
        return cached_program(invocation)
    build(invocation)
    return Path(output)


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
    install = "run xcode-select --install" if this_machine().is_macos else "install g++"
    return Finding("note", "no g++; using the bundled libc++", f"{install} to link with other C++ libraries")


def _settings() -> Finding:
    options = options_from_environment("portable")
    return Finding("ok", f"targets {','.join(options.targets)}; engine {options.engine}")


def _cache() -> Finding:
    cache.check_trust()
    with TemporaryDirectory(dir=cache.root()):
        return Finding("ok", str(cache.root()))


def _processor() -> Finding:
    return Finding("ok", f"{resolve('native').level}, {processor_count()} threads")


def _cards() -> Finding:
    if cards := installed_cards():
        return Finding("ok", ", ".join(f"{card.name} (sm_{card.architecture})" for card in cards))
    if os.environ.get("HEDDLE_DEVICE") == "cuda":
        raise HeddleError("HEDDLE_DEVICE is cuda, but no card answers")
    return Finding("note", "none, so kernels run on the CPU by default", "a card needs only NVIDIA's driver")


def _nvcc() -> Finding:
    found = shutil.which("nvcc")
    if found and Path(found).is_relative_to(cache.root()):
        return Finding("ok", "Heddle's")
    detail = f"{found} is not Heddle's" if found else "none"
    return Finding("note", detail, 'to build existing projects with Heddle: eval "$(heddle env)"')


def _cccl() -> Finding:
    if folders := cccl.chosen_folders():
        return Finding("ok", os.path.commonpath(folders))
    return Finding("note", "none, so there is no Thrust, and only part of CUB and libcu++", cccl.REMEDY)


def _shader_device(probe: _Probe, kind: str) -> Finding:
    """Asks the runtime, which alone knows what it needs of a driver."""
    if probe.build_error:
        return Finding("note", "not asked, since the test kernel does not build")
    is_chosen = os.environ.get("HEDDLE_DEVICE") == kind
    try:
        name = probe.run("name", HEDDLE_DEVICE=kind)
    except HeddleError as error:
        reason = found[1] if (found := _WHY_NONE.search(str(error))) else str(error)
        if is_chosen:
            raise HeddleError(f"HEDDLE_DEVICE is {kind}, but {reason}") from None
        return Finding("note", f"none: {reason}")
    return Finding("ok", name, "" if is_chosen else f"to use it, set HEDDLE_DEVICE={kind}")


def _trial(probe: _Probe) -> Finding:
    return Finding("ok", f"built, and ran on {probe.run()}")


def _checks(probe: _Probe) -> tuple[_Check, ...]:
    return (
        _Check("compilers", _compilers, _REINSTALL),
        _Check("host compiler", _host_compiler, "repair g++, or take it off PATH to use the bundled compiler"),
        _Check("settings", _settings, "correct or unset the variable"),
        _Check("cache", _cache, "set HEDDLE_CACHE to a folder that you can write to"),
        _Check("processor", _processor, "set HEDDLE_TARGETS=cuda to build for a card alone"),
        _Check("NVIDIA card", _cards, "check the driver with nvidia-smi, or unset HEDDLE_DEVICE"),
        _Check(
            "Vulkan device",
            partial(_shader_device, probe, "vulkan"),
            "check the driver with vulkaninfo, or unset HEDDLE_DEVICE",
        ),
        _Check("Metal device", partial(_shader_device, probe, "metal"), "unset HEDDLE_DEVICE"),
        _Check("CCCL", _cccl, f"correct or unset {cccl.VARIABLE}"),
        _Check("nvcc on PATH", _nvcc, "check PATH"),
        _Check(
            "test kernel", partial(_trial, probe), "put right what failed above; if nothing did, please report this"
        ),
    )
