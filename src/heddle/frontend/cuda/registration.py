"""Points the host pass's kernel registration at a Heddle module.

clang embeds a fat binary in the host object, which would make the host pass wait for the device pipeline.
It is given an empty one, and this edit of its unoptimised LLVM IR swaps that for a reference to the module,
which the linker resolves. The edit also moves registration ahead of every constructor of the user's. Those
may launch kernels, and since exit handlers run in reverse, so may their destructors.
"""

from __future__ import annotations

import re

from heddle.errors import InternalError
from heddle.platforms import host_platform

# Priorities up to 100 are reserved for the implementation.
_PRIORITY = 100

# CUB and Thrust take relocatable code to mean that kernels can launch kernels.
RELOCATABLE_FLAGS = ("-D__CUDACC_RDC__", "-Xclang", "-fgpu-rdc", "--no-offload-new-driver", "-DCUB_DISABLE_CDP")
"""For both passes. The newer driver would leave registration to a linker of its own."""

_DECLARATION = "\ndeclare ptr @__cudaRegisterFatBinary(ptr)"
_LINKED_CALL = re.compile(r"call void @__cudaRegisterLinkedBinary\w+\(ptr (@[\w.]+),.*")
_LINKED_LEFTOVERS = re.compile(r'\n(?:@__fatbinwrap\w+ = |@[\w.]+ = .*section "[\w,]*__nv_module_id").*')
_RENAMED_STATIC = re.compile(r"^((@[\w.$]+)__static__[0-9a-f]+) = ", re.MULTILINE)
_STRING = re.compile(r'^(@[\w.]+) = private .* c"(\w+)\\00"', re.MULTILINE)
_KERNEL = re.compile(r"@__cudaRegisterFunction\(ptr %\w+, ptr (@\w+), ptr (@[\w.]+)")
_EXPORTED_STUB = re.compile(r"^define (?:weak_odr )?(?:dso_local )?void (@\w*__device_stub__\w+)", re.MULTILINE)
_HOST_USES = re.compile(r"^(@__clang_gpu_used_external = [^\[]*\[\d+ x ptr\]) .*", re.MULTILINE)
_WRAPPER = re.compile(r"^@__cuda_fatbin_wrapper = .*, ptr (@[\w.]+), ptr null }.*$", re.MULTILINE)


def register_module(host_ir: str, module_symbol: str) -> str:
    """The result refers to `module_symbol` only if the source has a kernel or a device variable."""
    wrapper = _WRAPPER.search(host_ir)
    if wrapper is None:
        return host_ir
    registration = f"call ptr @__heddle_register_module(ptr @{module_symbol})"
    call = ("call ptr @__cudaRegisterFatBinary(ptr @__cuda_fatbin_wrapper)", registration)
    if linked := _LINKED_CALL.search(host_ir):
        # Relocatable code has a constructor even with nothing to register, but then needs no device link.
        host_ir = _LINKED_LEFTOVERS.sub("", host_ir)
        both = f"%module = {registration}\n  call void {linked[1]}(ptr %module)"
        call = (linked[0], both if linked[1] == "@__cuda_register_globals" else "")
    edits = (
        (wrapper[0], f"@{module_symbol} = external hidden constant i8"),
        (_DECLARATION, "\ndeclare ptr @__heddle_register_module(ptr)"),
        call,
        ("{ i32 65535, ptr @__cuda_module_ctor,", f"{{ i32 {_PRIORITY}, ptr @__cuda_module_ctor,"),
    )
    for old, new in edits:
        if old not in host_ir:
            raise InternalError(f"clang's host code lacks '{old.strip()}'")
        host_ir = host_ir.replace(old, new, 1)
    return re.sub(rf"\n{re.escape(wrapper[1])} = .*", "", host_ir, count=1)


def name_stubs_after_kernels(host_ir: str) -> str:
    """As under nvcc, so that plain C++ can take a kernel's address and give it to `cudaLaunchKernel`."""
    strings = dict(_STRING.findall(host_ir))
    exported = set(_EXPORTED_STUB.findall(host_ir))
    aliases = {strings[name]: stub for stub, name in _KERNEL.findall(host_ir) if stub in exported and name in strings}
    # In Mach-O, an alias is as weak as what it names, and LLVM makes a `weak` one local.
    linkage = "external" if host_platform().is_macos else "weak"
    return host_ir + "".join(
        f"\n@{name} = {linkage} alias void (), ptr {stub}"
        for name, stub in aliases.items()
        if f"@{name}(" not in host_ir and f"\n@{name} " not in host_ir
    )


def unit_arguments(identity: str) -> list[str]:
    """In relocatable code, both passes add this to the names of static kernels and variables."""
    return ["-Xclang", f"-cuid={identity}"]


def unify_static_variables(device_ir: str) -> str:
    """clang renames a static variable on reaching host code that uses it, and leaves earlier uses the old name."""
    for new, old in _RENAMED_STATIC.findall(device_ir):
        device_ir, found = re.subn(rf"\n{re.escape(old)} = .*", "", device_ir, count=1)
        if found:
            device_ir = re.sub(rf"{re.escape(old)}(?![\w.$])", new, device_ir)
    return device_ir


def forget_host_uses(device_ir: str) -> str:
    """clang lists what host code uses of other files, for a linker of its own. On a card, a kernel's address in
    device memory would ask for dynamic parallelism."""
    return _HOST_USES.sub(r"\1 zeroinitializer", device_ir)


def carry_file(host_ir: str, section: str, path: bytes) -> str:
    """Puts a file into a section of the object that `ld -r` keeps and a final link discards."""
    escaped = "".join(f"\\5C{byte:03o}" for byte in path)
    place = f"__HEDDLE,{section},regular,debug" if host_platform().is_macos else f"{section},\\22e\\22,%progbits"
    lines = (f".pushsection {place}", f".incbin \\22{escaped}\\22", ".popsection")
    return host_ir + "".join(f'\nmodule asm "{line}"' for line in lines)
