"""Gives the values of some types another representation, of one or several values each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Undef, Value, undef
from heddle.ir.types import Type


class Parts(Value):
    """Stands for a value until all its uses are rewritten."""

    __slots__ = ("parts",)

    def __init__(self, type: Type, parts: Sequence[Value]) -> None:
        self.type = type
        self.parts = tuple(parts)


class Representation:
    """A subclass says how types and constants split, and rewrites the ops that are more than moves."""

    def types(self, type: Type) -> Sequence[Type] | None:
        raise NotImplementedError

    def constant(self, constant: Const) -> Sequence[Value]:
        raise NotImplementedError

    def lower(self, builder: Builder, instr: Instr) -> Sequence[Value] | Value | None:
        """Gives the parts of the result, the result itself if its type stays, or None to keep the op."""
        raise NotImplementedError

    def parts(self, value: Value) -> Sequence[Value]:
        if isinstance(value, Parts):
            return value.parts
        if not (types := self.types(value.type)):
            return [value]
        if isinstance(value, Undef):
            return [undef(type) for type in types]
        assert isinstance(value, Const), value
        return self.constant(value)

    def apply(self, function: Function, given: Mapping[Value, Value] | None = None) -> None:
        """`given` has the parts of parameters and symbols."""
        replacements = dict(given or {})
        index_of: dict[Instr, int] = {}
        for block in function.blocks:
            for phi in list(block.phis):
                if types := self.types(phi.type):
                    phis = [block.add(Instr("phi", type, phi.args, None, phi.targets, phi.location)) for type in types]
                    index_of.update((each, index) for index, each in enumerate(phis))
                    replacements[phi] = Parts(phi.type, phis)
        function.replace(replacements)
        rewrite(function, self._rule)
        for phi, index in index_of.items():
            phi.args = [self.parts(arg)[index] for arg in phi.args]
        for block in function.blocks:
            block.terminator.args = [part for arg in block.terminator.args for part in self.parts(arg)]

    def _rule(self, builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "select" and self.types(instr.type):
            pairs = zip(*map(self.parts, instr.args[1:]), strict=True)
            return Parts(instr.type, [builder.op("select", instr.args[0], *pair) for pair in pairs])
        result = self.lower(builder, instr)
        return result if result is None or isinstance(result, Value) else Parts(instr.type, result)
