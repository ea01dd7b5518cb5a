"""OpenMP in the host code of a CUDA source. native/openmp/bridge.cpp says how it runs."""

from __future__ import annotations

import re
from pathlib import Path

from heddle.compiler.runtime_library import native_object
from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import HostToolchain
from heddle.paths import NATIVE

BRIDGE = NATIVE / "openmp" / "bridge.cpp"

_CALL = re.compile(r"^declare [^@\n]*@(__kmpc_\w+)", re.MULTILINE)
_NAMED_LOCK = re.compile(r"(@\.gomp_critical_user_\w+)\.var\b")

# What the calls that the bridge lacks are for, by a part of their names.
_CONSTRUCTS = {
    "cancel": "cancel",
    "doacross": "ordered with depend",
    "taskred": "a task reduction",
    "task_reduction": "a task reduction",
    "completion_event": "detach",
    "alloc": "allocate",
    "free": "allocate",
}


def with_gcc_locks(host_ir: str) -> str:
    """So that a named critical section excludes the same one in g++'s objects."""
    return _NAMED_LOCK.sub(r"\1", host_ir)


def bridge_objects(source: str, host_ir: str, toolchain: HostToolchain) -> list[Path]:
    """What must be joined to the source's object."""
    from heddle.toolkit.object_files import read_objects

    if not (calls := set(_CALL.findall(host_ir))):
        return []
    if toolchain.platform.is_macos:
        raise HeddleError(f"{source}: OpenMP in a CUDA source is not supported on macOS\nnote: move it to a .cpp file")
    if toolchain.system_compiler is None:
        raise HeddleError(f"{source}: OpenMP needs a host compiler that has it\nnote: install g++")
    bridge = native_object(BRIDGE, toolchain)
    for call in sorted(calls - read_objects(bridge)[0].defined):
        construct = next((name for part, name in _CONSTRUCTS.items() if part in call), call)
        raise HeddleError(
            f"{source}: OpenMP's '{construct}' is not supported in a CUDA source yet\nnote: move it to a .cpp file"
        )
    return [bridge]
