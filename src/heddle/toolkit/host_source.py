"""Compiles one plain C or C++ source, with the host compiler and Heddle's headers."""

from __future__ import annotations

import sys
from concurrent.futures import Executor, Future
from pathlib import Path

from heddle.frontend.cuda.arguments import TOOLCHAIN_MACROS
from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import INCLUDE
from heddle.processes import run_tool
from heddle.toolkit import search_paths
from heddle.toolkit.invocation import Invocation


class HostSource:
    _job: Future[str]

    def __init__(
        self, path: str, language: str, invocation: Invocation, toolchain: HostToolchain, scratch: Path
    ) -> None:
        self._object = scratch / f"{Path(path).name}.o"
        self._rule = scratch / "host.d"
        self._command = [
            *(toolchain.driver() if toolchain.system_compiler else toolchain.clang()),
            *([f"-std={invocation.standard}"] if invocation.standard and language == "c++" else []),
            *(*TOOLCHAIN_MACROS, "-isystem", str(INCLUDE)),
            *search_paths.preprocessing(invocation, language).arguments(),
            *invocation.host_flags,
            *invocation.warning_flags,
            *dependency_arguments(self._rule),
            *("-c", "-x", language, path, "-o", str(self._object)),
        ]

    def start(self, pool: Executor) -> None:
        self._job = pool.submit(run_tool, self._command)

    def finish(self) -> list[Path]:
        sys.stderr.write(self._job.result())
        return [self._object]

    def dependencies(self) -> list[str]:
        return read_dependencies(self._rule)
