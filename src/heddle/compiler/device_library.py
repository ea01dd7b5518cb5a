"""Builds the device library (math and its kin) into LLVM IR, on first use."""

from __future__ import annotations

from functools import cache as memoise
from pathlib import Path
from typing import Literal

from heddle.compiler import cache, progress
from heddle.compiler.native_sources import source_digest
from heddle.frontend.cuda.arguments import cuda_language
from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import DEVICE, NATIVE
from heddle.processes import run_tool

Flavour = Literal["ptx", "portable", "shader"]

_OLDEST_ARCHITECTURE = 50
_FLAGS = ("-std=c++17", "-O2", "-ffp-contract=off", "-fno-slp-vectorize", "-fno-vectorize")


@memoise
def device_library(flavour: Flavour) -> Path:
    """LLVM IR as text.

    The `ptx` flavour may use NVIDIA's instructions, `portable` serves the CPU, and `shader` adds software floats to it.
    """
    source = DEVICE / ("shader_library.cu" if flavour == "shader" else "library.cu")
    flags = (*_FLAGS, f"-DHEDDLE_TARGET_PTX={int(flavour == 'ptx')}")

    def fill(folder: Path) -> None:
        progress.announce(f"building the {flavour} device library")
        output = folder / "library.ll"
        language = (*cuda_language(_OLDEST_ARCHITECTURE), "--cuda-device-only")
        run_tool([*host_toolchain().clang(), *language, *flags, "-S", "-emit-llvm", source, "-o", output])
        output.write_text(output.read_text().replace(str(NATIVE), "heddle"))

    return cache.entry("device-library", cache.digest(*flags, source_digest(source)), fill) / "library.ll"
