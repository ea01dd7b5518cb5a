"""What every GEMM kernel is given. A field that the plan does not work out is a constant."""

from __future__ import annotations

from typing import Any, NamedTuple

import heddle as hd
from heddle.language.primitives import contained, intrinsic


class Factor(NamedTuple):
    """A, or the transpose of B: `extent` lines, each as long as the product is deep. Strides count elements."""

    data: Any
    extent: Any
    line_stride: Any
    depth_stride: Any
    batch_stride: Any
    conversion: Any
    """None, or the name and the result type of a linked function that each element goes through."""

    def address(self, batch: int, line: int, depth: int) -> Any:
        offset = hd.i64(line) * self.line_stride + hd.i64(depth) * self.depth_stride
        return self.data + (hd.i64(batch) * self.batch_stride + offset)

    def element(self, batch: int, line: int, depth: int) -> Any:
        with hd.unsafe():
            stored = self.address(batch, line, depth)[0]
            return stored if self.conversion is None else intrinsic(*self.conversion, stored)


class Addend(NamedTuple):
    """A matrix that a linked epilogue takes an element of."""

    data: Any
    row_stride: Any
    column_stride: Any
    batch_stride: Any
    is_matrix: Any
    """Its rows are dense, and differ."""

    def address(self, batch: int, row: int, column: int) -> Any:
        offset = hd.i64(row) * self.row_stride + hd.i64(column) * self.column_stride
        return self.data + (hd.i64(batch) * self.batch_stride + offset)


class Output(NamedTuple):
    """Its rows are dense. It becomes `epilogue(alpha * sum + beta * old)`, in the type of `alpha`."""

    data: Any
    rows: Any
    columns: Any
    row_stride: Any
    batch_stride: Any
    alpha: Any
    beta: Any
    epilogue: Any
    coordinates: Any
    """How many the epilogue takes: none, the row and the column, or those and the batch."""
    is_transposed: Any
    """The caller's rows are these columns."""
    linked: Any
    """None, or the name of a function that does it all instead, from the sum, `addends` and `scalars`."""
    addends: Any
    scalars: Any

    def address(self, batch: int, row: int, column: int) -> Any:
        return self.data + (hd.i64(batch) * self.batch_stride + hd.i64(row) * self.row_stride + column)

    def has(self, row: int, column: int) -> Any:
        return (row < self.rows) & (column < self.columns)

    def inputs(self, batch: int, places: Any, are_inside: Any) -> Any:
        """For each of a tuple of places, its element of each addend."""
        with hd.unsafe():
            if len(self.addends) == 0 or are_inside:
                return tuple(tuple(each.address(batch, *at)[0] for each in self.addends) for at in places)
            nearest = ((min(row, self.rows - 1), min(column, self.columns - 1)) for row, column in places)
            return tuple(tuple(each.address(batch, *at)[0] for each in self.addends) for at in nearest)

    def finished(self, sums: Any, inputs: Any, batch: int, places: Any) -> Any:
        """The new elements for a tuple of sums at a tuple of places, which may lie outside."""
        with hd.unsafe():
            if self.linked is not None:
                pairs = zip(sums, inputs, strict=True)
                return tuple(
                    intrinsic(self.linked, self.data.dtype, total, *own, *self.scalars) for total, own in pairs
                )
            values = tuple(self.alpha * total for total in sums)
            if self.beta != 0:
                olds = (self.address(batch, *at)[0] if self.has(*at) else self.data.dtype(0) for at in places)
                values = tuple(value + self.beta * old for value, old in zip(values, olds, strict=True))
            if self.epilogue is not None:
                pairs = zip(values, places, strict=True)
                values = tuple(
                    self.through_epilogue(value, batch, *at) if self.has(*at) else value for value, at in pairs
                )
            return tuple(self.data.dtype(value) for value in values)

    def through_epilogue(self, value: Any, batch: int, row: int, column: int) -> Any:
        place = (column, row, hd.i32(batch)) if self.is_transposed else (row, column, hd.i32(batch))
        with hd.unsafe():
            return contained(self.epilogue, value, *place[: self.coordinates])

    def store(self, sums: Any, batch: int, places: Any) -> None:
        with hd.unsafe():
            inputs = self.inputs(batch, places, False)
            for value, at in zip(self.finished(sums, inputs, batch, places), places, strict=True):
                if self.has(*at):
                    self.address(batch, *at)[0] = value


@hd.device
def pieces(extent: int, size: int) -> int:
    return (hd.u32(extent) + (size - 1)) // hd.u32(size)


@hd.device
def tile_at(number: int, out: Output, rows: int, columns: int, band: int) -> tuple[int, int, int]:
    """The batch, first row and first column. Tiles go down `band` of them at a time, so that neighbours share loads."""
    down, across = pieces(out.rows, rows), pieces(out.columns, columns)
    batch, rest = divmod(hd.u32(number), max(down * across, 1))
    group, within = divmod(rest, max(band * across, 1))
    column, row = divmod(within, max(min(down - group * band, band), 1))
    return hd.i32(batch), hd.i32((group * band + row) * rows), hd.i32(column * columns)
