"""PTX's registers, which may be assigned many times, on top of SSA values."""

from __future__ import annotations

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value, undef
from heddle.ir.types import Type
from heddle.llvm.inline_ptx.types import PtxType


class Register:
    """In straight-line code, a name for the last value written.

    Where there are labels, or it outlives its `asm`, it is a private variable that a later pass promotes.
    """

    def __init__(self, type: Type, in_memory: bool) -> None:
        self.type = type
        self._in_memory = in_memory
        self._value = undef(type)
        self._slot: Value | None = None

    def read(self, builder: Builder) -> Value:
        return builder.load(self.type, self._address(builder)) if self._in_memory else self._value

    def write(self, builder: Builder, value: Value) -> None:
        if self._in_memory:
            builder.store(self._address(builder), value)
        else:
            self._value = value

    def _address(self, builder: Builder) -> Value:
        self._slot = self._slot or builder.alloca(self.type.size, self.type.size)
        return self._slot


@dataclass
class FunctionRegisters:
    """What one `asm` leaves to the next in the same function."""

    scopes: list[dict[str, Register]] = field(default_factory=lambda: [{}])
    carry: Register | None = None
    products: dict[tuple[Value, PtxType], list[Value]] = field(default_factory=dict)
    """The factors of each half that a `mul` made, and that an `add` may fuse with."""

    def find(self, name: str) -> Register | None:
        return next((scope[name] for scope in reversed(self.scopes) if name in scope), None)


# One builder reads one function, so the state goes when the builder does.
_OF_FUNCTION: WeakKeyDictionary[Builder, FunctionRegisters] = WeakKeyDictionary()


def function_registers(builder: Builder) -> FunctionRegisters:
    return _OF_FUNCTION.setdefault(builder, FunctionRegisters())
