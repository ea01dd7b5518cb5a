"""The CPU levels that kernels are built for. Importing this module does not load LLVM."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from heddle.errors import HeddleError
from heddle.platforms import Platform, host_platform, is_cross_build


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
    system: str = "linux"
    tuning: str = "generic"
    """LLVM's name for the processors that the code should run best on."""

    @property
    def is_x86(self) -> bool:
        return self.level != "neon"

    @property
    def has_fast_gathers(self) -> bool:
        """A lane costs about what a scalar load does. On AMD's cores and older Intel ones it costs several."""
        return self.tuning == _XEON.tuning

    @property
    def triple(self) -> str:
        return Platform("x86_64" if self.is_x86 else "aarch64", self.system).triple


_V1 = CpuTarget("x86-64", "x86-64", 16, "+cx16")
_V2 = CpuTarget("x86-64-v2", "x86-64-v2", 16)
# The few processors of these levels that lack `prefetchw` ignore it.
_V3 = CpuTarget("x86-64-v3", "x86-64-v3", 32, "+fast-gather,+prfchw", masked_memory=True)
_V4 = CpuTarget("x86-64-v4", "x86-64-v4", 64, "+fast-gather,+prfchw,-prefer-256-bit", True, True)
_XEON = replace(_V4, tuning="sapphirerapids")
_NEON = CpuTarget("neon", "generic", 16, "+neon")
_APPLE = replace(_NEON, cpu="apple-m1")
LEVELS = {target.level: target for target in (_V1, _V2, _V3, _V4, _NEON)}
_NAMED = LEVELS | {_XEON.tuning: _XEON}

_NEEDS = {
    _V2: "cx16 popcnt sse4_1 sse4_2 ssse3",
    _V3: "avx avx2 bmi1 bmi2 f16c fma movbe",
    _V4: "avx512f avx512bw avx512cd avx512dq avx512vl",
}


def resolve(name: str) -> CpuTarget:
    """`portable` is this machine's level, but no higher than x86-64-v3; `native` is all that it has.

    For another machine, both are what any of its kind has.
    """
    platform = host_platform()
    usable = [name for name, target in _NAMED.items() if target.is_x86 != platform.is_arm]
    if name not in ("portable", "native", *usable):
        raise HeddleError(f"`{name}` is not a CPU level; use one of portable, native, {', '.join(usable)}")
    if platform.is_arm:
        target = _APPLE if platform.is_macos else _NEON
    elif name in _NAMED:
        target = _NAMED[name]
    elif is_cross_build():
        target = _V2
    else:
        best = _own_x86_level(platform)
        target = _V3 if best.level == _V4.level and name == "portable" else best
    return replace(target, system=platform.system, tuned_for_host=name == "native" and not is_cross_build())


@cache
def _own_x86_level(platform: Platform) -> CpuTarget:
    flags, best = _own_x86_features(platform), _V1
    for target, needs in _NEEDS.items():
        if not flags.issuperset(needs.split()):
            break
        best = target
    return _XEON if best is _V4 and "serialize" in flags else best  # That instruction came with those cores.


def _own_x86_features(platform: Platform) -> set[str]:
    try:
        if platform.is_macos:
            listed = subprocess.run(["sysctl", "-n", "machdep.cpu"], capture_output=True, text=True).stdout
            return set(listed.lower().replace("avx1.0", "avx").replace(".", "_").split())
        with Path("/proc/cpuinfo").open() as description:
            return set(next((line for line in description if re.match(r"flags\s*:", line)), "").split())
    except OSError:
        return set()
