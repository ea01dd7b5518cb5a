"""Values, instructions, blocks, functions and modules.

There are no use lists. A pass that needs users asks for them once, and replaces values in one sweep.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from heddle.errors import Location
from heddle.ir.debug import Declared
from heddle.ir.ops import OPS, Effect
from heddle.ir.types import I1, PTR, VOID, Type

Space = Literal["global", "constant", "shared", "local"]
GAP_BYTES = 64
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


class Value:
    __slots__ = ("type",)
    type: Type


class Const(Value):
    """A bit pattern, repeated in each lane unless `bits` is a tuple. Equal constants compare equal."""

    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int | tuple[int, ...]) -> None:
        self.type = type
        ones = (1 << type.bits) - 1
        if isinstance(bits, int):
            self.bits: int | tuple[int, ...] = bits & ones
        else:
            lanes = tuple(lane & ones for lane in bits)
            self.bits = lanes[0] if len(set(lanes)) == 1 else lanes

    @staticmethod
    def of_float(type: Type, number: float) -> Const:
        if type.kind == "bfloat":
            return Const(type, int.from_bytes(struct.pack("<f", number)[2:], "little"))
        return Const(type, int.from_bytes(struct.pack(_FLOAT_FORMATS[type.bits], number), "little"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and self.type is other.type and self.bits == other.bits

    def __hash__(self) -> int:
        return hash((self.type, self.bits))

    def __repr__(self) -> str:
        return f"{self.bits}:{self.type}"


class Undef(Value):
    """Any value that suits the compiler."""

    __slots__ = ()

    def __init__(self, type: Type) -> None:
        self.type = type


@cache
def undef(type: Type) -> Value:
    return Undef(type)


TRUE, FALSE = Const(I1, 1), Const(I1, 0)


def unsigned(value: Value) -> int | None:
    """The number in a constant whose lanes are all equal."""
    return value.bits if isinstance(value, Const) and isinstance(value.bits, int) else None


def signed(value: Value) -> int | None:
    number = unsigned(value)
    return None if number is None else to_signed(number, value.type.bits)


def to_signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


class Param(Value):
    """With a `size`, a kernel's parameter is a pointer to that many read-only bytes passed by value."""

    __slots__ = ("align", "size")

    def __init__(self, type: Type, size: int = 0, align: int = 0) -> None:
        self.type = type
        self.size = size
        self.align = align


class Instr(Value):
    """`targets` are a terminator's successors, or the blocks that a phi's arguments come from."""

    __slots__ = ("args", "attrs", "block", "location", "op", "targets")
    block: Block

    def __init__(
        self,
        op: str,
        type: Type,
        args: Iterable[Value] = (),
        attrs: Mapping[str, Any] | None = None,
        targets: Iterable[Block] = (),
        location: Location | None = None,
    ) -> None:
        self.op = op
        self.type = type
        self.args = list(args)
        self.attrs = dict(attrs) if attrs else {}
        self.targets = list(targets)
        self.location = location

    @property
    def is_pure(self) -> bool:
        """Whether the result depends on the operands alone."""
        return self.op in _PURE or "pure" in self.attrs

    @property
    def is_ordered(self) -> bool:
        """Whether this is an access that other threads may be watching."""
        return "volatile" in self.attrs or "order" in self.attrs

    @property
    def has_effect(self) -> bool:
        return (self.op in _EFFECTFUL and "pure" not in self.attrs) or self.is_ordered

    def incoming(self, block: Block) -> Value:
        return self.args[self.targets.index(block)]

    def add_incoming(self, block: Block, value: Value) -> None:
        self.targets.append(block)
        self.args.append(value)

    def remove_incoming(self, block: Block) -> Value:
        index = self.targets.index(block)
        del self.targets[index]
        return self.args.pop(index)

    def clone(self) -> Instr:
        return Instr(self.op, self.type, self.args, self.attrs, self.targets, self.location)

    def __repr__(self) -> str:
        return f"<{self.op} {self.type} {self.attrs or ''} at {self.location}>"


_PURE = frozenset(name for name, op in OPS.items() if op.is_pure)
_EFFECTFUL = frozenset(name for name, op in OPS.items() if op.effect & (Effect.WRITES | Effect.TERMINATOR))


def is_op(value: Value, *ops: str) -> Instr | None:
    return value if isinstance(value, Instr) and value.op in ops else None


def is_special(value: Value, *names: str) -> bool:
    """Whether it reads one of these registers. A name without an axis, such as "ctaid", stands for all three."""
    read = is_op(value, "special")
    return read is not None and (read.attrs["name"] in names or read.attrs["name"].partition(".")[0] in names)


