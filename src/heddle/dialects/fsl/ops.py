"""The dialect. A machine's body is one step: from a token, the mode and the continuous states to the next of each.

A *mode* is the number of a discrete state. A continuous state is updated in place, so its old value ends at its step.
"""

from __future__ import annotations

import math
from typing import Any, Self, cast

import numpy as np
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    f32,
    i1,
    i32,
)
from xdsl.ir import Attribute, Data, Dialect, SSAValue, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure

from heddle.dialects.mlir import require

LARGEST = {"d_state": 128, "d_model": 4096, "d_conv": 16, "d_output": 4096}
RELATIONS = ("<", "<=", ">", ">=")
_TYPES = "attr-dict `:` functional-type(operands, results)"


class _Shaped(Data[tuple[int, ...]], TypeAttribute):
    """Of float32."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, ...]:
        with parser.in_angle_brackets():
            shape = tuple(parser.parse_dimension_list())
        require(1 <= len(shape) <= 2 and max(shape) <= LARGEST["d_model"], "a shape has one or two sizes, up to 4096")
        return shape

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{'x'.join(map(str, self.data))}>")


@irdl_attr_definition
class StateType(_Shaped):
    name = "fsl.state"


@irdl_attr_definition
class TokenType(_Shaped):
    name = "fsl.token"


@irdl_attr_definition
class MatrixType(_Shaped):
    """Weights."""

    name = "fsl.matrix"


def shape_of(value: SSAValue) -> tuple[int, ...]:
    return value.type.data if isinstance(value.type, _Shaped) else ()


def size_of(value: SSAValue) -> int:
    return math.prod(shape_of(value))


def _require_shapes(**wanted: tuple[SSAValue, tuple[int, ...]]) -> None:
    for name, (value, shape) in wanted.items():
        found, needed = ("x".join(map(str, each)) for each in (shape_of(value), shape))
        require(found == needed, f"the sizes do not match: {name} is {found}, and must be {needed}")


def _require_last_use(op: IRDLOperation, *states: SSAValue) -> None:
    users = (use.operation for state in states for use in state.uses if use.operation is not op)
    require(all(user.is_before_in_block(op) for user in users), "a state is used after this step has replaced it")


def selective_shapes(d_state: int, d_model: int, d_conv: int) -> dict[str, tuple[int, ...]]:
    """A selective step's weights, in order."""
    vectors: dict[str, tuple[int, ...]] = dict.fromkeys(("conv_bias", "dt", "D", "gate"), (d_model,))
    return {
        "conv": (d_conv, d_model),
        "B": (d_state, d_model),
        "C": (d_state, d_model),
        **vectors,
        "dt_bias": (1,),
        "A": (1,),
    }


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "fsl.constant"
    value = prop_def(DenseIntOrFPElementsAttr)
    result = result_def(MatrixType)
    traits = traits_def(Pure())
    assembly_format = "$value attr-dict `->` type($result)"

    @property
    def array(self) -> Any:
        return np.frombuffer(self.value.data.data, np.float32).reshape(self.value.get_shape())

    def verify_(self) -> None:
        require(self.value.get_element_type() == f32, "weights are f32")
        _require_shapes(result=(self.result, tuple(self.value.get_shape())))


@irdl_op_definition
class MambaStepOp(IRDLOperation):
    """s' = A s + B u"""

    name = "fsl.mamba_step"
    state = operand_def(StateType)
    token = operand_def(TokenType)
    a = operand_def(MatrixType)
    b = operand_def(MatrixType)
    next_state = result_def(StateType)
    assembly_format = f"operands {_TYPES}"

    def verify_(self) -> None:
        n, width = shape_of(self.state)[0], shape_of(self.token)[0]
        _require_shapes(
            s=(self.state, (n,)), A=(self.a, (n, n)), B=(self.b, (n, width)), result=(self.next_state, (n,))
        )
        _require_last_use(self, self.state)


