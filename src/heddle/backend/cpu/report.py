"""What `heddle explain` says of a kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from heddle.errors import Location


@dataclass(frozen=True)
class SlowAccess:
    location: Location | None
    kind: str
    cause: str


@dataclass(frozen=True)
class KernelReport:
    name: str
    engine: Literal["vector", "fiber"]
    reason: str
    location: Location | None
    slow_accesses: tuple[SlowAccess, ...] = ()
