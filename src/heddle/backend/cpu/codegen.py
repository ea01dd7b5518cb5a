"""Machine code for lowered CPU functions."""

from __future__ import annotations

from heddle.backend.cpu.target import CpuTarget
from heddle.ir.nodes import Module
from heddle.llvm.debug_info import DebugInfo
from heddle.llvm.machine import LlvmModule, Machine, host_cpu_name
from heddle.llvm.syntax import quote
from heddle.llvm.writer import write_module


def to_llvm(module: Module, target: CpuTarget, line_info: bool | DebugInfo) -> str:
    width = str(8 * target.vector_bytes)
    attributes = {
        "target-cpu": target.cpu,
        "target-features": target.features,
        "tune-cpu": host_cpu_name() if target.tuned_for_host else target.tuning,
        "prefer-vector-width": width,
        "min-legal-vector-width": width,
        "probe-stack": "inline-asm",
    }
    if target.system == "macos":
        attributes["frame-pointer"] = "non-leaf"  # Apple's ABI asks for it.
    return write_module(module, attributes, line_info)


def with_assembly(text: str, assembly: str) -> str:
    """Only this machine's can be read."""
    return f"module asm {quote(assembly.encode())}\n{text}" if assembly else text


def load(text: str, target: CpuTarget, debug: bool) -> LlvmModule:
    """The thread code was optimised before it was widened, so LLVM's optimiser is not run again."""
    module = LlvmModule(text, Machine(target.triple, target.cpu, target.features, 0 if debug else 2))
    module.verify()
    return module
