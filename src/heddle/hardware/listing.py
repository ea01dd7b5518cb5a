"""Writes assembly, and turns layouts into the instructions that compute them."""

from __future__ import annotations

from abc import ABC, abstractmethod

from heddle.layout import Layout, LayoutError, Swizzled
from heddle.layout.tiles import Access, Tile


class Listing(ABC):
    """A target gives five integer instructions. Each returns a new register."""

    def __init__(self, prefix: str, first_register: int) -> None:
        self.lines: list[str] = []
        self._prefix, self.registers_used = prefix, first_register
        self._known: dict[tuple[object, ...], str] = {}

    def emit(self, *instructions: str) -> None:
        self.lines += [text if text.endswith(":") else f"    {text}" for text in instructions]

    def note(self, text: str) -> None:
        self.lines += ["", f"    // {text}"]

    def reserve(self, count: int = 1) -> int:
        """The first of some registers in a row, aligned to their count."""
        first = self.registers_used + -self.registers_used % count
        self.registers_used = first + count
        return first

    def computed(self, form: str, *operands: object) -> str:
        """`form` has the result and then the operands. What was computed before is not computed again."""
        if (form, *operands) not in self._known:
            result = self._known[form, *operands] = f"{self._prefix}{self.reserve()}"
            self.emit(*form.format(result, *operands).split("\n"))
        return self._known[form, *operands]

    @abstractmethod
    def constant(self, number: int) -> str: ...

    @abstractmethod
    def shift_right(self, register: str, bits: int) -> str: ...

    @abstractmethod
    def masked(self, register: str, mask: int) -> str: ...

    @abstractmethod
    def exclusive_or(self, first: str, second: str) -> str: ...

    @abstractmethod
    def multiply_add(self, register: str, factor: int, addend: str) -> str: ...

    def index(self, layout: Layout, coordinate: str, addend: str | None = None) -> str:
        """`layout(coordinate % layout.size) + addend`. Each extent is a power of two, so a digit is some bits."""
        total, low = addend or self.constant(0), 0
        for extent, stride in layout.flat:
            if stride and extent > 1:
                digit = self.masked(self.shift_right(coordinate, low) if low else coordinate, extent - 1)
                total = self.multiply_add(digit, stride, total)
            low += extent.bit_length() - 1
        return total

    def address(self, layout: Layout | Swizzled, row: str, column: str, element_bytes: int) -> str:
        rows, columns = (layout.layout if isinstance(layout, Swizzled) else layout).modes
        index = self.index(columns, column, self.index(rows, row))
        if isinstance(layout, Swizzled):
            index = self.exclusive_or(
                index, self.masked(self.shift_right(index, layout.swizzle.shift), layout.swizzle.mask)
            )
        return self.multiply_add(index, element_bytes, self.constant(0))

    def plus(self, register: str, number: int) -> str:
        return self.multiply_add(register, 1, self.constant(number)) if number else register


def staging_bytes(tile: Tile, layout: Layout | Swizzled, accesses: list[Access], most: int) -> int:
    """Refuses a layout that does not suit the tile, and gives a power of two that holds it."""
    plain = layout.layout if isinstance(layout, Swizzled) else layout
    if any(stride < 0 for _, stride in plain.flat):
        raise LayoutError(f"{layout} has a negative stride")
    for access in accesses:
        tile.conflicts(layout, access)
    if (size := 1 << (layout.cosize * tile.element_bytes - 1).bit_length()) > most:
        raise LayoutError(f"{layout} spreads the tile over more than {most} bytes")
    return size
