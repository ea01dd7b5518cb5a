"""How the threads of a block are arranged into gangs, and which arrangements a kernel is built for."""

from __future__ import annotations

from dataclasses import dataclass

from heddle.backend.cpu.abi import VersionKind
from heddle.ir.nodes import Function
from heddle.ir.ops import WARP_OPS, WARP_SIZE
from heddle.passes import lane_shape
from heddle.passes.lane_shape import Shape, trailing_zeros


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
        return "any" if self.kind is VersionKind.RANKED_GANGS else f"{self.columns}x{self.rows}"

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
            "tid.y": Shape(
                one_group, tuple(lane // self.columns for lane in lanes), trailing_zeros(self.rows)
            ),
            "tid.z": lane_shape.uniform(self.lanes),
        }


def choose_geometries(kernel: Function) -> list[Geometry]:
    """Gangs must be warps only if the kernel can tell. Otherwise any tile of threads will do."""
    specials = {instr.attrs["name"] for instr in kernel.instructions() if instr.op == "special"}
    has_rows = "tid.y" in specials
    sees_warps = not specials.isdisjoint(("laneid", "warpid")) or any(
        instr.op in WARP_OPS for instr in kernel.instructions()
    )
    if sees_warps:
        widths = (32, 16) if has_rows else (32,)
        whole = [Geometry(VersionKind.WHOLE_WARPS, width, WARP_SIZE // width) for width in widths]
        return [*whole, Geometry(VersionKind.RANKED_GANGS, WARP_SIZE)]
    widths = (32, 16, 8) if has_rows else (32,)
    return [Geometry(VersionKind.TILED_GANGS, width, WARP_SIZE // width) for width in widths]
