"""XOR swizzles, which permute indices so that the rows of a tile start in different banks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import final

from heddle.layout.layout import Layout, LayoutError, Nested


@dataclass(frozen=True)
class Swizzle:
    """XORs the `bits` bits from `base + shift` up into those from `base` up. It is its own inverse."""

    bits: int
    base: int
    shift: int

    def __post_init__(self) -> None:
        numbers = self.bits, self.base, self.shift
        if not all(isinstance(number, int) and 0 <= number < 32 for number in numbers) or self.shift < self.bits:
            raise LayoutError(f"{self} needs numbers from 0 to 31, and a shift of at least its bits")

    @property
    def mask(self) -> int:
        """The bits that it changes."""
        return (1 << self.bits) - 1 << self.base

    def __call__(self, index: int) -> int:
        return index ^ (index >> self.shift & self.mask)

    def __str__(self) -> str:
        return f"Sw<{self.bits},{self.base},{self.shift}>"


@final
@dataclass(frozen=True)
class Swizzled:
    """A layout, and then a swizzle."""

    swizzle: Swizzle
    layout: Layout

    @property
    def shape(self) -> Nested:
        return self.layout.shape

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def cosize(self) -> int:
        return 1 + max(map(self, range(self.size)))

    def __call__(self, *coordinate: Nested) -> int:
        return self.swizzle(self.layout(*coordinate))

    def __str__(self) -> str:
        return f"{self.swizzle} o {self.layout}"
