"""In a loadable module, the host may ask for a `static` device variable by its plain name, and write it.

clang keeps one only if the file's own host code uses it, and would otherwise take it for its first value.
"""

from __future__ import annotations

import re

# A constant that starts as anything but zeros may be a plain `const` table, which is worth folding.
_ZEROS = r"(?= [^\n]* (?:zeroinitializer|null|0|0\.0+e\+00),)"
_STATIC = re.compile(rf"^@(_ZL(\d+)(\w+)) = internal (addrspace\([14]\)) (global|constant{_ZEROS})", re.MULTILINE)


def expose_static_variables(llvm_ir: str) -> str:
    taken = set(re.findall(r"@([A-Za-z]\w*)", llvm_ir)) if "@_ZL" in llvm_ir else set()
    for found in _STATIC.finditer(llvm_ir):
        symbol, length, name, space, kind = found.groups()
        if len(name) == int(length) and name not in taken:
            llvm_ir = llvm_ir.replace(found[0], f"@{symbol} = {space} externally_initialized {kind}")
            llvm_ir = re.sub(rf"@{symbol}(?![\w.$])", f"@{name}", llvm_ir)
    return llvm_ir
