"""Compiles the runtime with warnings as errors. Users' builds do not, so that a new warning stops nobody."""

import os
import sys

from heddle.compiler.runtime_library import compile_command, runtime_sources
from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import NATIVE
from heddle.processes import ToolError, run_tool, tool_pool
from heddle.toolkit.libraries.archive import host_sources
from heddle.toolkit.openmp import BRIDGE

command = [*compile_command(host_toolchain()), "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
with tool_pool() as pool:
    jobs = [pool.submit(run_tool, [*command, source]) for source in (*runtime_sources(), BRIDGE)]
    for *others, last in host_sources().values():
        jobs.append(pool.submit(run_tool, [*command, *(f"--include={other}" for other in others), last]))
    export = NATIVE / "export"
    launcher = ["-Wno-unused-function", "-include", export / "types.h", "-include", export / "launcher.h"]
    jobs.append(pool.submit(run_tool, [*command, *launcher, "-x", "c++", os.devnull]))
    try:
        for job in jobs:
            job.result()
    except ToolError as error:
        sys.exit(str(error))
