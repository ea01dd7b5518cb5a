"""Removes copies of read-only kernel parameters, and turns copies and fills into loads and stores."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Param, Value, is_op, unsigned
from heddle.ir.types import I32, I64, PTR, Type, integer
from heddle.passes.pointers import Spaces, possibly_derived_pointers, strip_constant_offsets

_MAX_UNROLLED_WORDS = 32


def forward_parameters(kernel: Function) -> None:
    """Each thread has its own copy of a struct parameter. If none writes it, all can read the original."""
    users = kernel.users()
    replacements: dict[Value, Value] = {}
    for param in kernel.params:
        for copy in users[param] if param.size else ():
            slot = is_op(copy.args[0], "alloca") if copy.op == "copy" else None
            web = possibly_derived_pointers(slot, users) if slot else None
            if slot and web and all(u is copy or u in web or _only_reads(u, p) for p in web for u in users[p]):
                replacements[slot] = replacements[copy] = param
    kernel.replace(replacements)
    for load in kernel.instructions():
        if load.op == "load":
            base, at = strip_constant_offsets(load.args[0])
            if isinstance(base, Param) and 0 <= at <= base.size - load.type.size:
                load.attrs = {"align": load.attrs["align"], "pure": True}


def _only_reads(user: Instr, pointer: Value) -> bool:
    return user.op in ("load", "icmp") or (user.op == "copy" and user.args[0] is not pointer)


def is_short_copy(instr: Instr) -> bool:
    """Whether this copies a few pieces of 16 bytes, which any target can move without taking them apart."""
    return instr.op == "copy" and unsigned(instr.args[2]) in (16, 32, 48, 64) and "overlap" not in instr.attrs


def expand_bulk_memory(function: Function, only_private: bool = False) -> None:
    """Short ones are unrolled. Long ones of private memory become loops, so that the address does not escape."""
    if not any(instr.op in ("copy", "fill") for instr in function.instructions()):
        return
    spaces = Spaces(function)

    def expand(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in ("copy", "fill") or (size := unsigned(instr.args[2])) is None:
            return None
        if only_private and any(spaces[arg] != "local" for arg in instr.args if arg.type is PTR):
            return None
        if is_short_copy(instr) and "local" not in (spaces[instr.args[0]], spaces[instr.args[1]]):
            return None
        word = integer(8 * min(instr.attrs["align"], size & -size or 1, 4))
        count = size // word.size
        if count <= _MAX_UNROLLED_WORDS:
            _move(builder, instr, word, [Const(I64, index) for index in range(count)])
        elif "overlap" not in instr.attrs and "local" in (spaces[instr.args[0]], spaces[instr.args[1]]):

            def step(index: Value) -> tuple[Value, Sequence[Value]]:
                _move(builder, instr, word, [index])
                following = builder.op("add", index, 1)
                return builder.compare("ult", following, count), [following]

            builder.loop([Const(I32, 0)], step)
        else:
            return None
        return instr

    rewrite(function, expand)


def _move(builder: Builder, instr: Instr, word: Type, indices: Sequence[Value]) -> None:
    target, source = instr.args[:2]
    if instr.op == "fill":
        values = [builder.op("mul", builder.resize(source, word), 0x01010101)] * len(indices)
    else:
        values = [builder.load(word, builder.offset(source, index, word.size)) for index in indices]
    for index, value in zip(indices, values, strict=True):
        builder.store(builder.offset(target, index, word.size), value)
