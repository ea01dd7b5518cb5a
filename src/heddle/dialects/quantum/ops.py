"""The dialect. Qubits and registers are linear: an op uses up those that it takes, and gives their successors.

Indices count through the qubits of an op's operands, in order:

    %a1, %r1 = quantum.entangle x [0] -> [1, 2] (%a, %r) : !quantum.qubit, !quantum.qureg<2>
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

from xdsl.dialects.builtin import DenseArrayBase, StringAttr, i64
from xdsl.ir import Attribute, Data, Dialect, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from heddle.dialects.mlir import is_second_use, require
from heddle.dialects.quantum.gates import MOST_QUBITS, NAMED, NAMES, PERIODS, CircuitError, Pauli, Unitary, check_places
from heddle.errors import unknown_name


@irdl_attr_definition
class QubitType(ParametrizedAttribute, TypeAttribute):
    name = "quantum.qubit"


@irdl_attr_definition
class QuregType(Data[int], TypeAttribute):
    name = "quantum.qureg"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> int:
        with parser.in_angle_brackets():
            size = parser.parse_integer(allow_boolean=False)
            require(1 <= size <= MOST_QUBITS, f"a register has from 1 to {MOST_QUBITS:,} qubits")
            return size

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class PauliAttr(Data[Pauli]):
    name = "quantum.pauli"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Pauli:
        with parser.in_angle_brackets():
            return Pauli(parser.parse_keyword_in(list(Pauli)))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class AngleAttr(Data[Fraction]):
    """`<3 : 4>` is 3π/4. MLIR's lexer has no slash."""

    name = "quantum.angle"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Fraction:
        with parser.in_angle_brackets():
            numerator = parser.parse_integer(allow_boolean=False)
            denominator = parser.parse_integer(False, False) if parser.parse_optional_punctuation(":") else 1
            require(denominator, "an angle's denominator cannot be 0")
            return Fraction(numerator, denominator)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{str(self.data).replace('/', ' : ')}>")


def width(type: Attribute) -> int:
    require(isinstance(type, QubitType | QuregType), f"{type} is neither a qubit nor a register")
    return type.data if isinstance(type, QuregType) else 1


def _indices(numbers: Sequence[int]) -> DenseArrayBase[Any]:
    return DenseArrayBase.from_list(i64, list(numbers))


def _parse_indices(parser: Parser) -> list[int]:
    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)


