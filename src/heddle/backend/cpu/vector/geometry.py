"""How the threads of a block are arranged into gangs, and which arrangements a kernel is built for."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from heddle.backend.cpu.abi import VersionKind
from heddle.ir.nodes import Function
from heddle.ir.ops import WARP_OPS, WARP_SIZE
from heddle.launches import BlockShape
from heddle.passes import lane_shape
from heddle.passes.lane_shape import Shape, trailing_zeros

_WIDTHS = (32, 16, 8)
_SMALL_KERNEL = 300


@dataclass(frozen=True)
class Geometry:
    kind: VersionKind
    columns: int
    rows: int = 1

    @property
    def lanes(self) -> int:
        return self.columns * self.rows

    @property
    def name(self) -> str:
        return "ranked" if self.kind is VersionKind.RANKED_GANGS else f"{self.columns}x{self.rows}"

    def index_shapes(self) -> dict[str, Shape | None]:
        """`lane` is a thread's place in its gang, which is `laneid` wherever gangs are warps."""
        lanes = range(self.lanes)
        shapes: dict[str, Shape | None] = dict.fromkeys(("lane", "laneid"), lane_shape.known(lanes))
        shapes["warpid"] = lane_shape.uniform(self.lanes)
        if self.kind is VersionKind.RANKED_GANGS:
            return shapes | dict.fromkeys(("tid.x", "tid.y", "tid.z"))
        one_group = (0,) * self.lanes
        column_align = trailing_zeros(self.columns)
        if self.kind is VersionKind.WHOLE_WARPS:
            shapes["ntid.x"] = lane_shape.uniform(self.lanes, column_align)
            column_align = column_align if self.rows == 1 else lane_shape.ZERO_BASE
        return shapes | {
            "tid.x": Shape(one_group, tuple(lane % self.columns for lane in lanes), column_align),
            "tid.y": Shape(one_group, tuple(lane // self.columns for lane in lanes), trailing_zeros(self.rows)),
            "tid.z": lane_shape.uniform(self.lanes),
        }


def choose_geometries(kernel: Function, launched: Collection[BlockShape], allow_fibers: bool) -> list[Geometry]:
    """Gangs must be warps only if the kernel can tell. Otherwise any tile of threads will do.

    Each version costs build time. So the shapes that the kernel is known to be `launched` with decide, and one
    that is not known gets the usual widths. With `allow_fibers`, the list need not fit every shape.
    """
    instructions = list(kernel.instructions())
    specials = {instr.attrs["name"] for instr in instructions if instr.op == "special"}
    sees_warps = not specials.isdisjoint(("laneid", "warpid")) or any(i.op in WARP_OPS for i in instructions)
    # Old code talks across a warp through volatile memory. In a 1D block, a 32x1 tile is a warp already.
    sees_warps |= not specials.isdisjoint(("tid.y", "tid.z")) and any("volatile" in i.attrs for i in instructions)
    usual = _WIDTHS if len(instructions) <= _SMALL_KERNEL else _WIDTHS[:2]
    widths: set[int | None] = set()
    for width, height in launched or [(None, None)]:
        if "tid.y" not in specials and not sees_warps:
            widths.add(WARP_SIZE)
        elif width is None:
            widths.update(usual if "tid.y" in specials and height != 1 else [WARP_SIZE])
        else:
            widths.add((_warp_width if sees_warps else _tile_width)(width, height or WARP_SIZE))
    kind = VersionKind.WHOLE_WARPS if sees_warps else VersionKind.TILED_GANGS
    chosen = [Geometry(kind, width, WARP_SIZE // width) for width in _WIDTHS if width in widths]
    if sees_warps and (None in widths or not allow_fibers):
        chosen.append(Geometry(VersionKind.RANKED_GANGS, WARP_SIZE))
    return chosen


def _tile_width(width: int, height: int) -> int:
    """The widest of those that need the fewest gangs."""
    return min(_WIDTHS, key=lambda columns: math.ceil(width / columns) * math.ceil(height * columns / WARP_SIZE))


def _warp_width(width: int, height: int) -> int | None:
    if width % WARP_SIZE == 0:
        return WARP_SIZE
    return width if width in _WIDTHS and width * height % WARP_SIZE == 0 else None
