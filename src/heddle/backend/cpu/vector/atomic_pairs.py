"""Adds to two neighbouring floats with one locked instruction, as for a force's `x` and `y`.

x86 has no atomic float addition, so each is a swap anyway, and a swap of eight bytes costs what one of four does.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from heddle.backend.cpu.vector.atomics import ask_for_lines
from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.lines import CACHE_LINE
from heddle.backend.cpu.vector.scattered import Addresses
from heddle.ir.nodes import Block, Instr, Value, undef
from heddle.ir.types import F32, I64
from heddle.passes.pointers import Spaces, strip_constant_offsets

Pair = tuple[Instr, Instr]
"""Two additions in the order of the source, the second at the higher address."""


def find_pairs(gang: Gang, block: Block, spaces: Spaces, users: Mapping[Value, list[Instr]]) -> Iterator[Pair]:
    def is_candidate(instr: Instr) -> bool:
        if instr.op != "atomic" or instr.attrs["operation"] != "fadd" or instr.type is not F32 or users[instr]:
            return False
        return spaces[instr.args[0]] == "global" and not gang.uniformity.is_uniform(instr.args[0])

    first = None
    for instr in block.body if gang.target.is_x86 else ():
        if not is_candidate(instr):
            first = first if instr.is_pure else None
        elif first and _follows(instr.args[0], first.args[0]):
            yield first, instr
            first = None
        else:
            first = instr


def _follows(pointer: Value, other: Value) -> bool:
    base, offset = strip_constant_offsets(other)
    return strip_constant_offsets(pointer) == (base, offset + F32.size)


def emit_pair(gang: Gang, pair: Pair) -> None:
    builder, addresses = gang.builder, Addresses(gang, pair[0].args[0])

    def apart(address: Value, amounts: Sequence[Value]) -> Sequence[Value]:
        for n, (add, amount) in enumerate(zip(pair, amounts, strict=True)):
            builder.like(add, [builder.offset(address, n, F32.size), amount])
        return []

    def together(address: Value, amounts: Sequence[Value]) -> Sequence[Value]:
        both = undef(F32.vector(2))
        for n, amount in enumerate(amounts):
            both = builder.op("insert", both, amount, n)

        def attempt(expected: Value) -> tuple[Value, Sequence[Value]]:
            sums = builder.op("fadd", builder.bitcast(expected, both.type), both)
            found = builder.op("cas", address, expected, builder.bitcast(sums, I64), order="seq_cst")
            return builder.compare("ne", found, expected), [found]

        builder.loop([builder.load(I64, address, order="relaxed")], attempt)
        return []

    def add_both(at: Value, *amounts: Value) -> Sequence[Value]:
        # An unaligned swap is atomic too, but across two lines it would lock the whole machine's memory.
        address = addresses.of(at)
        place = builder.op("and", builder.op("ptrtoint", address, type=I64), CACHE_LINE - 1)
        is_in_one_line = builder.compare("ule", place, CACHE_LINE - I64.size)
        return builder.either(is_in_one_line, lambda: together(address, amounts), lambda: apart(address, amounts))

    ask_for_lines(gang, pair[0], addresses)
    gang.each_lane([addresses.lanes, *(gang.compact(add.args[1]) for add in pair)], [], add_both)
    for add in pair:
        gang.note_slow(add, "atomic", "threads update different addresses, one at a time")
