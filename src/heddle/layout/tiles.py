"""A tile in shared memory, the instructions that sweep it, and what they cost in a given layout."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from heddle.layout.banks import Conflicts, conflicts, memory_instruction
from heddle.layout.layout import Layout, LayoutError
from heddle.layout.swizzle import Swizzled
from heddle.layout.text import formula

LARGEST_TILE = 256 << 10
Request = list[tuple[int, int]]
"""The row and the first column of each lane, in one instruction."""


class Access(NamedTuple):
    instruction: str
    pattern: str
    """Lanes go along the "rows" or down the "columns". Or a formula gives the row and the column of lane `l`, and
    copies of that must fill the tile."""


@dataclass(frozen=True)
class Tile:
    """A lane's bytes are neighbours in a row."""

    rows: int
    columns: int
    element_bytes: int

    def __post_init__(self) -> None:
        numbers = self.rows, self.columns, self.element_bytes
        if not all(type(n) is int and n > 0 for n in numbers) or self.element_bytes not in (1, 2, 4, 8, 16):
            raise LayoutError("a tile needs a row, a column, and elements of 1, 2, 4, 8 or 16 bytes")
        if self.size * self.element_bytes > LARGEST_TILE:
            raise LayoutError(f"a tile may have {LARGEST_TILE:,} bytes, not {self.size * self.element_bytes:,}")

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def padded(self, elements: int = 0) -> Layout:
        """Row after row."""
        return Layout((self.rows, self.columns), (self.columns + elements, 1))

    def width(self, access: Access) -> int:
        """The elements that a lane moves."""
        width, rest = divmod(memory_instruction(access.instruction).size, self.element_bytes)
        if rest or self.columns % width:
            raise LayoutError(f"{access.instruction} cannot move rows of {self.columns} x {self.element_bytes} bytes")
        return width

    def requests(self, access: Access) -> list[Request]:
        lanes, width = memory_instruction(access.instruction).lanes, self.width(access)
        if access.pattern in ("rows", "columns"):
            places = list(product(range(self.rows), range(0, self.columns, width)))
            if access.pattern == "columns":
                places.sort(key=lambda place: place[1])
            places += places[-1:] * (-len(places) % lanes)  # Lanes that repeat an address cost nothing.
            return [places[start : start + lanes] for start in range(0, len(places), lanes)]
        first = list(map(formula(access.pattern, "l"), range(lanes)))
        for lane, place in enumerate(first):
            if len(place) != 2 or place[0] not in range(self.rows) or place[1] not in range(0, self.columns, width):
                wanted = f"a row below {self.rows} and a column below {self.columns} that is a multiple of {width}"
                raise LayoutError(f"{access.pattern!r} gives lane {lane} {place}, not {wanted}")
        return self._repeated([(row, column) for row, column in first], access)

    def _repeated(self, first: Request, access: Access) -> list[Request]:
        """A copy starts at each place that the copies before it leave out."""
        least, found, covered = min(first), [], set[tuple[int, int]]()
        for top, left in product(range(self.rows), range(0, self.columns, self.width(access))):
            if (top, left) not in covered:
                found.append([(top + row - least[0], left + column - least[1]) for row, column in first])
                covered.update(found[-1])
                if not all(row < self.rows and 0 <= column < self.columns for row, column in found[-1]):
                    raise LayoutError(
                        f"{access.pattern!r} does not fill the tile: a copy at ({top}, {left}) sticks out"
                    )
        return found

    def indices(self, layout: Layout | Swizzled) -> list[list[int]]:
        """Of each element, by row."""
        plain, swizzle = (layout.layout, layout.swizzle) if isinstance(layout, Swizzled) else (layout, int)
        if [mode.size for mode in plain.modes] != [self.rows, self.columns]:
            raise LayoutError(f"{layout} must have a mode for {self.rows} rows and one for {self.columns} columns")
        starts, offsets = (list(map(mode, range(mode.size))) for mode in plain.modes)
        table = [[swizzle(start + offset) for offset in offsets] for start in starts]
        if len({index for row in table for index in row}) < self.size:
            raise LayoutError(f"{layout} puts two elements in one place")
        return table

    def conflicts(self, layout: Layout | Swizzled, access: Access) -> Conflicts:
        """Summed over the whole tile."""
        table, width, found = self.indices(layout), self.width(access), []
        for request in self.requests(access):
            for row, column in request:
                start = table[row][column]
                if table[row][column : column + width] != list(range(start, start + width)):
                    raise LayoutError(
                        f"{layout} parts the {width} elements that {access.instruction} moves at ({row}, {column})"
                    )
            found.append(conflicts(access.instruction, [table[r][c] * self.element_bytes for r, c in request]))
        ways, wavefronts, phases = zip(*found, strict=True)
        return Conflicts(max(ways), sum(wavefronts), sum(phases))
