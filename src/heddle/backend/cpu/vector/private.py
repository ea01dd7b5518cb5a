"""Lays out each thread's private memory within its gang's.

An array whose address does not escape is interleaved, `[word][lane]`, so that a uniform index is one contiguous
access. Any other is kept whole, `[lane][byte]`. Afterwards an alloca stands for the whole gang's storage.
"""

from __future__ import annotations

from collections.abc import Mapping

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Undef, Value, moved_type, undef
from heddle.ir.types import I32, PTR
from heddle.llvm.syntax import round_up
from heddle.passes.pointers import derived_pointers

_MAX_INTERLEAVED_BYTES = 1 << 20


def lay_out_private_memory(kernel: Function, lanes: int) -> None:
    allocas = [instr for instr in kernel.instructions() if instr.op == "alloca"]
    if not allocas:
        return
    users = kernel.users()
    interleaved: dict[Instr, tuple[Instr, int]] = {}
    """For each access, its alloca and the size of the words that are interleaved."""
    pointers: set[Instr] = set()
    for alloca in allocas:
        web = derived_pointers(alloca, users) if alloca.attrs["size"] <= _MAX_INTERLEAVED_BYTES else None
        if web and (accesses := _accesses(web, users)):
            word = max(accesses.values())
            interleaved.update(dict.fromkeys(accesses, (_widened(alloca, word, lanes), word)))
            pointers.update(web)
    _to_byte_offsets(pointers, users)
    placed: set[Instr] = set()

    def lay_out(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "alloca" and instr in pointers:
            return Const(I32, 0)
        if instr.op == "alloca":
            storage = builder.block.add(_widened(instr, instr.attrs["align"], lanes))
            return builder.offset(storage, builder.special("lane"), storage.attrs["size"] // lanes)
        if instr.op == "offset" and instr in pointers:
            step = builder.op("mul", builder.resize(instr.args[1], I32, signed=True), instr.attrs["scale"])
            return builder.op("add", instr.args[0], step)
        if instr in interleaved:
            storage, word = interleaved[instr]
            if storage not in placed:
                placed.add(kernel.add_at_entry(storage))
            instr.args[0] = builder.offset(
                storage, _interleave(builder, instr.args[0], moved_type(instr).size, word, lanes)
            )
        return None

    rewrite(kernel, lay_out)


def _widened(alloca: Instr, word: int, lanes: int) -> Instr:
    size = round_up(max(alloca.attrs["size"], 1), word) * lanes
    return Instr("alloca", PTR, (), {"size": size, "align": alloca.attrs["align"]}, (), alloca.location)


def _accesses(web: list[Instr], users: Mapping[Value, list[Instr]]) -> dict[Instr, int] | None:
    """The size of each access, if the pointers are only compared and used for aligned loads and stores."""
    members, sizes = set(web), {}
    for user in (user for pointer in web for user in users[pointer] if user not in members):
        if (
            user.op in ("load", "store")
            and members.isdisjoint(user.args[1:])
            and user.attrs["align"] >= moved_type(user).size
        ):
            sizes[user] = moved_type(user).size
        elif user.op != "icmp" or not members.issuperset(user.args):
            return None
    return sizes


def _to_byte_offsets(pointers: set[Instr], users: Mapping[Value, list[Instr]]) -> None:
    for pointer in pointers:
        pointer.type = I32
        if pointer.op in ("phi", "select"):
            pointer.args = [undef(I32) if isinstance(arg, Undef) and arg.type is PTR else arg for arg in pointer.args]
        for user in users[pointer]:
            # An offset, unlike an address, may be below zero.
            if user.op == "icmp" and user.attrs["predicate"][0] == "u":
                user.attrs["predicate"] = "s" + user.attrs["predicate"][1:]


def _interleave(builder: Builder, offset: Value, size: int, word: int, lanes: int) -> Value:
    own = builder.op("mul", builder.special("lane"), word)
    if size < word:
        own = builder.op("add", own, builder.op("and", offset, word - 1))
        offset = builder.op("and", offset, -word)
    return builder.op("add", builder.op("mul", offset, lanes), own)
