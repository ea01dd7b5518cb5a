"""What a build asks of the device pipeline."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, get_args

Engine = Literal["auto", "vector", "fiber"]
DeviceKind = Literal["cpu", "cuda", "vulkan", "metal"]

DEVICE_KINDS: tuple[str, ...] = get_args(DeviceKind)
SHADER_TARGETS = ("metal", "vulkan")

SPECIFIC_ARCHITECTURES = (90, 100, 101, 120)
"""Hopper and Blackwell, which each have instructions of their own."""


@dataclass(frozen=True)
class DeviceOptions:
    targets: tuple[str, ...] = ("cpu", "cuda")
    engine: Engine = "auto"
    cpu: str = "portable"
    """`portable`, `native` or a level's name; see `heddle.backend.cpu.target`."""
    architecture: int = 80
    specific: bool = False
    """The `a` of `sm_90a`: instructions that later architectures lack, such as `wgmma`."""
    debug: bool = False
    """`-G`: no optimisation, and the fiber engine."""
    line_info: bool = False
    check: bool = False
    """For the checker: as written, on the CPU's fibers. See `checked`."""
    trace: bool = False
    """With `check`, also reports what `explain --run` measures."""
    contract: bool = True
    """`-fmad`: whether a product and a sum may fuse."""
    flush_denormals: bool = False
    precise_division: bool = True
    precise_sqrt: bool = True
    fast_math_functions: bool = False
    """Whether `sinf` and its kin become `__sinf` and its kin."""

    @property
    def is_optimised(self) -> bool:
        return not (self.debug or self.check)

    def checked(self) -> DeviceOptions:
        return replace(self, check=True, targets=("cpu",), engine="fiber", line_info=True)