@irdl_op_definition
class SelectiveMambaStepOp(IRDLOperation):
    """Mamba-2's step, with one head. docs/fsl.md has the formulas."""

    name = "fsl.selective_mamba_step"
    state = operand_def(StateType)
    window = operand_def(StateType)
    token = operand_def(TokenType)
    weights = var_operand_def(MatrixType)
    next_state = result_def(StateType)
    next_window = result_def(StateType)
    output = result_def(TokenType)
    assembly_format = f"operands {_TYPES}"

    @property
    def sizes(self) -> tuple[int, int, int]:
        return shape_of(self.state)[0], shape_of(self.token)[0], shape_of(self.window)[0] + 1

    def verify_(self) -> None:
        n, width, taps = self.sizes
        shapes = selective_shapes(n, width, taps)
        require(len(self.weights) == len(shapes), f"the weights are {', '.join(shapes)}")
        require(0 < n <= LARGEST["d_state"] and taps <= LARGEST["d_conv"], "the state or the window is too large")
        require(self.state is not self.window, "the state and the window must differ")
        _require_shapes(
            state=(self.state, (n, width)), window=(self.window, (taps - 1, width)), output=(self.output, (width,))
        )
        _require_shapes(next_state=(self.next_state, (n, width)), next_window=(self.next_window, (taps - 1, width)))
        _require_shapes(**dict(zip(shapes, zip(self.weights, shapes.values(), strict=True), strict=True)))
        _require_last_use(self, self.state, self.window)


class _Reader(IRDLOperation):
    source = operand_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require(isinstance(self.source.type, StateType | TokenType), f"{self.name} reads a state or a token")


@irdl_op_definition
class OutputProjectionOp(_Reader):
    name = "fsl.output_projection"
    source = operand_def()  # Again, since inherited operands come last.
    matrix = operand_def(MatrixType)
    output = result_def(TokenType)
    assembly_format = f"operands {_TYPES}"

    def verify_(self) -> None:
        super().verify_()
        rows, columns = shape_of(self.output)[0], shape_of(self.source)[0]
        _require_shapes(
            source=(self.source, (columns,)), matrix=(self.matrix, (rows, columns)), output=(self.output, (rows,))
        )


@irdl_op_definition
class NormOp(_Reader):
    name = "fsl.norm"
    result = result_def(f32)
    assembly_format = "$source attr-dict `:` type($source)"


@irdl_op_definition
class ElementOp(_Reader):
    name = "fsl.element"
    index = prop_def(IntegerAttr.constr(type=i32))
    result = result_def(f32)
    assembly_format = "$source `[` $index `]` attr-dict `:` type($source)"

    def verify_(self) -> None:
        super().verify_()
        size = size_of(self.source)
        require(
            0 <= self.index.value.data < size, f"the index {self.index.value.data} is out of range: there are {size}"
        )


@irdl_op_definition
class ScanCompleteOp(_Reader):
    """Whether the norm is under a tolerance."""

    name = "fsl.scan_complete"
    tolerance = prop_def(FloatAttr.constr(f32))
    result = result_def(i1)
    assembly_format = "$source `under` $tolerance attr-dict `:` type($source)"


@irdl_op_definition
class CompareOp(IRDLOperation):
    name = "fsl.compare"
    number = operand_def(f32)
    relation = prop_def(StringAttr)
    bound = prop_def(FloatAttr.constr(f32))
    result = result_def(i1)
    traits = traits_def(Pure())
    assembly_format = "$number $relation $bound attr-dict"

    @classmethod
    def of(cls, number: SSAValue, relation: str, bound: float) -> Self:
        properties = {"relation": StringAttr(relation), "bound": FloatAttr(bound, f32)}
        return cls.create(operands=[number], result_types=[i1], properties=properties)

    def verify_(self) -> None:
        require(self.relation.data in RELATIONS, f"the relation is one of {' '.join(RELATIONS)}")


@irdl_op_definition
class AllOp(IRDLOperation):
    name = "fsl.all"
    conditions = var_operand_def(i1)
    result = result_def(i1)
    traits = traits_def(Pure())
    assembly_format = "`(` $conditions `)` attr-dict"


