"""`wgmma` on the fiber engine. Each thread puts its registers where they belong in its warpgroup's
`HeddleWarpgroupTile`, and takes the sums back once the runtime has multiplied.

A place in the tile belongs to one thread in every form, so a thread may go on to the next product at once.
"""

from __future__ import annotations

from collections.abc import Iterable

from heddle.backend.cpu import abi
from heddle.backend.cpu.environment import read_field
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Module, Value
from heddle.ir.types import I32, I64, PTR
from heddle.layout.fragments import WGMMA, Fragment

_THREADS, _MAX_WARPGROUPS, _ROWS = 128, 8, 64
_SUM_ROW_BYTES, _A_ROW_BYTES = 1024, 32
TILE_BYTES = _ROWS * (_SUM_ROW_BYTES + _A_ROW_BYTES)


def tile_bytes(functions: Iterable[Function]) -> int:
    """The scratch memory that a block needs to run these."""
    return _MAX_WARPGROUPS * TILE_BYTES * any(map(_multiplies, functions))


def _multiplies(function: Function) -> bool:
    return any(instr.op == "wgmma" for instr in function.instructions())


def lower_warpgroup_products(function: Function, module: Module, thread: Value) -> None:
    sums: dict[Value, list[Value]] = {}

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "wgmma":
            sums[instr] = _multiply(builder, instr, module, thread)
            return instr
        return sums[instr.args[0]][instr.attrs["index"]] if instr.op == "field" and instr.args[0] in sums else None

    if _multiplies(function):
        rewrite(function, lower)


def _multiply(builder: Builder, instr: Instr, module: Module, thread: Value) -> list[Value]:
    wgmma, (accumulates, b, *rest) = WGMMA[instr.attrs["form"]], instr.args
    a, sums = rest[: -wgmma.d.registers], rest[-wgmma.d.registers :]
    rank = read_field(builder, abi.THREAD, thread, "rank")
    scratch = builder.op("context", type=PTR, name="scratch")
    tile = builder.offset(scratch, builder.op("udiv", rank, _THREADS), TILE_BYTES)
    flags: int = sum(abi.ProductFlags[name.upper()] for name in instr.attrs if name != "form")
    if len(a) > 1:
        start = builder.offset(tile, _ROWS * _SUM_ROW_BYTES)
        for place, register in zip(
            _places(builder, wgmma.a, rank, start, _A_ROW_BYTES, wgmma.a.bits // 8), a, strict=True
        ):
            builder.store(place, register)
        a, flags = [Const(I64, 0)], flags | abi.ProductFlags.A_IN_REGISTERS
    places = _places(builder, wgmma.d, rank, tile, _SUM_ROW_BYTES, I32.size)
    for place, register in zip(places, sums, strict=True):
        builder.store(place, register)
    types = map(abi.ELEMENTS.index, (wgmma.d_type, wgmma.a_type, wgmma.b_type))
    all_flags = builder.op("select", accumulates, Const(I32, int(flags | abi.ProductFlags.ACCUMULATE)), int(flags))
    builder.call(abi.entry_point(module, "fiber_warpgroup_mma"), thread, tile, a[0], b, wgmma.n, *types, all_flags)
    return [builder.load(register.type, place) for place, register in zip(places, sums, strict=True)]


def _places(builder: Builder, fragment: Fragment, rank: Value, matrix: Value, pitch: int, size: int) -> list[Value]:
    """Where each register of the thread goes, in a matrix with so many bytes to a row and to a column."""

    def distance(lane: int, element: int) -> int:
        row, column, _ = fragment.place(lane, element)
        return row * pitch + column * size

    unit = 1
    for mode in fragment.layout.modes[0].modes:
        digit = builder.op("urem", builder.op("udiv", rank, unit), mode.size)
        matrix, unit = builder.offset(matrix, digit, distance(unit, 0)), unit * mode.size
    return [builder.offset(matrix, distance(0, e)) for e in range(0, fragment.elements, fragment.elements_a_register)]