class _LinearOp(IRDLOperation):
    def verify_(self) -> None:
        require(not is_second_use(self, self.operands), "a qubit is used twice; take the result of its last op")
        for value in (*self.operands, *self.results):
            width(value.type)
        for result in self.results:
            require(result.first_use, "a qubit is dropped; pass this op's results on, or to quantum.release")

    @staticmethod
    def _parse_operands(parser: Parser) -> Sequence[SSAValue]:
        start, named = parser.pos, parser.parse_op_args_list()
        parser.parse_punctuation(":")
        return parser.resolve_operands(
            named, parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type), start
        )

    def _print_operands(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operands(self.operands)
        printer.print_string(" : ")
        printer.print_list(self.operand_types, printer.print_attribute)

    def _check_places(self, unitary: Unitary | None, targets: tuple[int, ...], controls: tuple[int, ...] = ()) -> None:
        require(self.result_types == self.operand_types, "the results must have the types of the operands")
        try:
            check_places(unitary, targets, controls, sum(map(width, self.operand_types)))
        except CircuitError as error:
            raise VerifyException(str(error)) from None


@irdl_op_definition
class AllocOp(_LinearOp):
    """Qubits in |0⟩."""

    name = "quantum.alloc"
    qubits = result_def()
    assembly_format = "attr-dict `:` type($qubits)"


@irdl_op_definition
class ReleaseOp(_LinearOp):
    name = "quantum.release"
    qubits = var_operand_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.create(operands=cls._parse_operands(parser))

    def print(self, printer: Printer) -> None:
        self._print_operands(printer)


class GateOp(_LinearOp):
    inputs = var_operand_def()
    outputs = var_result_def()
    kind = prop_def(StringAttr)
    pauli = opt_prop_def(PauliAttr)
    angle = opt_prop_def(AngleAttr)
    targets = prop_def(DenseArrayBase.constr(i64))
    controls = prop_def(DenseArrayBase.constr(i64))

    @classmethod
    def of(cls, unitary: Unitary, targets: Sequence[int], controls: Sequence[int], inputs: Sequence[SSAValue]) -> Self:
        properties: dict[str, Attribute] = {"targets": _indices(targets), "controls": _indices(controls)}
        properties["kind"] = StringAttr(unitary.kind)
        if unitary.pauli:
            properties |= {"pauli": PauliAttr(unitary.pauli), "angle": AngleAttr(unitary.angle)}
        return cls.create(operands=inputs, result_types=[each.type for each in inputs], properties=properties)

    @property
    def unitary(self) -> Unitary:
        pauli = self.pauli.data if self.pauli else None
        return Unitary(self.kind.data, pauli, self.angle.data if self.angle else Fraction(0))

    @property
    def places(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The targets and the controls."""
        return tuple(self.targets.get_values()), tuple(self.controls.get_values())

    def verify_(self) -> None:
        super().verify_()
        kind, pauli, angle = unitary = self.unitary
        require(
            pauli and self.angle if kind in PERIODS else unitary in NAMES, f"'{kind}' with these properties is no gate"
        )
        if pauli and unitary.turned(angle) != unitary:
            raise VerifyException(
                f"the angle {angle} is outside a {kind}'s domain, (-{PERIODS[kind] // 2}, {PERIODS[kind] // 2}]"
            )
        require(
            bool(self.places[1]) == isinstance(self, EntangleOp),
            "quantum.entangle has controls, and quantum.unitary none",
        )
        self._check_places(unitary, *self.places)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, name = parser.pos, parser.parse_identifier(context_msg=": the name of a gate")
        if name in PERIODS:
            unitary = Unitary(name, PauliAttr.parse_parameter(parser), AngleAttr.parse_parameter(parser))
        elif name in NAMED:
            unitary = NAMED[name]
        else:
            parser.raise_error(unknown_name("gate", name, [*NAMED, *PERIODS]), start)
        controls, targets = [], _parse_indices(parser)
        if parser.parse_optional_punctuation("->"):
            controls, targets = targets, _parse_indices(parser)
        return cls.of(unitary, targets, controls, cls._parse_operands(parser))

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {NAMES.get(self.unitary, self.kind.data)}")
        if self.pauli and self.angle and self.unitary not in NAMES:
            self.pauli.print_parameter(printer)
            self.angle.print_parameter(printer)
        targets, controls = self.places
        printer.print_string(f" {list(controls)} ->" * bool(controls) + f" {list(targets)}")
        self._print_operands(printer)


@irdl_op_definition
class UnitaryOp(GateOp):
    """A gate on each target."""

    name = "quantum.unitary"


@irdl_op_definition
class EntangleOp(GateOp):
    """The same, where all the controls are 1."""

    name = "quantum.entangle"


@irdl_op_definition
class MeasureOp(_LinearOp):
    """In the Z basis, into numbered bits of the circuit's result."""

    name = "quantum.measure"
    inputs = var_operand_def()
    outputs = var_result_def()
    targets = prop_def(DenseArrayBase.constr(i64))
    bits = prop_def(DenseArrayBase.constr(i64))

    @classmethod
    def of(cls, targets: Sequence[int], bits: Sequence[int], inputs: Sequence[SSAValue]) -> Self:
        properties = {"targets": _indices(targets), "bits": _indices(bits)}
        return cls.create(operands=inputs, result_types=[each.type for each in inputs], properties=properties)

    def verify_(self) -> None:
        super().verify_()
        self._check_places(None, tuple(self.targets.get_values()))
        require(len(self.bits) == len(self.targets), "each target needs one bit")
        require(all(0 <= bit < MOST_QUBITS for bit in self.bits.get_values()), "a bit's index is out of range")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        targets = _parse_indices(parser)
        parser.parse_keyword("into")
        return cls.of(targets, _parse_indices(parser), cls._parse_operands(parser))

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {list(self.targets.get_values())} into {list(self.bits.get_values())}")
        self._print_operands(printer)


QUANTUM = Dialect(
    "quantum", [AllocOp, ReleaseOp, UnitaryOp, EntangleOp, MeasureOp], [QubitType, QuregType, PauliAttr, AngleAttr]
)
