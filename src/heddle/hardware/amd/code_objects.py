"""The bundled clang and lld, as AMD's assembler, HIP compiler and linker."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from heddle.frontend.cuda.tools import zig
from heddle.hardware.amd.processors import processor_named
from heddle.processes import ToolError, run_tool

HIP_GEMM = Path(__file__).with_name("gemm.hip")


def compile_hip(source: Path, processor: str) -> str:
    """Gives assembly. ROCm's headers and libraries are not there, so the source uses clang's builtins."""
    device = [f"--offload-arch={processor_named(processor).name}", "--cuda-device-only", "-nogpulib", "-nogpuinc"]
    with TemporaryDirectory(prefix="heddle-") as folder:
        output = Path(folder, "kernel.s")
        run_tool([zig(), "clang", "-x", "hip", *device, "-O3", "-std=c++17", "-S", source.absolute(), "-o", output])
        return output.read_text(errors="replace")


def code_object(assembly: str, processor: str, file: str = "<program>") -> bytes:
    """What `hipModuleLoadData` takes."""
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={processor_named(processor).name}"]
    with TemporaryDirectory(prefix="heddle-") as folder:
        source, assembled, linked = (Path(folder, f"kernel.{ending}") for ending in ("s", "o", "hsaco"))
        source.write_text(assembly)
        try:
            run_tool([zig(), "clang", *target, "-c", source, "-o", assembled])
        except ToolError as error:
            raise ToolError(str(error).replace(str(source), file)) from None
        run_tool([zig(), "ld.lld", "-shared", assembled, "-o", linked])
        return linked.read_bytes()
