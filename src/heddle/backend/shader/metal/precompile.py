"""Where Apple's compiler is installed, adds a `.metallib` to each kernel, so that its first launch is quicker.

It follows the source, after a zero byte. The source stays, for launches that spill and for systems that refuse the
library. So a tool that is missing or fails is no error: the runtime compiles the kernel, and tells of any trouble.
"""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.metal.printer import KNOWN
from heddle.errors import HeddleError
from heddle.fatbin.shaders import Piece, ShaderImage, ShaderKernel
from heddle.processes import run_tool, tool_pool

_METAL = ("xcrun", "-sdk", "macosx", "metal")
_OLDEST_SYSTEM = "-mmacosx-version-min=15.0"


def precompiled(image: ShaderImage) -> ShaderImage:
    if image.target != "metal" or not _has_compiler():
        return image
    with tool_pool() as pool:
        return replace(image, kernels=tuple(pool.map(_with_library, image.kernels)))


def _has_compiler() -> bool:
    """Every Mac has xcrun, but the Metal compiler is a download of its own."""
    try:
        return bool(shutil.which("xcrun") and run_tool([*_METAL, "--version"]))
    except HeddleError:
        return False


def _with_library(kernel: ShaderKernel) -> ShaderKernel:
    code = kernel.code(KNOWN.needs | Feature.SIMD_MATRICES)
    # The runtime's trial of matmul2d speaks only for the system's own headers.
    if not code or b"#include <metal_tensor>" in code:
        return kernel
    with tempfile.TemporaryDirectory() as folder:
        source, air, library = (Path(folder, f"kernel.{kind}") for kind in ("metal", "air", "metallib"))
        source.write_bytes(code)
        try:
            run_tool([*_METAL, _OLDEST_SYSTEM, "-std=metal3.2", "-fno-fast-math", "-c", source, "-o", air])
            run_tool([*_METAL, _OLDEST_SYSTEM, air, "-o", library])
            piece = Piece(Feature.SIMD_MATRICES, Feature.SPILLED, b"\0" + library.read_bytes())
            return replace(kernel, pieces=(*kernel.pieces, piece))
        except (HeddleError, OSError):
            return kernel
