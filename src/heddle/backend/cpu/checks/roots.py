"""Which variable each pointer comes from. Where that is known, bounds are checked against it, however far off."""

from __future__ import annotations

from heddle.ir.nodes import Function, Instr, Param, Undef, Value, Variable
from heddle.ir.types import PTR

_PASSES_ON = ("offset", "phi", "select")
_ONLY_ACCESSES = ("load", "copy", "fill", "icmp", "in_space", "prefetch")


def _is_object(value: Value) -> bool:
    if isinstance(value, Variable):
        return "external" not in value.flags
    return value.op == "alloca" if isinstance(value, Instr) else isinstance(value, Param) and value.size > 0


class Roots:
    def __init__(self, function: Function) -> None:
        self._function = function
        derived = [instr for instr in function.instructions() if instr.type is PTR and instr.op in _PASSES_ON]
        self._sources: dict[Value, frozenset[Value | None]] = dict.fromkeys(derived, frozenset())
        changed = True
        while changed:
            changed = False
            for instr in derived:
                found = frozenset().union(*(self._lookup(arg) for arg in instr.args if arg.type is PTR))
                if found != self._sources[instr]:
                    self._sources[instr], changed = found, True

    def __getitem__(self, pointer: Value) -> Value | None:
        sources = self._lookup(pointer)
        return next(iter(sources)) if len(sources) == 1 else None

    def lost_track_of(self) -> set[Value | None]:
        """The objects that a pointer with no single root may reach."""
        lost: set[Value | None] = set()
        for instr in self._function.instructions():
            if instr.op in _PASSES_ON and instr.type is PTR:
                lost.update(() if self[instr] else self._lookup(instr))
            elif instr.op not in _ONLY_ACCESSES:
                kept = instr.args[1:] if instr.op in ("store", "atomic", "cas") else instr.args
                lost.update(root for arg in kept if arg.type is PTR for root in self._lookup(arg))
        return lost

    def _lookup(self, pointer: Value) -> frozenset[Value | None]:
        if pointer in self._sources:
            return self._sources[pointer]
        return frozenset() if isinstance(pointer, Undef) else frozenset([pointer if _is_object(pointer) else None])
