"""The first optimisation of a front end's LLVM IR, which every target shares."""

from __future__ import annotations

import re

from heddle.llvm.c_library import call_device_library
from heddle.llvm.machine import LlvmModule, Machine, set_options
from heddle.llvm.syntax import NAME

_FLOAT_TO_INT = re.compile(rf"^  (%{NAME}) = (fpto[su]i) (half|bfloat|float|double) (\S+) to i(\d+)(.*)$", re.MULTILINE)
_PRODUCT = re.compile(r"mma\.(?:sync|mma|aligned|row|col|m\d|sp)")
_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
# Like nvcc, inline nearly everything: it is what frees structs and arrays from memory.
_INLINING_THRESHOLD = 2000
UNROLL_LIMIT = 16384


def nvptx_machine(architecture: int, level: int = 3, specific: bool = False) -> Machine:
    return Machine("nvptx64-nvidia-cuda", f"sm_{architecture}{'a' * specific}", "+ptx87", level)


def optimise_for_all_targets(
    llvm_ir: str, architecture: int, debug: bool, unroll_limit: int = UNROLL_LIMIT, peels: bool = False
) -> str:
    """Loops are unrolled only where that removes them; the rest is left to each back end.

    `unroll_limit` is the most instructions that `#pragma unroll` may make of a loop. Only code that will not run
    may have its loops peeled.
    """
    module = LlvmModule(_saturate_casts(call_device_library(llvm_ir)), nvptx_machine(architecture, 0 if debug else 3))
    set_options({"unroll-runtime": False, "unroll-allow-partial": False, "pragma-unroll-threshold": unroll_limit})
    module.optimise(_INLINING_THRESHOLD, peels)
    return str(module)


def uses_tensor_cores(llvm_ir: str) -> bool:
    """It may be wrong only by saying yes."""
    return "mma." in llvm_ir and bool(_PRODUCT.search(llvm_ir))


def without_debug_info(text: str) -> str:
    return re.sub(r"emissionKind: \w+", "emissionKind: NoDebug", text)


def without_variables(text: str) -> str:
    """Only the lines are left."""
    if "emissionKind: FullDebug" not in text:
        return text
    text = re.sub(r"^ +#dbg_.*\n|, (globals|imports|enums|retainedTypes): !\d+", "", text, flags=re.MULTILINE)
    return text.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly")


def _saturate_casts(text: str) -> str:
    """On the device a float that is out of range saturates, at 32 bits or more. To LLVM it would be poison."""
    declarations: dict[str, str] = {}

    def saturate(match: re.Match[str]) -> str:
        result, op, source, operand, bits, rest = match.groups()
        if int(bits) > 64:
            return match[0]
        wide = f"i{max(int(bits), 32)}"
        name = f"@llvm.{op}.sat.{wide}.{_SUFFIXES[source]}"
        declarations[name] = f"declare {wide} {name}({source})"
        call = f"call {wide} {name}({source} {operand}){rest}"
        if int(bits) >= 32:
            return f"  {result} = {call}"
        return (
            f"  %saturated.{match.start()} = {call}\n  {result} = trunc i32 %saturated.{match.start()} to i{bits}{rest}"
        )

    saturated = _FLOAT_TO_INT.sub(saturate, text)
    return "\n".join([saturated, *(line for name, line in declarations.items() if f"{name}(" not in text)])
