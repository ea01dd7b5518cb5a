"""The table of instructions. Each row is a form, written much as in the PTX manual, and a rule.

    @computes("mul lo|hi|wide sat? s32|u32")
    def _multiply(ptx: Instruction, half: str, sat: str, type: PtxType) -> Value: ...

The first word lists opcodes. Each other word is a slot, which takes one of its modifiers, or none if it ends
in `?`. Modifiers may come in any order, except that types keep that of their slots. The rule gets what filled
each slot: a `PtxType`, another modifier's text, or the empty string. The first form that fits is used.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from heddle.ir.nodes import Value
from heddle.llvm.call_site import unsupported
from heddle.llvm.inline_ptx.syntax import Statement
from heddle.llvm.inline_ptx.types import TYPES, PtxType

Rule = Callable[..., Value | None]
"""A value that it returns goes to the first operand."""

_R = TypeVar("_R", bound=Rule)
Filling = list[PtxType | str]


@dataclass(frozen=True)
class Form:
    slots: tuple[frozenset[str], ...]
    """An optional slot holds the empty string too."""
    rule: Rule
    has_effect: bool

    def fill(self, modifiers: Sequence[str]) -> Filling | None:
        filled, last_type = [""] * len(self.slots), 0
        for modifier in modifiers:
            start = last_type if modifier in TYPES else 0
            free = (i for i in range(start, len(filled)) if modifier in self.slots[i] and not filled[i])
            if (index := next(free, None)) is None:
                return None
            filled[index] = modifier
            last_type = index if modifier in TYPES else last_type
        if any(word not in slot for word, slot in zip(filled, self.slots, strict=True)):
            return None
        return [TYPES.get(word, word) for word in filled]


FORMS: dict[str, list[Form]] = defaultdict(list)


def computes(form: str) -> Callable[[_R], _R]:
    """Adds an instruction that only writes registers, and so may run even where its guard is false."""
    return _adder(form, has_effect=False)


def performs(form: str) -> Callable[[_R], _R]:
    """Adds an instruction that touches memory, other threads or the flow of control."""
    return _adder(form, has_effect=True)


def _adder(form: str, has_effect: bool) -> Callable[[_R], _R]:
    opcodes, *words = form.split()
    slots = tuple(frozenset(word.replace("?", "|").split("|")) for word in words)

    def add(rule: _R) -> _R:
        for opcode in opcodes.split("|"):
            FORMS[opcode].append(Form(slots, rule, has_effect))
        return rule

    return add


def look_up(statement: Statement) -> tuple[Form, Filling]:
    for form in FORMS.get(statement.opcode, ()):
        if (filling := form.fill(statement.modifiers)) is not None:
            return form, filling
    raise unsupported(f"the PTX instruction `{statement.mnemonic}`")
