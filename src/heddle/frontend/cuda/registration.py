"""Points the host pass's kernel registration at a Heddle module.

clang embeds a fat binary in the host object, which would make the host pass wait for the device pipeline.
It is given an empty one, and this edit of its unoptimised LLVM IR swaps that for a reference to the module,
which the linker resolves. The edit also moves registration ahead of every constructor of the user's. Those
may launch kernels, and since exit handlers run in reverse, so may their destructors.
"""

from __future__ import annotations

import re

from heddle.errors import InternalError

# Priorities up to 100 are reserved for the implementation.
_PRIORITY = 100

_DECLARATION = "\ndeclare ptr @__cudaRegisterFatBinary(ptr)"
_WRAPPER = re.compile(r"^@__cuda_fatbin_wrapper = .*, ptr (@[\w.]+), ptr null }.*$", re.MULTILINE)


def register_module(host_ir: str, module_symbol: str) -> str:
    """Returns the IR unchanged if the source has no kernel or device variable."""
    wrapper = _WRAPPER.search(host_ir)
    if wrapper is None:
        return host_ir
    edits = (
        (wrapper[0], f"@{module_symbol} = external hidden constant i8"),
        (_DECLARATION, "\ndeclare ptr @__heddle_register_module(ptr)"),
        (
            "call ptr @__cudaRegisterFatBinary(ptr @__cuda_fatbin_wrapper)",
            f"call ptr @__heddle_register_module(ptr @{module_symbol})",
        ),
        ("{ i32 65535, ptr @__cuda_module_ctor,", f"{{ i32 {_PRIORITY}, ptr @__cuda_module_ctor,"),
    )
    for old, new in edits:
        if old not in host_ir:
            raise InternalError(f"clang's host code lacks '{old.strip()}'")
        host_ir = host_ir.replace(old, new, 1)
    return re.sub(rf"\n{re.escape(wrapper[1])} = .*", "", host_ir, count=1)