@irdl_op_definition
class FsmTransitionOp(IRDLOperation):
    """Takes the first transition that leaves this mode and whose guard holds. If there is none, the mode stays."""

    name = "fsl.fsm_transition"
    mode = operand_def(i32)
    guards = var_operand_def(i1)
    sources = prop_def(DenseArrayBase.constr(i32))
    targets = prop_def(DenseArrayBase.constr(i32))
    result = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "$mode `from` $sources `to` $targets `if` `(` $guards `)` attr-dict"

    @classmethod
    def of(cls, mode: SSAValue, transitions: list[tuple[int, int, SSAValue]]) -> Self:
        ends = {
            "sources": DenseArrayBase.from_list(i32, [each[0] for each in transitions]),
            "targets": DenseArrayBase.from_list(i32, [each[1] for each in transitions]),
        }
        return cls.create(operands=[mode, *(each[2] for each in transitions)], result_types=[i32], properties=ends)

    @property
    def transitions(self) -> list[tuple[int, int, SSAValue]]:
        return list(zip(self.sources.get_values(), self.targets.get_values(), self.guards, strict=True))

    def verify_(self) -> None:
        require(
            len(self.sources) == len(self.targets) == len(self.guards),
            "each transition has a source, a target and a guard",
        )
        count = len(machine.modes) if isinstance(machine := self.parent_op(), MachineOp) else 0
        for mode in (*self.sources.get_values(), *self.targets.get_values()):
            require(0 <= mode < count, f"the mode {mode} is out of range: there are {count}")


@irdl_op_definition
class YieldOp(IRDLOperation):
    name = "fsl.yield"
    output = operand_def(TokenType)
    mode = operand_def(i32)
    states = var_operand_def(StateType)
    traits = traits_def(IsTerminator())
    assembly_format = "operands attr-dict `:` type(operands)"

    def verify_(self) -> None:
        require(isinstance(machine := self.parent_op(), MachineOp), "fsl.yield ends a machine")
        assert isinstance(machine, MachineOp)
        is_ordered = list(map(origin, self.states)) == list(machine.states)
        require(is_ordered, "the states must be the successors of the machine's own, in order")


def origin(state: SSAValue) -> SSAValue:
    """The machine's state whose place this one has. A step's results are in the order of its operands."""
    while isinstance(step := state.owner, MambaStepOp | SelectiveMambaStepOp):
        state = step.operands[step.results.index(state)]
    return state


@irdl_op_definition
class MachineOp(IRDLOperation):
    """It starts in the first mode, with states of zeros."""

    name = "fsl.machine"
    modes = prop_def(ArrayAttr[StringAttr])
    body = region_def("single_block")
    assembly_format = "$modes attr-dict-with-keyword $body"

    @property
    def states(self) -> tuple[SSAValue, ...]:
        return self.body.block.args[2:]

    @property
    def ending(self) -> YieldOp:
        return cast("YieldOp", self.body.block.last_op)

    def verify_(self) -> None:
        block, names = self.body.block, [each.data for each in self.modes]
        types: list[Attribute] = list(block.arg_types)
        require(isinstance(self.parent_op(), ModuleOp), "a machine stands at the top")
        is_sound = len(types) > 1 and isinstance(types[0], TokenType) and types[1] == i32
        require(
            is_sound and all(isinstance(each, StateType) for each in types[2:]), "it takes a token, an i32, and states"
        )
        require(isinstance(block.last_op, YieldOp), "a machine ends with fsl.yield")
        values = (*block.args, *(result for op in block.ops for result in op.results))
        tokens = (shape_of(each) for each in values if isinstance(each.type, TokenType))
        require(all(len(shape) == 1 and shape[0] for shape in tokens), "a token is a vector, and not empty")
        require(names and len(set(names)) == len(names), "the modes need names that differ")
        steps = (op for op in block.ops if isinstance(op, FsmTransitionOp))
        edges = [edge for op in steps for edge in zip(op.sources.get_values(), op.targets.get_values(), strict=False)]
        for mode in unreachable(len(names), edges):
            require(False, f"the state '{names[mode]}' is unreachable")


def unreachable(count: int, edges: list[tuple[int, int]]) -> list[int]:
    reached = {0}
    while more := {target for source, target in edges if source in reached} - reached:
        reached |= more
    return [mode for mode in range(count) if mode not in reached]


FSL = Dialect(
    "fsl",
    [
        *(MachineOp, YieldOp, ConstantOp, MambaStepOp, SelectiveMambaStepOp, OutputProjectionOp),
        *(NormOp, ElementOp, ScanCompleteOp, CompareOp, AllOp, FsmTransitionOp),
    ],
    [StateType, TokenType, MatrixType],
)
