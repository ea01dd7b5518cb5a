"""Appends instructions to a function, folding what is known and inferring types from the op table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from heddle.errors import Location
from heddle.ir.cfg import reverse_postorder
from heddle.ir.fold import simplify
from heddle.ir.nodes import Block, Const, Function, Instr, Value, unsigned
from heddle.ir.ops import COMMUTATIVE, OPS
from heddle.ir.types import I1, I8, I32, I64, PTR, VOID, Type

Operand = Value | int
"""A Python int stands for a constant of the type that the op's signature implies."""

NAMED_TYPES = {"void": VOID, "ptr": PTR, "i1": I1, "i8": I8, "i32": I32, "i64": I64}


class Builder:
    def __init__(self, function: Function, block: Block | None = None) -> None:
        self.function = function
        self.block = block or function.new_block()
        self.location: Location | None = None
        self._seen: dict[tuple[object, ...], Instr] = {}
        self._seen_in = self.block

    def op(self, name: str, /, *operands: Operand, type: Type | None = None, **attrs: Any) -> Value:
        row = OPS[name]
        args = _typed(row.operands, operands)
        if type is None:
            type = _result_type(row.operands, row.result, args)
        if not row.is_pure:
            return self.block.add(Instr(name, type, args, attrs, (), self.location))
        if name in COMMUTATIVE and isinstance(args[0], Const):
            args.reverse()
        if known := simplify(name, type, args, attrs):
            return known
        if self._seen_in is not self.block:
            self._seen, self._seen_in = {}, self.block
        key = (name, type, *args, *attrs.items())
        if key not in self._seen:
            self._seen[key] = self.block.add(Instr(name, type, args, attrs, (), self.location))
        return self._seen[key]

    def like(self, instr: Instr, args: Iterable[Value], type: Type | None = None) -> Value:
        """The same op as `instr`, on other operands."""
        return self.op(instr.op, *args, type=type or instr.type, **instr.attrs)

    def compare(self, predicate: str, left: Operand, right: Operand) -> Value:
        return self.op("icmp", left, right, predicate=predicate)

    def invert(self, value: Value) -> Value:
        return self.op("xor", value, -1)

    def resize(self, value: Value, scalar: Type, signed: bool = False) -> Value:
        name = "trunc" if scalar.bits < value.type.bits else "sext" if signed else "zext"
        return self.op(name, value, type=value.type.with_scalar(scalar))

    def bitcast(self, value: Value, type: Type) -> Value:
        """Reinterprets any value as another of its size, pointers included."""
        if value.type is type:
            return value
        if value.type.kind == "ptr":
            value = self.op("ptrtoint", value, type=value.type.with_scalar(I64))
        if type.kind == "ptr":
            return self.op("inttoptr", self.op("bitcast", value, type=type.with_scalar(I64)), type=type)
        return self.op("bitcast", value, type=type)

    def offset(self, pointer: Value, index: Operand, scale: int = 1, **attrs: Any) -> Value:
        if isinstance(index, int):
            index, scale = Const(I64, index * scale), 1
        lanes = pointer.type.lanes or index.type.lanes
        return self.op("offset", pointer, index, type=PTR.vector(lanes), scale=scale, **attrs)

    def load(self, type: Type, pointer: Value, align: int = 0, **attrs: Any) -> Value:
        return self.op("load", pointer, type=type, align=align or _natural_alignment(type), **attrs)

    def store(self, pointer: Value, value: Value, align: int = 0, **attrs: Any) -> None:
        self.op("store", pointer, value, align=align or _natural_alignment(value.type), **attrs)

    def alloca(self, size: int, align: int) -> Value:
        slot = Instr("alloca", PTR, (), {"size": size, "align": align}, (), self.location)
        return self.function.add_at_entry(slot)

    def call(self, callee: Function, *operands: Operand) -> Value:
        pairs = zip(operands, callee.params, strict=True)
        args = [Const(param.type, arg) if isinstance(arg, int) else arg for arg, param in pairs]
        attrs = {"pure": True} if "pure" in callee.attrs else {}
        return self.op("call", callee, *args, type=callee.result, **attrs)

    def special(self, name: str) -> Value:
        return self.op("special", name=name)

    def splat(self, value: Value, lanes: int) -> Value:
        return self.op("splat", value, type=value.type.vector(lanes))

    def extract(self, vector: Value, index: Operand) -> Value:
        return self.op("extract", vector, index, type=vector.type.scalar)

    def permute(self, first: Value, indices: Iterable[int], second: Value | None = None) -> Value:
        indices = tuple(indices)
        return self.op("permute", first, second or first, type=first.type.vector(len(indices)), indices=indices)

    def concatenate(self, parts: Sequence[Value]) -> Value:
        """Joins a power of two of vectors of one type."""
        if len(parts) == 1:
            return parts[0]
        low, high = self.concatenate(parts[: len(parts) // 2]), self.concatenate(parts[len(parts) // 2 :])
        return self.permute(low, range(2 * low.type.lanes), high)

    def phi(self, type: Type, incoming: Iterable[tuple[Block, Value]] = ()) -> Instr:
        phi = self.block.add(Instr("phi", type, location=self.location))
        for block, value in incoming:
            phi.add_incoming(block, value)
        return phi

    def end(self, name: str, *args: Value, targets: Iterable[Block] = (), **attrs: Any) -> None:
        self.block.add(Instr(name, VOID, args, attrs, targets, self.location))

    def jump(self, target: Block) -> None:
        self.end("jump", targets=[target])

    def branch(self, condition: Value, taken: Block, other: Block, **attrs: Any) -> None:
        self.end("branch", condition, targets=[taken, other], **attrs)

    @contextmanager
    def when(self, condition: Value, **attrs: Any) -> Iterator[None]:
        """What is built inside runs only if `condition` holds."""
        body, after = self.function.new_block(), self.function.new_block()
        self.branch(condition, body, after, **attrs)
        self.block = body
        yield
        if not hasattr(self.block, "terminator"):
            self.jump(after)
        self.block = after

    def either(
        self,
        condition: Value,
        taken: Callable[[], Sequence[Value]],
        other: Callable[[], Sequence[Value]],
        **attrs: Any,
    ) -> Sequence[Value]:
        """Builds both arms of a branch, and merges the values that they give."""
        if (known := unsigned(condition)) is not None:
            return taken() if known else other()
        starts = self.function.new_block(), self.function.new_block()
        self.branch(condition, *starts, **attrs)
        ends, results = [], []
        for start, arm in zip(starts, (taken, other), strict=True):
            self.block = start
            results.append(arm())
            ends.append(self.block)
        after = self.function.new_block()
        for self.block in ends:
            self.jump(after)
        self.block = after
        return [self.phi(pair[0].type, zip(ends, pair, strict=True)) for pair in zip(*results, strict=True)]

    def loop(self, initial: Sequence[Value], body: Callable[..., tuple[Value, Sequence[Value]]]) -> Sequence[Value]:
        """A do-while loop. `body` takes the carried values, and gives whether to go on and the next ones."""
        before, header = self.block, self.function.new_block()
        self.jump(header)
        self.block = header
        carried = [self.phi(value.type, [(before, value)]) for value in initial]
        again, updated = body(*carried)
        for phi, value in zip(carried, updated, strict=True):
            phi.add_incoming(self.block, value)
        after = self.function.new_block()
        self.branch(again, header, after)
        self.block = after
        return updated


def _natural_alignment(type: Type) -> int:
    size = type.scalar.size
    return size & -size


def _typed(letters: Sequence[str], operands: Sequence[Operand]) -> list[Value]:
    args: list[Value] = []
    for index, operand in enumerate(operands):
        if isinstance(operand, int):
            letter = letters[index]
            twins = (o for o, name in zip(operands, letters, strict=False) if name == letter)
            type = NAMED_TYPES.get(letter) or next((o.type for o in twins if isinstance(o, Value)), I32)
            operand = Const(type, operand)
        args.append(operand)
    return args


def _result_type(letters: Sequence[str], result: str, args: Sequence[Value]) -> Type:
    if result == "B":
        return args[0].type.with_scalar(I1)
    return NAMED_TYPES.get(result) or args[letters.index(result)].type


@contextmanager
def at_start(function: Function, block: Block | None = None) -> Iterator[Builder]:
    """Builds straight-line code ahead of a block's body; by default, the entry's."""
    block = block or function.blocks[0]
    body, block.body = block.body, []
    yield Builder(function, block)
    block.body += body


def rewrite(function: Function, rule: Callable[[Builder, Instr], Value | None]) -> None:
    """Offers each instruction that is neither phi nor terminator to `rule`.

    The rule builds a replacement, which may hold control flow, and returns its value (any value, for an op
    with no result), or returns None to keep the instruction. Returning the instruction itself drops it.
    """
    replacements: dict[Value, Value] = {}
    for block in reverse_postorder(function.blocks[0]):
        body, terminator = block.body, block.terminator
        block.body = []
        del block.terminator
        builder = Builder(function, block)
        for instr in body:
            if replacements:
                instr.args = [replacements.get(arg, arg) for arg in instr.args]
            builder.location = instr.location
            if (replacement := rule(builder, instr)) is None:
                builder.block.add(instr)
            elif replacement is not instr:
                replacements[instr] = replacement
        builder.block.add(terminator)
        if builder.block is not block:
            for successor in builder.block.successors:
                successor.rename_predecessor(block, builder.block)
    function.replace(replacements)
