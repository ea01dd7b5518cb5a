"""Makes each `texture<>` and `surface<>` reference a plain device variable, which holds an object's handle.

clang would make it one of PTX's opaque references. These edits of its unoptimised LLVM IR leave no trace of that,
so every target serves references with the code that it has for objects.
"""

from __future__ import annotations

import re

from heddle.llvm.syntax import NAME

HEADER = "heddle/texture_references.h"

_UNDECLARED = re.compile(r"no template named '(?:texture|surface)'")
_ANNOTATION = re.compile(rf'!\{{ptr addrspace\(1\) (@{NAME}), !"(?:texture|surface)", i32 1\}}')
_VARIABLE = re.compile(r"(?:internal )?addrspace\(1\) (?:externally_initialized )?global i64 \w+, align \d+")
_HOLDS_HANDLE = "addrspace(1) externally_initialized global i64 0, align 8"
_HANDLE = re.compile(r"call i64 @llvm\.nvvm\.texsurf\.handle\.internal\.p1\((.*)\)( #\d+)?(?=, !|$)", re.MULTILINE)
_REGISTRATION = re.compile(rf"call void @__cudaRegister(?:Texture|Surface)\(ptr \S+, ptr (@{NAME}), ptr (@{NAME}),")


def wants_header(messages: str) -> bool:
    """Whether clang failed for want of `HEADER`, which is left out until then since programs use its names."""
    return bool(_UNDECLARED.search(messages))


def lower_references(device_ir: str, unit: str = "") -> str:
    """In relocatable code, `unit` is added to the names of static references, as `name_static_references` does."""
    if "!nvvm.annotations" not in device_ir:
        return device_ir
    for name in _ANNOTATION.findall(device_ir):
        start = device_ir.index(f"\n{name} = ")
        end = device_ir.index("\n", start + 1)
        definition = device_ir[start:end]
        device_ir = device_ir[:start] + _VARIABLE.sub(_HOLDS_HANDLE, definition) + device_ir[end:]
        if " = internal " in definition and unit:
            device_ir = re.sub(rf"({re.escape(name)})(?![\w.$])", rf"\g<1>{unit}", device_ir)
    return _HANDLE.sub(r"load i64, \1, align 8", _ANNOTATION.sub("!{null}", device_ir))


def name_static_references(host_ir: str, unit: str) -> str:
    """For relocatable code, in which clang gives a name of its own to every static symbol but these."""
    for variable, text in _REGISTRATION.findall(host_ir):
        if f"\n{variable} = internal " in host_ir:
            name = variable.removeprefix("@") + unit
            host_ir = re.sub(
                rf'(\n{re.escape(text)} = [^\[]*)\[\d+ x i8\] c"[^"]*"',
                rf'\1[{len(name) + 1} x i8] c"{name}\\00"',
                host_ir,
            )
    return host_ir
