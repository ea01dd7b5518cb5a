"""`heddle jit VERSION ...`, which a running program calls for what must be compiled then. The answer is its output.

`module NAME DEVICE` is one of the libraries' modules. `source` reads a request of NVRTC's. `libraries` gives the
paths of the runtime and of NVRTC as shared libraries, on two lines.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from heddle.compiler.options import DEVICE_KINDS, DeviceOptions
from heddle.errors import HeddleError

_VERSION = "1"
"""As in native/libraries/common/installed.cpp."""


def main(arguments: Sequence[str]) -> None:
    match arguments:
        case [version, *_] if version != _VERSION and version.isdigit():
            raise HeddleError("this program was built by a release of Heddle that this one cannot serve; rebuild it")
        case [_, "module", name, device] if device in (*DEVICE_KINDS, "check"):
            answer = _module(name, device)
        case [_, "source"]:
            from heddle.toolkit.libraries import run_time_source

            answer = run_time_source.answer(sys.stdin.buffer.read())
        case [_, "libraries"]:
            from heddle.compiler.installation import embedded_runtime
            from heddle.frontend.cuda.tools import host_toolchain
            from heddle.toolkit.libraries.archive import shared_compiler

            answer = os.fsencode(f"{embedded_runtime()}\n{shared_compiler(host_toolchain())}\n")
        case _:
            raise HeddleError("'heddle jit' is for Heddle's libraries to call")
    sys.stdout.buffer.write(answer)


def _module(name: str, device: str) -> bytes:
    from heddle.toolkit.libraries.modules import built_modules, library_options

    asked = DeviceOptions((device,), cpu=os.environ.get("HEDDLE_CPU") or "native", check=device == "check")
    return built_modules([name], library_options(asked))[name].read_bytes()
