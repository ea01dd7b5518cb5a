"""The CPU levels that kernels are built for. Importing this module does not load LLVM."""

from __future__ import annotations

import platform
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from heddle.errors import HeddleError


@dataclass(frozen=True)
class CpuTarget:
    level: str
    cpu: str
    vector_bytes: int
    features: str = ""
    masked_memory: bool = False
    """Masked loads, masked stores and gathers are instructions, for elements of 32 bits and more."""
    mask_registers: bool = False
    """Masks cost nearly nothing, for elements of any size."""
    tuned_for_host: bool = False

    @property
    def triple(self) -> str:
        architecture = "aarch64" if self.level == "neon" else "x86_64"
        return f"{architecture}-apple-macosx11" if sys.platform == "darwin" else f"{architecture}-unknown-linux-gnu"


_V1 = CpuTarget("x86-64", "x86-64", 16)
_V2 = CpuTarget("x86-64-v2", "x86-64-v2", 16)
_V3 = CpuTarget("x86-64-v3", "x86-64-v3", 32, "+fast-gather", masked_memory=True)
_V4 = CpuTarget("x86-64-v4", "x86-64-v4", 64, "+fast-gather,-prefer-256-bit", True, True)
_NEON = CpuTarget("neon", "generic", 16, "+neon")
LEVELS = {target.level: target for target in (_V1, _V2, _V3, _V4, _NEON)}

_NEEDS = {
    _V2: "cx16 popcnt sse4_1 sse4_2 ssse3",
    _V3: "avx avx2 bmi1 bmi2 f16c fma movbe",
    _V4: "avx512f avx512bw avx512cd avx512dq avx512vl",
}


def resolve(name: str) -> CpuTarget:
    """`portable` is this machine's level, but no higher than x86-64-v3; `native` is all that it has."""
    best = _host_level()
    if name == "native":
        return replace(best, tuned_for_host=True)
    if name == "portable":
        return _V3 if best is _V4 else best
    usable = [level for level, target in LEVELS.items() if (target is _NEON) == (best is _NEON)]
    if name not in usable:
        raise HeddleError(f"`{name}` is not a CPU level; use one of portable, native, {', '.join(usable)}")
    return LEVELS[name]


@cache
def _host_level() -> CpuTarget:
    if platform.machine().lower() in ("arm64", "aarch64"):
        return _NEON
    flags, best = _host_flags(), _V1
    for target, needs in _NEEDS.items():
        if not flags.issuperset(needs.split()):
            break
        best = target
    return best


def _host_flags() -> set[str]:
    try:
        if sys.platform == "darwin":
            listed = subprocess.run(["sysctl", "-n", "machdep.cpu"], capture_output=True, text=True).stdout
            return set(listed.lower().replace("avx1.0", "avx").replace(".", "_").split())
        with Path("/proc/cpuinfo").open() as description:
            return set(next((line for line in description if re.match(r"flags\s*:", line)), "").split())
    except OSError:
        return set()
