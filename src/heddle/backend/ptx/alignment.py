"""Aligns arrays to 16 bytes, so that LLVM may join their accesses.

NVIDIA's assembler, left to join the stores to private arrays, may crash, hang or name an odd pair of registers.
"""

from __future__ import annotations

import re

from heddle.llvm.syntax import NAME

_SHARED_ARRAY = re.compile(r"^(@\S+ = .*addrspace\(3\) global \[.*, align )[1248]\b", re.MULTILINE)
_PRIVATE = re.compile(r"^(  \S+ = alloca (.*), align )[1248]\b", re.MULTILINE)
_LONG_ARRAY = re.compile(r"\[(?:[89]|\d\d+) x ")
_STRUCT = re.compile(rf"^(%{NAME}) = type (.*)", re.MULTILINE)
_ONE_FRAME = re.compile(
    r"^(?:define [^@\n]*\bptx_kernel |; Function Attrs:.* norecurse\b.*\ndefine )(?s:.*?)^}", re.MULTILINE
)


def align_arrays(llvm_ir: str) -> str:
    """Not short ones in a function that may recurse, where padding each frame could overflow the stack."""
    structs = dict(_STRUCT.findall(llvm_ir))

    def holds_array(type: str) -> bool:
        return "[" in type or any(holds_array(structs.get(name, "")) for name in re.findall(f"%{NAME}", type))

    def aligned(variable: re.Match[str], is_wanted: object) -> str:
        return f"{variable[1]}16" if is_wanted else variable[0]

    def align_all(function: re.Match[str]) -> str:
        return _PRIVATE.sub(lambda each: aligned(each, holds_array(each[2])), function[0])

    text = _ONE_FRAME.sub(align_all, llvm_ir)
    text = _PRIVATE.sub(lambda each: aligned(each, _LONG_ARRAY.match(each[2])), text)
    return _SHARED_ARRAY.sub(r"\g<1>16", text)
