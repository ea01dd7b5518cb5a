"""Loads, stores, atomics and barriers, in the terms of Vulkan's memory model."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.spirv.module import SpirvModule
from heddle.backend.shader.spirv.numbers import ACCESS, BUILT_INS, OPCODES, SCOPES, SEMANTICS
from heddle.ir.nodes import Instr
from heddle.ir.types import I32, I64, Type, integer

_ATOMICS = {
    **{name: f"Atomic{name.title()}" for name in ("and", "or", "xor", "exchange")},
    **{name: f"Atomic{name[0].upper()}{name[1:].title()}" for name in ("smin", "smax", "umin", "umax")},
    **{"add": "AtomicIAdd", "sub": "AtomicISub", "fadd": "AtomicFAddEXT", "cas": "AtomicCompareExchange"},
}
_ALL_MEMORY = sum(SEMANTICS.values())
_SCOPE_OF_SPACE = {"global": "Device", "shared": "Workgroup"}


class Memory:
    """Each op's method takes the instruction and the ids of its operands."""

    def __init__(self, module: SpirvModule, local_bytes: int) -> None:
        self._module = module
        self._address_zero = self._number_zero = 0
        self._local_words = -(-local_bytes // 4)

    def prepare_disguises(self) -> None:
        """At the top of a function, makes two zeros that hide values from a driver, out of the state's even address.

        Lavapipe reads an address that all lanes share even when no lane is in the arm, so `if (i < n) out[i] = *p`
        would fault on a null `p`, and it folds `0 / x` and `x / 0`. There both zeros seem to differ by lane. The zero
        for numbers, which `disguises.py` asks for, is opaque on every device.
        """
        module, outer, word = self._module, self._module.condition, self._module.type(I32)
        low_bit = module.value("BitwiseAnd", word, self._launch_word(abi.LAUNCH["state"] // 4), module.constant(1))
        for_addresses, for_numbers = module.new_id(), module.new_id()
        module.condition = outer.having(Feature.SHORT_CUTS)
        module.code("BitwiseAnd", word, for_addresses, low_bit, self.rank())
        module.code("BitwiseOr", word, for_numbers, for_addresses, module.constant(0))
        module.condition = outer.lacking(Feature.SHORT_CUTS)
        module.code("BitwiseAnd", word, for_addresses, module.constant(0), module.constant(0))
        module.code("BitwiseOr", word, for_numbers, low_bit, module.constant(0))
        module.condition = outer
        self._address_zero, self._number_zero = for_addresses, for_numbers

    def disguised_number(self, value: int, type: Type) -> int:
        return self._plus_zero(value, type, self._number_zero)

    def disguised_width(self, value: int, type: Type) -> int:
        """A driver can move a sum into 8 or 16 bits, but not a shift that might be by as many."""
        module = self._module
        amount = module.value("IMul", module.type(I32), self._number_zero, module.constant(16))
        return module.value("ShiftRightLogical", module.type(type), value, amount)

    def _plus_zero(self, value: int, type: Type, zero: int) -> int:
        bits = integer(type.bits)
        terms = self._converted(value, type, bits), self._converted(zero, I32, bits)
        return self._converted(self._module.value("IAdd", self._module.type(bits), *terms), bits, type)

    def read(self, instr: Instr, operands: Sequence[int]) -> int:
        module, stored, address = self._module, _stored_type(instr, instr.type), operands[0]
        if not instr.is_pure and instr.attrs["space"] != "local":
            address = self._plus_zero(address, instr.args[0].type, self._address_zero)
        place = self._place(instr, stored, address)
        word = module.value("Load", module.type(stored), place, *self._access(instr, "MakePointerVisible"))
        return self._converted(word, stored, instr.type)

    def write(self, instr: Instr, operands: Sequence[int]) -> None:
        stored = _stored_type(instr, instr.args[1].type)
        place, word = self._place(instr, stored, operands[0]), self._converted(operands[1], instr.args[1].type, stored)
        self._module.code("Store", place, word, *self._access(instr, "MakePointerAvailable"))

    def update(self, instr: Instr, operands: Sequence[int]) -> int:
        module, operation = self._module, instr.attrs["operation"]
        if instr.type is I64:
            module.require("Int64Atomics", module.condition)
        elif operation == "fadd":
            module.require("AtomicFloat32AddEXT", module.condition)
            module.require("SPV_EXT_shader_atomic_float_add", module.condition)
        place = self._place(instr, instr.type, operands[0])
        scope = module.constant(SCOPES[_SCOPE_OF_SPACE[instr.attrs["space"]]])
        relaxed = [module.constant(0)] * (2 if operation == "cas" else 1)
        return module.value(_ATOMICS[operation], module.type(instr.type), place, scope, *relaxed, *operands[1:])

    def fence(self, instr: Instr, _: Sequence[int]) -> None:
        self._module.code(
            "MemoryBarrier", *self._ordering("Workgroup" if instr.attrs["scope"] == "block" else "Device")
        )

    def barrier(self, instr: Instr, _: Sequence[int]) -> None:
        module, outer = self._module, self._module.condition
        scope, everything = self._ordering("Workgroup" if instr.op == "group_barrier" else "Subgroup")
        if "shared_only" in instr.attrs:
            module.condition = outer.lacking(Feature.SPILLED)
            module.code("ControlBarrier", scope, scope, module.constant(_ALL_MEMORY - SEMANTICS["UniformMemory"]))
            module.condition = outer.having(Feature.SPILLED)
        module.code("ControlBarrier", scope, scope, everything)
        module.condition = outer

    def launch_word(self, instr: Instr, _: Sequence[int]) -> int:
        return self._launch_word(instr.attrs["index"])

    def _launch_word(self, index: int) -> int:
        module, word = self._module, self._module.type(I32)
        record = module.variable(I32, "PushConstant", lambda: module.block(I32, module.constant(abi.LAUNCH_BYTES // 4)))
        indices = module.constant(0), module.constant(index)
        return module.value(
            "Load", word, module.value("AccessChain", module.pointer("PushConstant", word), record, *indices)
        )

    def special(self, instr: Instr, _: Sequence[int]) -> int:
        if (name := instr.attrs["name"]) == "rank":
            return self.rank()
        group = self._built_in("WorkgroupId", I32.vector(3))
        return self._module.value("CompositeExtract", self._module.type(I32), group, "xyz".index(name[-1]))

    def rank(self) -> int:
        return self._built_in("LocalInvocationIndex", I32)

    def shared_place(self, type: Type, offset: int) -> int:
        module, indices = self._module, (self._module.constant(0), self._index(type, offset))
        return module.value("AccessChain", module.pointer("Workgroup", module.type(type)), self._view(type), *indices)

    def _index(self, type: Type, offset: int) -> int:
        module = self._module
        return module.value("ShiftRightLogical", module.type(I32), offset, module.constant(type.size.bit_length() - 1))

    def _built_in(self, name: str, type: Type) -> int:
        module = self._module
        variable = module.variable(name, "Input", lambda: module.type(type), "BuiltIn", BUILT_INS[name])
        return module.value("Load", module.type(type), variable)

    def _ordering(self, scope: str) -> tuple[int, int]:
        return self._module.constant(SCOPES[scope]), self._module.constant(_ALL_MEMORY)

    def _converted(self, word: int, source: Type, target: Type) -> int:
        if source is target:
            return word
        return self._module.value(
            "Bitcast" if source.bits == target.bits else "UConvert", self._module.type(target), word
        )

    def _access(self, instr: Instr, coherence: str) -> list[int]:
        space = instr.attrs["space"]
        if space == "local":
            return []
        mask, extra = 0 if "pure" in instr.attrs else ACCESS["NonPrivatePointer"], []
        if space == "global":
            mask, extra = mask | ACCESS["Aligned"], [instr.attrs["align"]]
        if "volatile" in instr.attrs:
            mask |= ACCESS["Volatile"] | ACCESS[coherence]
            extra.append(self._module.constant(SCOPES[_SCOPE_OF_SPACE[space]]))
        return [mask, *extra]

    def _place(self, instr: Instr, type: Type, address: int) -> int:
        module, space = self._module, instr.attrs["space"]
        element, word = module.type(type), module.type(I32)
        if space == "global":
            if type.bits < 32:
                module.require(f"StorageBuffer{type.bits}BitAccess")
            return module.value("ConvertUToPtr", module.pointer("PhysicalStorageBuffer", element), address)
        if space == "shared":
            return self.shared_place(type, address)
        words = module.variable(
            I32, "Private", lambda: module.compound("TypeArray", word, module.constant(self._local_words))
        )
        return module.value("AccessChain", module.pointer("Private", element), words, self._index(type, address))

    def _view(self, type: Type) -> int:
        """All of shared memory, as an array of one type."""
        module = self._module
        module.require("SPV_KHR_workgroup_memory_explicit_layout")
        module.require("WorkgroupMemoryExplicitLayoutKHR")
        if type.bits < 32:
            module.require(f"WorkgroupMemoryExplicitLayout{type.bits}BitAccessKHR")

        def block() -> int:
            length, sizes = module.new_id(), (module.specialisation("group_bytes"), module.constant(type.size))
            module.add("declarations", "SpecConstantOp", module.type(I32), length, OPCODES["UDiv"], *sizes)
            return module.block(type, length)

        return module.variable(type, "Workgroup", block, "Aliased")


def _stored_type(instr: Instr, moved: Type) -> Type:
    is_as_it_is = instr.attrs["bytes"] == moved.size and instr.attrs["space"] != "local"
    return moved if is_as_it_is else integer(8 * instr.attrs["bytes"])
