"""Stores a word whole where LLVM has cut it up to store its parts, as it does with a `half2` or a `uchar4`.

Vector units mask, scatter and interleave words far better than anything narrower. Private memory is left alone,
since its layout follows the size of its accesses.
"""

from __future__ import annotations

from heddle.ir.nodes import Function, Instr, Value, is_op, unsigned
from heddle.ir.types import I8, I16, I32
from heddle.passes.pointers import Spaces, strip_constant_offsets


def store_whole_words(function: Function) -> None:
    spaces: Spaces | None = None
    for block in function.blocks:
        dropped: set[Instr] = set()
        run: list[Instr] = []
        for instr in block.body:
            if instr.is_pure:
                continue
            part = _part(instr)
            run = [*run, instr] if part and run and _follows(instr, run) else [instr] if part and part[1] == 0 else []
            if part and run and part[1] + instr.args[1].type.size == I32.size:
                spaces = spaces or Spaces(function)
                if spaces[instr.args[0]] != "local":
                    instr.args, instr.attrs = [run[0].args[0], part[0]], run[0].attrs
                    dropped.update(run[:-1])
                run = []
        if dropped:
            block.body = [instr for instr in block.body if instr not in dropped]


def _part(store: Instr) -> tuple[Value, int] | None:
    """The word that a plain store writes a part of, and the byte of it where that part starts."""
    cut = is_op(store.args[1], "trunc") if store.op == "store" and not store.is_ordered else None
    if not cut or cut.type not in (I8, I16) or cut.args[0].type is not I32:
        return None
    if (shift := is_op(cut.args[0], "lshr")) and (bits := unsigned(shift.args[1])) in (8, 16, 24):
        return shift.args[0], bits // 8
    return (cut.args[0], 0) if store.attrs["align"] >= I32.size else None


def _follows(store: Instr, run: list[Instr]) -> bool:
    first, done = _part(run[0]), sum(earlier.args[1].type.size for earlier in run)
    base, start = strip_constant_offsets(run[0].args[0])
    is_next_part = first is not None and _part(store) == (first[0], done)
    return is_next_part and strip_constant_offsets(store.args[0]) == (base, start + done)