def moved_type(access: Instr) -> Type:
    """What a load or a store moves."""
    return access.type if access.op == "load" else access.args[1].type


class Block:
    """A phi has one argument for each predecessor, however many edges come from it."""

    __slots__ = ("body", "phis", "terminator")
    terminator: Instr

    def __init__(self) -> None:
        self.phis: list[Instr] = []
        self.body: list[Instr] = []

    @property
    def successors(self) -> list[Block]:
        targets = self.terminator.targets
        return targets if len(targets) < 2 else list(dict.fromkeys(targets))

    def __iter__(self) -> Iterator[Instr]:
        yield from self.phis
        yield from self.body
        yield self.terminator

    def add(self, instr: Instr) -> Instr:
        instr.block = self
        if instr.op == "phi":
            self.phis.append(instr)
        elif instr.op in _TERMINATORS:
            self.terminator = instr
        else:
            self.body.append(instr)
        return instr

    def retarget(self, old: Block, new: Block) -> None:
        self.terminator.targets = [new if target is old else target for target in self.terminator.targets]

    def rename_predecessor(self, old: Block, new: Block) -> None:
        for phi in self.phis:
            phi.targets = [new if source is old else source for source in phi.targets]


_TERMINATORS = frozenset(name for name, op in OPS.items() if Effect.TERMINATOR in op.effect)


class Symbol(Value):
    """Something with a name and an address."""

    __slots__ = ("name",)
    name: str

    def __repr__(self) -> str:
        return f"@{self.name}"


class Variable(Symbol):
    """`data` is the initial contents, less trailing zeros; each of `pointers` is (position, symbol, addend).

    Shared memory that is sized at launch is `external`. `visible` variables are ones the host may ask for.
    """

    __slots__ = ("align", "data", "declared", "flags", "location", "pointers", "size", "source_name", "space")

    def __init__(self, name: str, space: Space, size: int, align: int, flags: Iterable[str] = ()) -> None:
        self.type = PTR
        self.name = name
        self.space = space
        self.size = size
        self.align = align
        self.flags = set(flags)
        self.data = b""
        self.pointers: list[tuple[int, Symbol, int]] = []
        self.source_name = ""
        self.location: Location | None = None
        self.declared: Declared | None = None

    @property
    def extent(self) -> int:
        """A `spaced` one is followed by a gap, in which the checker can tell a stray access."""
        return self.size + GAP_BYTES * ("spaced" in self.flags)


class Function(Symbol):
    """Without blocks, a declaration. The first block is the entry, and nothing jumps to it."""

    __slots__ = ("attrs", "blocks", "location", "params", "result")

    def __init__(self, name: str, params: Iterable[Param] = (), result: Type = VOID, **attrs: Any) -> None:
        self.type = PTR
        self.name = name
        self.params = list(params)
        self.result = result
        self.attrs = attrs
        self.blocks: list[Block] = []
        self.location: Location | None = None

    @property
    def is_kernel(self) -> bool:
        return "kernel" in self.attrs

    def new_block(self) -> Block:
        self.blocks.append(Block())
        return self.blocks[-1]

    def add_at_entry(self, instr: Instr) -> Instr:
        instr.block = self.blocks[0]
        instr.block.body.insert(0, instr)
        return instr

    def instructions(self) -> Iterator[Instr]:
        for block in self.blocks:
            yield from block.phis
            yield from block.body
            yield block.terminator

    def users(self) -> dict[Value, list[Instr]]:
        users: dict[Value, list[Instr]] = defaultdict(list)
        for instr in self.instructions():
            for arg in instr.args:
                users[arg].append(instr)
        return users

    def replace(self, replacements: Mapping[Value, Value]) -> None:
        """Rewrites every use, following chains, and drops the instructions that were replaced."""
        if not replacements:
            return
        for block in self.blocks:
            block.phis = [phi for phi in block.phis if phi not in replacements]
            block.body = [instr for instr in block.body if instr not in replacements]
            for instr in block:
                for index, arg in enumerate(instr.args):
                    if arg in replacements:
                        while arg in replacements:
                            arg = replacements[arg]
                        instr.args[index] = arg


@dataclass
class Module:
    functions: dict[str, Function] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_kernel and function.blocks]

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.blocks]

    def declare(self, name: str, params: Iterable[Type], result: Type, **attrs: Any) -> Function:
        if name not in self.functions:
            self.functions[name] = Function(name, map(Param, params), result, **attrs)
        return self.functions[name]
