"""Layouts and fragments as grids of coloured cells, for a terminal or as SVG."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from rich.text import Text

from heddle.layout.banks import BANKS, WORD
from heddle.layout.fragments import Fragment, Place
from heddle.layout.layout import Layout, LayoutError
from heddle.layout.swizzle import Swizzled
from heddle.layout.tiles import Tile

MOST_CELLS = 1 << 16
_CELL_HEIGHT, _CHARACTER_WIDTH, _MARGIN = 20, 8, 8


class Cell(NamedTuple):
    label: str
    group: int
    """Chooses its colour."""


class Grid(NamedTuple):
    title: str
    cells: list[list[Cell]]

    @property
    def widest(self) -> int:
        return max(len(cell.label) for row in self.cells for cell in row)


def index_table(layout: Layout | Swizzled) -> list[list[int]]:
    """The first mode goes down, and the others across."""
    if layout.size > MOST_CELLS:
        raise LayoutError(f"a picture may have {MOST_CELLS:,} cells, but {layout} has {layout.size:,}")
    modes = (layout.layout if isinstance(layout, Swizzled) else layout).modes
    rows = modes[0].size if len(modes) > 1 else 1
    return [list(map(layout, range(row, layout.size, rows))) for row in range(rows)]


def layout_grid(layout: Layout | Swizzled) -> Grid:
    return Grid(str(layout), [[Cell(str(index), index) for index in row] for row in index_table(layout)])


def bank_grid(tile: Tile, layout: Layout | Swizzled) -> Grid:
    """A cell for each word, or each element if that is wider."""
    step = max(WORD // tile.element_bytes, 1)
    banks = ([index * tile.element_bytes // WORD % BANKS for index in row[::step]] for row in tile.indices(layout))
    return Grid(f"The banks of {layout}", [[Cell(str(bank), bank) for bank in row] for row in banks])


def fragment_grids(name: str, fragment: Fragment) -> list[Grid]:
    """One for each matrix."""
    count = fragment.layout.size // (fragment.rows * fragment.columns)

    def cell(*place: int) -> Cell:
        lane, element = fragment.holders[Place(*place)]
        return Cell(f"{lane}.{element}", lane)

    return [
        Grid(
            f"{name}{f', matrix {matrix}' * (count > 1)}: {fragment.type}, lane.element, {fragment.layout}",
            [[cell(row, column, matrix) for column in range(fragment.columns)] for row in range(fragment.rows)],
        )
        for matrix in range(count)
    ]


def terminal_text(grid: Grid) -> Text:
    text, width = Text(f"{grid.title}\n"), grid.widest
    for row in grid.cells:
        for cell in row:
            text.append(f" {cell.label:>{width}}", f"#000000 on {_colour(cell.group)}")
        text.append("\n")
    return text


def svg(grids: Sequence[Grid]) -> str:
    parts, top, right = [], _MARGIN, 0
    for grid in grids:
        width = (grid.widest + 1) * _CHARACTER_WIDTH
        parts.append(f'<text x="{_MARGIN}" y="{top + 14}">{escape(grid.title)}</text>')
        for row in grid.cells:
            top += _CELL_HEIGHT
            for column, cell in enumerate(row):
                left = _MARGIN + column * width
                parts.append(
                    f'<rect x="{left}" y="{top}" width="{width - 1}" height="{_CELL_HEIGHT - 1}" '
                    f'fill="{_colour(cell.group)}"/>'
                    f'<text x="{left + width // 2}" y="{top + 14}" text-anchor="middle">{escape(cell.label)}</text>'
                )
        top += 2 * _CELL_HEIGHT
        right = max(right, len(grid.cells[0]) * width, len(grid.title) * _CHARACTER_WIDTH)
    size = f'width="{right + 2 * _MARGIN}" height="{top - _CELL_HEIGHT + _MARGIN}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def _colour(group: int) -> str:
    """32 light colours, with neighbours far apart."""
    channels = colorsys.hls_to_rgb(group * 11 % 32 / 32, 0.72 + group % 2 * 0.12, 0.75)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
