"""What is known of pointers: the space that each points into, and whether an alloca's address escapes."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from heddle.ir.nodes import Const, Function, Instr, Space, Undef, Value, Variable, is_op, signed
from heddle.ir.types import PTR

_PASSES_ON = ("offset", "phi", "select")


class Spaces:
    """A pointer has the space of its roots, if they agree. A kernel's arguments point to global memory."""

    def __init__(self, function: Function) -> None:
        self._in_kernel = function.is_kernel
        derived = [i for i in function.instructions() if i.type is PTR and i.op in _PASSES_ON]
        self._possible: dict[Value, frozenset[Space | None]] = dict.fromkeys(derived, frozenset())
        changed = True
        while changed:
            changed = False
            for instr in derived:
                spaces = frozenset().union(*(self._lookup(arg) for arg in instr.args if arg.type is PTR))
                if spaces != self._possible[instr]:
                    self._possible[instr], changed = spaces, True

    def __getitem__(self, pointer: Value) -> Space | None:
        spaces = self._lookup(pointer)
        return next(iter(spaces)) if len(spaces) == 1 else None

    def _lookup(self, pointer: Value) -> frozenset[Space | None]:
        if pointer in self._possible:
            return self._possible[pointer]
        if isinstance(pointer, Undef):
            return frozenset()
        return frozenset([self._root_space(pointer)])

    def _root_space(self, root: Value) -> Space | None:
        if isinstance(root, Variable):
            return root.space
        if not isinstance(root, Instr):
            return "global" if self._in_kernel and not isinstance(root, Const) else None
        if root.op == "shared_pointer" or (root.op == "context" and root.attrs["name"] == "shared"):
            return "shared"
        return "local" if root.op == "alloca" else None


def derived_pointers(root: Instr, users: Mapping[Value, list[Instr]]) -> list[Instr] | None:
    """`root` and the pointers computed from it, or None if one of them also has another root."""
    web = possibly_derived_pointers(root, users)
    inputs = (arg for instr in web for arg in instr.args if arg.type is PTR and not isinstance(arg, Undef))
    return list(web) if all(arg in web for arg in inputs) else None


def possibly_derived_pointers(root: Instr, users: Mapping[Value, list[Instr]]) -> Collection[Instr]:
    web = {root: None}
    work = [root]
    while work:
        for user in users[work.pop()]:
            if user.op in _PASSES_ON and user not in web:
                web[user] = None
                work.append(user)
    return web


def strip_constant_offsets(pointer: Value) -> tuple[Value, int]:
    total = 0
    while (step := is_op(pointer, "offset")) and (index := signed(step.args[1])) is not None:
        pointer, total = step.args[0], total + index * step.attrs["scale"]
    return pointer, total
