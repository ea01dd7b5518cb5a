"""A SPIR-V module as it is written: its sections, and the types, constants and variables that it declares once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable

from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.pieces import ALWAYS, Condition, joined
from heddle.backend.shader.spirv import numbers
from heddle.backend.shader.spirv.numbers import CAPABILITIES, DECORATIONS, MODES, OPCODES, STORAGE
from heddle.fatbin.shaders import Piece
from heddle.ir.types import F64, I1, I32, VOID, Type

_SECTIONS = ("capabilities", "extensions", "head", "modes", "names", "decorations", "declarations", "code")
_WITH_DOUBLES = ALWAYS.having(Feature.FLOAT64)


class SpirvModule:
    def __init__(self) -> None:
        self.condition = ALWAYS
        """Of the code that is being written."""
        self._sections: dict[str, list[tuple[Condition, bytes]]] = {name: [] for name in _SECTIONS}
        self._declared: dict[Hashable, int] = {}
        self._required: set[tuple[Condition, str]] = set()
        self._interface: list[int] = []
        self._last_id = 0
        self.glsl, self.entry = self.new_id(), self.new_id()
        for name in "Shader Int64 PhysicalStorageBufferAddresses VulkanMemoryModel".split():
            self.require(name)
        self.require("VulkanMemoryModelDeviceScope")

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def add(self, section: str, opcode: str, *operands: int | str, when: Condition = ALWAYS) -> None:
        data = b"".join(struct.pack("<I", each) if isinstance(each, int) else _string(each) for each in operands)
        self._sections[section].append((when, struct.pack("<HH", OPCODES[opcode], len(data) // 4 + 1) + data))

    def code(self, opcode: str, *operands: int) -> None:
        self.add("code", opcode, *operands, when=self.condition)

    def value(self, opcode: str, type: int, *operands: int) -> int:
        self.code(opcode, type, result := self.new_id(), *operands)
        return result

    def decorate(self, target: int, decoration: str, *operands: int, when: Condition = ALWAYS) -> None:
        self.add("decorations", "Decorate", target, DECORATIONS[decoration], *operands, when=when)

    def require(self, name: str, when: Condition = ALWAYS) -> None:
        """A capability or an extension."""
        if (when, name) not in self._required:
            self._required.add((when, name))
            if name in CAPABILITIES:
                self.add("capabilities", "Capability", CAPABILITIES[name], when=when)
            else:
                self.add("extensions", "Extension", name, when=when)

    def once(self, key: Hashable, declare: Callable[[int], None]) -> int:
        if key not in self._declared:
            declare(new := self.new_id())
            self._declared[key] = new
        return self._declared[key]

    def compound(self, opcode: str, *operands: int, when: Condition = ALWAYS) -> int:
        return self.once((opcode, *operands), lambda new: self.add("declarations", opcode, new, *operands, when=when))

    def type(self, type: Type) -> int:
        if type in (VOID, I1):
            return self.compound("TypeVoid" if type is VOID else "TypeBool")
        if type.lanes:
            return self.compound("TypeVector", self.type(type.scalar), type.lanes)
        if type.is_float:
            return self.compound("TypeFloat", type.bits, when=_condition_of(type))
        if type.bits < 32:
            self.require(f"Int{type.bits}")
        return self.compound("TypeInt", type.bits, 0)

    def pointer(self, storage: str, pointee: int) -> int:
        return self.compound("TypePointer", STORAGE[storage], pointee)

    def constant(self, bits: int, type: Type = I32) -> int:
        def declare(new: int) -> None:
            opcode = f"Constant{bool(bits)}" if type is I1 else "Constant"
            words = (bits >> start & 0xFFFFFFFF for start in range(0, type.bits // 32 * 32, 32))
            self.add("declarations", opcode, self.type(type), new, *words, when=_condition_of(type))

        return self.once((type, bits), declare)

    def specialisation(self, name: str) -> int:
        def declare(new: int) -> None:
            self.add("declarations", "SpecConstant", self.type(I32), new, 32)
            self.decorate(new, "SpecId", abi.CONSTANTS.index(name))

        return self.once(name, declare)

    def variable(self, key: Hashable, storage: str, type: Callable[[], int], *decoration: str | int) -> int:
        def declare(new: int) -> None:
            self.add("declarations", "Variable", self.pointer(storage, type()), new, STORAGE[storage])
            self._interface.append(new)
            if decoration:
                self.decorate(new, str(decoration[0]), *map(int, decoration[1:]))

        return self.once((storage, key), declare)

    def block(self, element: Type, length: int) -> int:
        """A new struct that holds one array, laid out explicitly."""
        array, block = self.new_id(), self.new_id()
        self.add("declarations", "TypeArray", array, self.type(element), length)
        self.add("declarations", "TypeStruct", block, array)
        self.decorate(array, "ArrayStride", element.size)
        self.decorate(block, "Block")
        self.add("decorations", "MemberDecorate", block, 0, DECORATIONS["Offset"], 0)
        return block

    def pieces(self) -> tuple[Piece, ...]:
        size = self.specialisation("group_threads"), self.constant(1), self.constant(1)
        self.add("head", "ExtInstImport", self.glsl, "GLSL.std.450")
        self.add("head", "MemoryModel", numbers.PHYSICAL_ADDRESSING, numbers.VULKAN_MEMORY_MODEL)
        self.add("head", "EntryPoint", numbers.COMPUTE, self.entry, "main", *self._interface)
        self.add("modes", "ExecutionModeId", self.entry, MODES["LocalSizeId"], *size)
        self._mode("SignedZeroInfNanPreserve", "SignedZeroInfNanPreserve", ALWAYS, 32)
        self._mode("DenormPreserve", "DenormPreserve", ALWAYS.having(Feature.DENORMAL_CONTROL), 32)
        self._mode(
            "MaximallyReconvergesKHR", "SPV_KHR_maximal_reconvergence", ALWAYS.having(Feature.MAXIMAL_RECONVERGENCE)
        )
        if ("TypeFloat", 64) in self._declared:
            self._mode("SignedZeroInfNanPreserve", "Float64", _WITH_DOUBLES, 64)
        header = struct.pack("<5I", numbers.MAGIC, numbers.VERSION, 0, self._last_id + 1, 0)
        self._sections["decorations"].sort(key=lambda part: part[0])
        return joined([(ALWAYS, header), *(part for parts in self._sections.values() for part in parts)])

    def _mode(self, mode: str, requirement: str, when: Condition, *operands: int) -> None:
        self.require(requirement, when)
        self.add("modes", "ExecutionMode", self.entry, MODES[mode], *operands, when=when)


def _condition_of(type: Type) -> Condition:
    return _WITH_DOUBLES if type is F64 else ALWAYS


def _string(text: str) -> bytes:
    data = text.encode(errors="replace")[:1000].decode(errors="ignore").encode()
    return data + bytes(4 - len(data) % 4)
