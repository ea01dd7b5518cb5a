"""Compiles the runtime with warnings as errors. Users' builds do not, so that a new warning stops nobody."""

import sys

from heddle.compiler.runtime_library import compile_command, runtime_sources
from heddle.frontend.cuda.tools import host_toolchain
from heddle.processes import ToolError, run_tool, tool_pool
from heddle.toolkit.openmp import BRIDGE

command = [*compile_command(host_toolchain()), "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
with tool_pool() as pool:
    jobs = [pool.submit(run_tool, [*command, source]) for source in (*runtime_sources(), BRIDGE)]
    try:
        for job in jobs:
            job.result()
    except ToolError as error:
        sys.exit(str(error))
