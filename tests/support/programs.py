"""Building CUDA programs with `heddle cc`, and running them."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
HEDDLE = (sys.executable, "-m", "heddle")

# Long enough to wait for another worker that is building the runtime.
BUILD_SECONDS = 900

Result = subprocess.CompletedProcess[str]
Environment = Mapping[str, str | Path]


@dataclass(frozen=True)
class Target:
    """Where a program runs, and with which CPU engine it is built."""

    device: str
    engine: str = "auto"
    variables: tuple[tuple[str, str], ...] = ()
    """For the run."""

    def with_variables(self, **variables: str) -> Target:
        return replace(self, variables=(*self.variables, *variables.items()))


VECTOR = Target("cpu", "vector")
FIBER = Target("cpu", "fiber")
CPU = Target("cpu")
GPU = Target("cuda")

# The Makefile installs lavapipe and the validation layer there. The layer's findings go to stdout.
VULKAN_TOOLS = Path(os.environ.get("VULKAN_TOOLS") or REPOSITORY / "build" / "vulkan")
VULKAN_GPU = Target("vulkan")
VULKAN = VULKAN_GPU.with_variables(
    VK_DRIVER_FILES=str(VULKAN_TOOLS / "share/vulkan/icd.d/lvp_icd.x86_64.json"),
    VK_LAYER_PATH=str(VULKAN_TOOLS / "share/vulkan/explicit_layer.d"),
    VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
    LD_LIBRARY_PATH=str(VULKAN_TOOLS / "lib"),
)


def execute(
    command: Sequence[str | Path],
    *,
    env: Environment | None = None,
    stdin: str = "",
    cwd: Path | None = None,
    check: bool = True,
    timeout: float = BUILD_SECONDS,
) -> Result:
    """Runs a command with `env` added to the environment. With `check`, a failure fails the test."""
    __tracebackhide__ = True
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        cwd=cwd,
        timeout=timeout,
    )
    if check and result.returncode:
        pytest.fail(f"{shlex.join(words)} exited with {result.returncode}\n{result.stdout}{result.stderr}")
    return result


def cases_of(source: Path) -> list[str]:
    return re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)


def parametrise_cases(metafunc: pytest.Metafunc, folder: Path) -> None:
    """A test that takes `case` runs for each case of its module's SOURCE that no test there names."""
    if "case" in metafunc.fixturenames:
        tests = metafunc.definition.path.read_text()
        cases = cases_of(folder / metafunc.module.SOURCE)
        metafunc.parametrize("case", [case for case in cases if f'"{case}"' not in tests])


@dataclass(frozen=True)
class Program:
    path: Path
    target: Target
    runnable: bool = True

    def on(self, target: Target) -> Program:
        """The same executable, to be run on another of the devices that it was built for."""
        return replace(self, target=target)

    def run(
        self,
        *arguments: str | Path,
        env: Environment | None = None,
        stdin: str = "",
        check: bool = True,
        timeout: float = 120,
    ) -> Result:
        __tracebackhide__ = True
        if not self.runnable:
            pytest.skip("built, to be run with --prebuilt")
        variables = {"HEDDLE_DEVICE": self.target.device, **dict(self.target.variables), **(env or {})}
        return execute([self.path, *arguments], env=variables, stdin=stdin, check=check, timeout=timeout)


@dataclass(frozen=True)
class Cuda:
    """The `cuda` fixture. A source is CUDA text or a Path; a list of them is linked into one program."""

    folder: Path
    prebuild: Path | None = None
    prebuilt: Path | None = None

    def build(
        self,
        source: str | Path | Sequence[str | Path],
        target: Target = CPU,
        *,
        flags: Sequence[str | Path] = (),
        env: Environment | None = None,
    ) -> Program:
        __tracebackhide__ = True
        sources = [source] if isinstance(source, str | Path) else list(source)
        variables = {"HEDDLE_ENGINE": target.engine, "HEDDLE_TARGETS": target.device, **(env or {})}
        key = self._key(sources, [*flags, *(f"{name}={value}" for name, value in sorted(variables.items()))])
        if self.prebuilt:
            if not (self.prebuilt / key).exists():
                pytest.fail(f"this program is not in {self.prebuilt}; run with --prebuild first")
            return Program(self.prebuilt / key, target)
        output = (self.prebuild or self.folder) / key
        paths = [self._as_file(item, index) for index, item in enumerate(sources)]
        small = ["-Xlinker", "-s,--gc-sections"] if self.prebuild else []
        execute([*HEDDLE, "cc", *paths, *flags, *small, "-o", output], env=variables)
        return Program(output, target, runnable=not self.prebuild)

    def run(
        self,
        source: str | Path | Sequence[str | Path],
        target: Target = CPU,
        *,
        flags: Sequence[str | Path] = (),
        arguments: Sequence[str | Path] = (),
        env: Environment | None = None,
        stdin: str = "",
        check: bool = True,
    ) -> Result:
        """Builds and runs. `env` applies to both; `check` is about the run alone."""
        __tracebackhide__ = True
        program = self.build(source, target, flags=flags, env=env)
        return program.run(*arguments, env=env, stdin=stdin, check=check)

    def _as_file(self, source: str | Path, index: int) -> Path:
        if isinstance(source, Path):
            return source
        path = self.folder / f"program{index or ''}.cu"
        path.write_text(source)
        return path

    def _key(self, sources: Sequence[str | Path], settings: Sequence[str | Path]) -> str:
        """The same on another machine, where the checkout and the scratch folder are elsewhere."""
        texts = [item.read_bytes() if isinstance(item, Path) else item.encode() for item in sources]
        places = re.compile(f"{re.escape(str(self.folder))}|{re.escape(str(REPOSITORY))}")
        return hashlib.sha256(repr((texts, [places.sub("", str(s)) for s in settings])).encode()).hexdigest()[:24]
