"""Compiles one plain C or C++ source, with the host compiler and Heddle's headers."""

from __future__ import annotations

import sys
from concurrent.futures import Executor, Future
from pathlib import Path

from heddle.frontend.cuda.arguments import TOOLCHAIN_MACROS
from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import INCLUDE
from heddle.processes import result_of, run_tool
from heddle.toolkit import host_flags, search_paths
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
            *host_flags.for_host_compiler(invocation.host_flags),
            *invocation.warning_flags,
            *dependency_arguments(self._rule, invocation.rules.system_headers),
            *("-x", language, path),
        ]

    def commands(self) -> list[list[str]]:
        return [[*self._command, "-c", "-o", str(self._object)]]

    def preprocess(self, pool: Executor) -> bytes:
        output = self._object.with_suffix(".i")
        sys.stderr.write(run_tool([*self._command, "-E", "-o", output]))
        return output.read_bytes()

    def start(self, pool: Executor) -> None:
        self._job = pool.submit(run_tool, *self.commands())

    def finish(self) -> list[Path]:
        sys.stderr.write(result_of(self._job))
        return [self._object]

    def dependencies(self) -> list[str]:
        return read_dependencies(self._rule)
