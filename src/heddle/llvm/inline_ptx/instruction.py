"""What a rule sees of its instruction: operands to read and write, checked against the types it expects."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from heddle.errors import CompileError
from heddle.ir.builder import Operand as IrOperand
from heddle.ir.nodes import Block, Const, Value, is_op, unsigned
from heddle.ir.types import I1, I32, PTR, Type
from heddle.llvm.call_site import CallSite, unsupported
from heddle.llvm.inline_ptx.registers import FunctionRegisters, Register
from heddle.llvm.inline_ptx.syntax import (
    COMPONENTS,
    SINK,
    Address,
    Label,
    Name,
    Operand,
    Pair,
    Statement,
    Vector,
)
from heddle.llvm.inline_ptx.tokens import Real, malformed, shorten
from heddle.llvm.inline_ptx.types import PRED, U32, PtxType, convert_bits
from heddle.llvm.intrinsics import read_intrinsic, special_register


@dataclass
class Environment:
    """What the names in one `asm` stand for."""

    site: CallSite
    operands: Mapping[str, Register]
    declared: FunctionRegisters
    labels: Mapping[Label, Block]

    def find(self, name: str) -> Register | None:
        return self.operands.get(name) or self.declared.find(name)


class Instruction:
    """Writes are held in `writes` until the rule is done, so that it may read and write in any order."""

    def __init__(self, environment: Environment, statement: Statement) -> None:
        self._environment = environment
        self._statement = statement
        self.site = environment.site
        self.builder = environment.site.builder
        self.opcode = statement.opcode
        self.writes: dict[Register, Value] = {}

    def fault(self, fault: str) -> CompileError:
        return malformed(self._statement.text, fault)

    def unsupported(self, detail: str = "") -> CompileError:
        return unsupported(f"the PTX instruction `{self._statement.mnemonic}` {detail}".rstrip())

    # Operands by position

    def operands(self, least: int, most: int | None = None) -> Sequence[Operand]:
        operands, most = self._statement.operands, most or least
        if not least <= len(operands) <= most:
            wanted = f"{least} to {most}" if most > least else least
            raise self.fault(f"expected {wanted} operand{'s' * (most != 1)}, found {len(operands)}")
        return operands

    @property
    def destination(self) -> Operand:
        return self._statement.operands[0]

    def sources(self, *types: PtxType) -> list[Value]:
        """Reads all the operands that follow the destination."""
        operands = self.operands(1 + len(types))[1:]
        return [self.read(operand, type) for operand, type in zip(operands, types, strict=True)]

    def elements(self, operand: Operand) -> Sequence[Operand]:
        """The members of `{a, b}` or of a vector register; a scalar is its own only member."""
        if isinstance(operand, Name) and not operand.selector:
            members = [replace(operand, selector=component) for component in COMPONENTS]
            return [member for member in members if self._environment.find(member.dotted)] or [operand]
        return operand.items if isinstance(operand, Vector) else [operand]

    def vector(self, operand: Operand, modifier: str) -> Sequence[Operand]:
        """As many elements as `.v2` or the like says, or one if there is no such modifier."""
        elements, count = self.elements(operand), int(modifier[1:] or 1)
        if len(elements) != count:
            raise self.fault(f"expected {count} element{'s' * (count > 1)}, found {len(elements)}")
        return elements

    # Reading

    def read(self, operand: Operand, type: PtxType, relaxed: bool = False) -> Value:
        """With `relaxed`, as in `st` and `cvt`, the register may be wider than the type."""
        if isinstance(operand, int | Real):
            return self._immediate(operand, type)
        if not isinstance(operand, Name):
            raise self.fault("expected a register or a number")
        if operand.prefix == "!" and type == PRED:
            return self.builder.invert(self.read(replace(operand, prefix=""), type))
        if operand.text.startswith("%") and not operand.prefix and not self._environment.find(operand.dotted):
            return convert_bits(self.builder, special_register(self.builder, shorten(operand.dotted[1:])), type.ir)
        register = self._register(operand, type.ir, relaxed)
        return convert_bits(self.builder, register.read(self.builder), type.ir)

    def is_predicate(self, operand: Operand) -> bool:
        register = self._environment.find(operand.dotted) if isinstance(operand, Name) else None
        return register is not None and register.type is I1

    def constant(self, operand: Operand) -> int:
        if (number := unsigned(self.read(operand, U32))) is None:
            raise self.fault("expected a constant, found a register")
        return number

    def _immediate(self, literal: int | Real, type: PtxType) -> Value:
        if isinstance(literal, int) and not type.ir.is_float:
            return Const(type.ir, bool(literal) if type == PRED else literal)
        if isinstance(literal, Real) and literal.width == type.bits:
            return Const(type.ir, literal.bits)
        if not type.ir.is_float:
            raise self.fault(f"a float cannot stand for an operand of {type.bits} bits")
        number = float(literal) if isinstance(literal, int) else literal.number
        try:
            return Const.of_float(type.ir, number)
        except OverflowError:
            return Const.of_float(type.ir, math.copysign(math.inf, number))

    def _register(self, operand: Operand, type: Type | None = None, relaxed: bool = False) -> Register:
        if not isinstance(operand, Name) or operand.prefix:
            raise self.fault("expected a register")
        name = shorten(operand.dotted)
        if (register := self._environment.find(operand.dotted)) is None:
            raise self.fault(f"`{name}` is not a declared register")
        has, needs = register.type.bits, (type or register.type).bits
        if has != needs and not (relaxed and has > needs > 1):
            raise self.fault(f"`{name}` is {_describe(has)}, where {_describe(needs)} is needed")
        return register

    # Writing

    def write(self, operand: Operand, value: Value, extend_as: PtxType | None = None) -> None:
        """With `extend_as`, as in `ld` and `cvt`, the register may be wider than the value."""
        if operand != SINK:
            register = self._register(operand, value.type, relaxed=extend_as is not None)
            is_signed = extend_as is not None and extend_as.is_signed
            self.writes[register] = convert_bits(self.builder, value, register.type, is_signed)

    def write_pair(self, first: Value, second: Value) -> None:
        """Writes a destination `d|p`, of which `|p` may be left out."""
        if isinstance(self.destination, Pair):
            self.write(self.destination.first, first)
            self.write(self.destination.second, second)
        else:
            self.write(self.destination, first)

    def read_carry(self) -> Value:
        if (carry := self._environment.declared.carry) is None:
            raise self.fault("no earlier instruction of this function sets the carry flag")
        return carry.read(self.builder)

    def write_carry(self, value: Value) -> None:
        declared = self._environment.declared
        declared.carry = declared.carry or Register(I1, in_memory=True)
        self.writes[declared.carry] = value

    # Addresses and labels

    def address(self, operand: Operand, space: str) -> Value:
        """The generic pointer for `[base+offset]` in a state space."""
        if not isinstance(operand, Address) or operand.coordinates:
            raise self.fault("expected an address such as `[%1+4]`")
        return self.builder.offset(self.pointer(operand.base, space), operand.offset)

    def pointer(self, operand: Operand, space: str) -> Value:
        """Shared addresses are 32-bit offsets. An address in any other space is its generic one."""
        builder, is_shared = self.builder, space.startswith("shared")
        if isinstance(operand, int):
            return builder.op("shared_pointer", operand) if is_shared else Const(PTR, operand)
        if isinstance(operand, Name) and not self._environment.find(operand.dotted):
            raise self.unsupported(f"with an address given by name (`{shorten(operand.dotted)}`)")
        value = self._register(operand).read(builder)
        if value.type.bits < (32 if is_shared else 64):
            raise self.fault(f"{_describe(value.type.bits)} is too narrow for this address")
        # On the card the low half of a generic pointer works as a shared address, and programs rely on it.
        while cast := is_op(value, "inttoptr", "ptrtoint", *["trunc"] * is_shared):
            value = cast.args[0]
        if value.type is PTR:
            return value
        if is_shared:
            return builder.op("shared_pointer", convert_bits(builder, value, I32))
        # A sum that stays an `offset` keeps what is known of the pointer.
        if (total := is_op(value, "add")) and (base := is_op(total.args[0], "ptrtoint")):
            return builder.offset(base.args[0], total.args[1])
        return convert_bits(builder, value, PTR)

    def label(self, operand: Operand) -> Block:
        if not isinstance(operand, Name) or operand != Name(operand.text):
            raise self.fault("expected a label")
        scope = self._statement.scope
        for depth in range(len(scope), -1, -1):
            if block := self._environment.labels.get(Label(operand.text, scope[:depth])):
                return block
        raise self.fault(f"the label `{shorten(operand.text)}` is not defined in this `asm` statement")

    # What is defined elsewhere

    def intrinsic(self, name: str, *args: Value, result: Type = I32) -> list[Value]:
        return read_intrinsic(replace(self.site, args=list(args), result_types=[result]), f"llvm.{name}")

    def library(self, name: str, *args: IrOperand) -> Value:
        construct = f"the PTX instruction `{self._statement.mnemonic}`"
        return self.site.library(f"__heddle_{name}", *args, construct=construct)


def _describe(bits: int) -> str:
    return "a predicate" if bits == 1 else f"a register of {bits} bits"
