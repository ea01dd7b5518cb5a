"""`load_matrix`, `store_matrix` and `mma`, exactly: the lanes publish what they hold, and each takes what it needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from heddle.backend.shader.products import multiply, packed_halves
from heddle.backend.shader.routines import Routines
from heddle.backend.shader.warps import WHOLE_WARP, by_lane, publish, received
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Function, Instr, Value
from heddle.ir.ops import MATRIX_OPS, WARP_SIZE
from heddle.ir.types import I16, I32
from heddle.layout.fragments import Place, matrix_rows
from heddle.passes.pointers import Spaces

_ROWS = 8


def lower_matrix_ops(function: Function, routines: Routines) -> None:
    ops = [instr for instr in function.instructions() if instr.op in MATRIX_OPS]
    if not ops:
        return
    spaces = Spaces(function)
    in_shared = {instr for instr in ops if instr.op != "mma" and spaces[instr.args[0]] == "shared"}
    results: dict[Value, Sequence[Value]] = {}

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "field" and instr.args[0] in results:
            return results[instr.args[0]][int(instr.attrs["index"])]
        if instr.op not in MATRIX_OPS:
            return None
        found = (
            multiply(builder, instr, routines) if instr.op == "mma" else _move_rows(builder, instr, instr in in_shared)
        )
        results[instr] = found
        return found[0] if len(found) == 1 else instr

    rewrite(function, lower)


@cache
def _row_places(transposed: bool, element: int) -> list[Place]:
    return [matrix_rows(1, transposed).place(each, element) for each in range(WARP_SIZE)]


def _move_rows(builder: Builder, instr: Instr, is_shared: bool) -> Sequence[Value]:
    (pointer, *registers), transposed = instr.args, "transposed" in instr.attrs
    count = len(registers) or len(instr.type.members) or 1
    offered = builder.op("shared_offset", pointer) if is_shared else pointer
    token = publish(builder, WHOLE_WARP, instr.op, [offered])

    def address(matrix: int, element: int) -> Value:
        places = _row_places(transposed, element)
        owner = by_lane(builder, [_ROWS * matrix + place.row for place in places])
        column = by_lane(builder, [place.column for place in places])
        row = received(builder, token, owner, 0, offered.type)
        return builder.offset(builder.op("shared_pointer", row) if is_shared else row, column, I16.size)

    if not registers and transposed:
        pairs = ([builder.load(I16, address(matrix, half)) for half in range(2)] for matrix in range(count))
        return [packed_halves(builder, *pair) for pair in pairs]
    if not registers:
        return [builder.load(I32, address(matrix, 0)) for matrix in range(count)]
    for matrix, register in enumerate(registers):
        for half in range(1 + transposed):
            part = builder.resize(builder.op("lshr", register, 16 * half), I16 if transposed else I32)
            builder.store(address(matrix, half), part)
    builder.op("sync_warp", WHOLE_WARP)
    return []
