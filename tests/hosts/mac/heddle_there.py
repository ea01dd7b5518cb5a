"""The `heddle` command, told that it is on a Mac."""

import os
import runpy

os.uname = lambda: os.uname_result(("Darwin", "mac", "25.0.0", "", "arm64"))

from heddle.compiler import runtime_library  # noqa: E402

# Nothing that is built here can run, so the optimiser, which is half of the runtime's cost, would show nothing.
runtime_library._FLAGS += ("-O0",)
runpy.run_module("heddle", run_name="__main__")
