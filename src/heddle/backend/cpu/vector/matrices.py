"""Tensor-core ops for a gang that is one warp.

Between barriers in one block of the code, a factor is unpacked once for all the `mma` that use it, and a sum that
goes from one `mma` to the next stays in its buffer.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import count
from typing import NamedTuple

from heddle.backend.cpu.matrix.products import FACTORS, SUM_BYTES, Product, load_registers, store_registers
from heddle.backend.cpu.matrix.rows import ROWS, load_matrices, store_matrices
from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.scattered import Addresses
from heddle.ir.nodes import Block, Instr, Module, Value, is_op
from heddle.ir.ops import BARRIERS
from heddle.passes.pointers import strip_constant_offsets


class _Slot(NamedTuple):
    number: int
    is_filled: bool


class Matrices:
    def __init__(self, gang: Gang, module: Module) -> None:
        self.gang = gang
        self.builder = gang.builder
        self.module = module
        self._slots: dict[Instr, list[_Slot]] = {}
        """The buffers of each `mma`'s A, B and sums."""

    def plan(self, block: Block) -> None:
        stretch: list[Instr] = []
        for instr in block:
            if instr.op == "mma":
                stretch.append(instr)
            elif instr.op in BARRIERS or instr is block.terminator:
                self._assign_slots(stretch)
                stretch = []

    def _assign_slots(self, stretch: Sequence[Instr]) -> None:
        """A linear scan. What a buffer holds is named by the registers of a factor, or by a chain's first `mma`."""
        chains: dict[Value, Instr] = {}
        contents: dict[Instr, list[Hashable]] = {}
        for mma in stretch:
            a, b, addends = Product(mma.attrs).operands(mma.args)
            chains[mma] = chains.pop(_producer(addends) or mma, mma)
            contents[mma] = [("a", mma.attrs["form"], *a), ("b", mma.attrs["form"], *b), chains[mma]]
        last_uses = {content: mma for mma in stretch for content in contents[mma]}
        held: dict[Hashable, int] = {}
        for mma in stretch:
            self._slots[mma] = []
            for content in contents[mma]:
                is_filled = content in held
                if not is_filled:
                    held[content] = next(number for number in count() if number not in held.values())
                self._slots[mma].append(_Slot(held[content], is_filled))
            held = {content: number for content, number in held.items() if last_uses[content] is not mma}

    def emit(self, instr: Instr) -> list[Value]:
        """Gives the vector of each result."""
        gang, transposed = self.gang, "transposed" in instr.attrs
        if instr.op == "mma":
            return self._multiply(instr)
        pointer, *registers = instr.args
        if instr.op == "load_matrix":
            return load_matrices(self.builder, self._rows(pointer, len(instr.type.members) or 1), transposed)
        store_matrices(self.builder, self._rows(pointer, len(registers)), [*map(gang.vector, registers)], transposed)
        return []

    def _multiply(self, mma: Instr) -> list[Value]:
        gang, builder, product, slots = self.gang, self.builder, Product(mma.attrs), self._slots[mma]
        sizes = (*map(product.factor_bytes, FACTORS), SUM_BYTES)
        a, b, sums = (gang.buffer(f"matrix{slot.number}", size) for slot, size in zip(slots, sizes, strict=True))
        *factors, addends = product.operands(mma.args)
        for factor, registers, slot, buffer in zip(FACTORS, factors, slots, (a, b), strict=False):
            if not slot.is_filled:
                product.unpack(builder, factor, [*map(gang.vector, registers)], buffer)
        if not slots[2].is_filled:
            store_registers(builder, sums, [*map(gang.vector, addends)])
        builder.call(product.function(self.module, gang.target.vector_bytes), sums, a, b)
        return load_registers(builder, sums, mma.type.members)

    def _rows(self, pointer: Value, matrices: int) -> list[Value]:
        gang, lanes = self.gang, range(ROWS * matrices)
        if (form := gang.form(pointer)) and not form.shape.guarded:
            return [gang.scalar(pointer, lane) for lane in lanes]
        addresses = Addresses(gang, *strip_constant_offsets(pointer))
        return [addresses.of(lane) for lane in gang.take_apart(addresses.lanes, lanes)]


def _producer(registers: Sequence[Value]) -> Value | None:
    """The op whose results these are, all of them and in order."""
    fields = [is_op(register, "field") for register in registers]
    if not (first := fields[0]) or len(first.args[0].type.members) != len(fields):
        return None
    in_order = all(f and f.args[0] is first.args[0] and f.attrs["index"] == i for i, f in enumerate(fields))
    return first.args[0] if in_order else None
