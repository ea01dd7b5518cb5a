"""`__managed__` variables, which host_defines.h marks by putting them in a section of their own.

The variable itself is the device code's, and the runtime gives host code its address. To the host pass it is
`thread_local`, so clang treats that address as no constant, and asks for it at each use in one way.
"""

from __future__ import annotations

import re

_SECTION = ', section "heddle,managed"'  # Mach-O wants a comma.
_NAME = r'(?:[\w.$]+|"[^"\n]*")'
_VARIABLE = re.compile(rf"^@({_NAME}) = .*{re.escape(_SECTION)}.*", re.MULTILINE)
_USE = re.compile(rf"@llvm\.threadlocal\.address\.p0\(ptr (?:align \d+ )?@({_NAME})\)")

# The runtime fills in the cache, and empties it when the device is reset.
_ACCESSOR = """
@__heddle_managed_cache.{number} = internal global ptr null
define internal ptr @__heddle_managed.{number}() alwaysinline nounwind {{
entry:
  %known = load atomic ptr, ptr @__heddle_managed_cache.{number} unordered, align 8
  %is_new = icmp eq ptr %known, null
  br i1 %is_new, label %ask, label %answer
ask:
  %found = call ptr @__heddle_managed_address(ptr @{name}, ptr @__heddle_managed_cache.{number}) cold
  ret ptr %found
answer:
  ret ptr %known
}}
"""


def bind_managed_variables(llvm_ir: str) -> str:
    """Takes the unoptimised output of either pass."""
    if _SECTION not in llvm_ir:
        return llvm_ir
    names = _VARIABLE.findall(llvm_ir)
    plain = _VARIABLE.sub(lambda line: re.sub(r" thread_local(\(\w+\))?", "", line[0]).replace(_SECTION, ""), llvm_ir)
    return _annotate(plain, names) if '\ntarget triple = "nvptx' in llvm_ir else _redirect(plain, names)


def _annotate(device_ir: str, names: list[str]) -> str:
    """The PTX then says `.attribute(.managed)`, and the driver puts the variable where the host can reach it."""
    first = max(map(int, re.findall(r"^!(\d+) = ", device_ir, re.MULTILINE)), default=0) + 1
    nodes = {f"!{number}": name for number, name in enumerate(names, first)}
    lines = [f'{node} = !{{ptr addrspace(1) @{name}, !"managed", i32 1}}' for node, name in nodes.items()]
    # LLVM joins lists of one name.
    return "\n".join([device_ir, f"!nvvm.annotations = !{{{', '.join(nodes)}}}", *lines, ""])


def _redirect(host_ir: str, names: list[str]) -> str:
    numbers = {name: number for number, name in enumerate(names)}
    code = _USE.sub(lambda use: f"@__heddle_managed.{numbers[use[1]]}()" if use[1] in numbers else use[0], host_ir)
    accessors = "".join(_ACCESSOR.format(name=name, number=number) for name, number in numbers.items())
    return f"{code}{accessors}declare ptr @__heddle_managed_address(ptr, ptr) nounwind\n"
