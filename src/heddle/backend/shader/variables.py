"""Gives every variable a place: the module's in two segments, a kernel's in shared and local memory."""

from __future__ import annotations

from dataclasses import dataclass

from heddle.fatbin.shaders import Relocation, Segment, ShaderVariable
from heddle.ir.nodes import Function, Module, Value, Variable
from heddle.llvm.syntax import round_up

_DEVICE, _MANAGED = 0, 1
_POINTER_BYTES = 8
_VARIABLE_ALIGNMENT = 16


class ModuleMemory:
    """Managed variables have a segment of their own, to which the first one's first bytes point."""

    def __init__(self, module: Module) -> None:
        self.places: dict[Variable, tuple[int, int]] = {}
        self._sizes = [_POINTER_BYTES, 0]
        for variable in module.variables.values():
            if variable.space != "shared":
                segment = _MANAGED if "managed" in variable.flags else _DEVICE
                offset = round_up(self._sizes[segment], max(variable.align, _VARIABLE_ALIGNMENT))
                self.places[variable], self._sizes[segment] = (segment, offset), offset + max(variable.size, 1)

    def segments(self) -> tuple[Segment, ...]:
        contents = [bytearray(), bytearray()]
        for variable, (segment, offset) in self.places.items():
            if variable.data:
                contents[segment] += bytes(offset - len(contents[segment])) + variable.data
        return tuple(Segment(index, size, bytes(contents[index])) for index, size in enumerate(self._sizes) if size)

    def relocations(self) -> tuple[Relocation, ...]:
        """A pointer to a function stays null, since no kernel that calls through one has code."""
        found = [Relocation(_DEVICE, 0, _MANAGED, 0)] if self._sizes[_MANAGED] else []
        for variable, (segment, offset) in self.places.items():
            for position, target, addend in variable.pointers:
                if isinstance(target, Variable) and (place := self.places.get(target)):
                    found.append(Relocation(segment, offset + position, place[0], (place[1] + addend) % 2**32))
        return tuple(found)

    def visible(self) -> tuple[ShaderVariable, ...]:
        named = (variable for variable in self.places if "visible" in variable.flags)
        return tuple(ShaderVariable(variable.name, *self.places[variable], variable.size) for variable in named)


@dataclass(frozen=True)
class KernelMemory:
    offsets: dict[Value, int]
    static_shared_bytes: int
    dynamic_offset: int
    local_bytes: int


def place_kernel_memory(kernel: Function) -> KernelMemory:
    operands = (arg for instr in kernel.instructions() for arg in instr.args)
    shared = dict.fromkeys(arg for arg in operands if isinstance(arg, Variable) and arg.space == "shared")
    offsets: dict[Value, int] = {}
    end = 0
    for variable in sorted((v for v in shared if "external" not in v.flags), key=lambda v: -v.align):
        offsets[variable] = round_up(end, variable.align)
        end = offsets[variable] + variable.size
    dynamic_offset = round_up(end, max([_VARIABLE_ALIGNMENT, *(variable.align for variable in shared)]))
    offsets.update((variable, dynamic_offset) for variable in shared if variable not in offsets)
    local_bytes = 0
    for alloca in (instr for instr in kernel.instructions() if instr.op == "alloca"):
        offsets[alloca] = round_up(local_bytes, max(alloca.attrs["align"], 4))
        local_bytes = round_up(offsets[alloca] + max(alloca.attrs["size"], 1), 4)
    return KernelMemory(offsets, sum(v.size for v in shared if "internal" not in v.flags), dynamic_offset, local_bytes)
