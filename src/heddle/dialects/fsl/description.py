"""Builds a machine's module from its description in YAML."""

from __future__ import annotations

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    TensorType,
    f32,
    i1,
    i32,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from heddle.dialects.fsl import ops
from heddle.dialects.fsl.yaml_nodes import LARGEST_FLOAT, Node
from heddle.errors import HeddleError, unknown_name
from heddle.whole_files import read_array

SIZES = {"d_state": 16, "d_model": 512, "d_conv": 4, "d_output": 1}
_KEYS = (*SIZES, "step", "seed", "weights", "tolerance", "initial", "states")
_STEPS = ("selective", "linear")
_TOLERANCE, _MOST_TRANSITIONS = 1e-6, 1024
_CONDITION = re.compile(r"(?:norm|(output|state)\[(\d{1,9})\])\s*([<>]=?)\s*(\S+)")


def from_yaml(text: str, file: str) -> ModuleOp:
    root = Node.parse(text, file)
    if "states" not in (fields := root.fields(_KEYS)):
        raise root.error("the key 'states' is missing")
    return ModuleOp([_Builder(fields, Path(file).parent).machine()])


class _Builder:
    def __init__(self, fields: dict[str, Node], folder: Path) -> None:
        self.fields, self.folder = fields, folder
        self.seed = fields["seed"].integer("seed", 0, 2**32) if "seed" in fields else 0
        sizes = (fields[key].integer(key, 1, ops.LARGEST[key]) if key in fields else SIZES[key] for key in SIZES)
        self.d_state, self.d_model, self.d_conv, self.d_output = sizes
        self.tolerance = fields["tolerance"].number() if "tolerance" in fields else _TOLERANCE
        if self.tolerance <= 0:
            raise fields["tolerance"].error("the tolerance must be positive")
        self.block = Block(arg_types=[ops.TokenType((self.d_model,)), i32])

    def machine(self) -> ops.MachineOp:
        if (step := self.fields["step"].text() if "step" in self.fields else _STEPS[0]) not in _STEPS:
            raise self.fields["step"].error(unknown_name("step", step, _STEPS))
        states, output = self._selective() if step == "selective" else self._linear()
        names, transitions = self._transitions(states[0], output)
        [mode] = self._add(ops.FsmTransitionOp.of(self.block.args[1], transitions))
        self._add(ops.YieldOp.create(operands=[output, mode, *states]))
        return ops.MachineOp.create(
            properties={"modes": ArrayAttr(map(StringAttr, names))}, regions=[Region(self.block)]
        )

    def _add(self, op: Operation) -> list[SSAValue]:
        self.block.add_op(op)
        return list(op.results)

    def _call(
        self, kind: type[Operation], operands: list[SSAValue], *types: Attribute, **properties: Any
    ) -> list[SSAValue]:
        return self._add(kind.create(operands=operands, result_types=types, properties=properties))

    def _state(self, *shape: int) -> SSAValue:
        return self.block.insert_arg(ops.StateType(shape), len(self.block.args))

    def _linear(self) -> tuple[list[SSAValue], SSAValue]:
        n, state = self.d_state, self._state(self.d_state)
        shapes = {"A": (n, n), "B": (n, self.d_model), "output": (self.d_output, n)}
        a, b, projection = self._weights(shapes, A=np.diag(np.linspace(0.9, 0.5, n)))
        states = self._call(ops.MambaStepOp, [state, self.block.args[0], a, b], state.type)
        return states, self._projected(states[0], projection)

    def _selective(self) -> tuple[list[SSAValue], SSAValue]:
        states = [self._state(self.d_state, self.d_model), self._state(self.d_conv - 1, self.d_model)]
        shapes = ops.selective_shapes(self.d_state, self.d_model, self.d_conv) | {
            "output": (self.d_output, self.d_model)
        }
        *weights, projection = self._weights(shapes, conv_bias=0, D=1, gate=1, dt_bias=-2, A=-1)
        operands = [*states, self.block.args[0]]
        *states, y = self._call(ops.SelectiveMambaStepOp, operands + weights, *(each.type for each in operands))
        return states, self._projected(y, projection)

    def _projected(self, source: SSAValue, matrix: SSAValue) -> SSAValue:
        return self._call(ops.OutputProjectionOp, [source, matrix], ops.TokenType((self.d_output,)))[0]

    def _weights(self, shapes: dict[str, Any], **usual: Any) -> list[SSAValue]:
        """Those with no usual value are drawn so that a sum keeps the size of its terms."""
        given, values = self.fields["weights"].fields(shapes) if "weights" in self.fields else {}, []
        for name, shape in shapes.items():
            if name in given or name in usual:
                array = np.broadcast_to(self._array(name, given[name], shape) if name in given else usual[name], shape)
            else:
                chance = np.random.default_rng([self.seed, zlib.crc32(name.encode())])
                array = chance.standard_normal(shape) / np.sqrt(shape[0 if name == "conv" else -1])
            value = DenseIntOrFPElementsAttr(TensorType(f32, shape), BytesAttr(array.astype(np.float32).tobytes()))
            values += self._call(ops.ConstantOp, [], ops.MatrixType(shape), value=value)
            values[-1].name_hint = name
        return values

    def _array(self, name: str, node: Node, shape: tuple[int, ...]) -> Any:
        """A number for every element, nested lists, or a file of NumPy's."""

        def listed(node: Node, shape: tuple[int, ...], what: str) -> Any:
            if shape and len(node.items()) != shape[0]:
                raise node.error(f"the sizes do not match: {what} has {len(node.items())} items, and needs {shape[0]}")
            return [listed(each, shape[1:], f"a row of {name}") for each in node.items()] if shape else node.number()

        if node.is_list:
            return listed(node, shape, name)
        if not node.text().endswith(".npy"):
            return node.number()
        try:
            array = read_array(self.folder / node.text())
        except HeddleError as error:
            raise node.error(str(error)) from None
        if array.shape != shape:
            raise node.error(
                f"the sizes do not match: {name} needs {shape} numbers, and has {array.shape} of {array.dtype}"
            )
        if not (np.abs(array.astype(np.float64)) <= LARGEST_FLOAT).all():
            raise node.error(f"'{node.text()}' has a number that is not finite in 32 bits")
        return array

    def _transitions(self, state: SSAValue, output: SSAValue) -> tuple[list[str], list[tuple[int, int, SSAValue]]]:
        """The initial state comes first."""
        if not (described := self.fields["states"].pairs()):
            raise self.fields["states"].error("there is no state")

        def named(node: Node) -> str:
            if node.text() not in described:
                raise node.error(unknown_name("state", node.text(), described))
            return node.text()

        initial = named(self.fields["initial"]) if "initial" in self.fields else next(iter(described))
        names, transitions = sorted(described, key=initial.__ne__), list[tuple[int, int, SSAValue]]()
        for source, name in enumerate(names):
            has_left = False
            for node in described[name][1].items():
                if has_left:
                    raise node.error("this transition is unreachable: the one before it has no guard")
                if "to" not in (own := node.fields(("to", "when"))) or len(transitions) == _MOST_TRANSITIONS:
                    raise node.error(f"a transition needs 'to', and a machine may have {_MOST_TRANSITIONS}")
                conditions = re.split(r"\s+and\s+", own["when"].text().strip()) if "when" in own else []
                guards = [self._guard(own["when"], each, state, output) for each in conditions]
                guard = guards[0] if len(guards) == 1 else self._call(ops.AllOp, guards, i1)[0]
                transitions.append((source, names.index(named(own["to"])), guard))
                has_left = not guards
        for mode in ops.unreachable(len(names), [each[:2] for each in transitions]):
            raise described[names[mode]][0].error(f"the state '{names[mode]}' is unreachable from '{initial}'")
        return names, transitions

    def _guard(self, node: Node, text: str, state: SSAValue, output: SSAValue) -> SSAValue:
        if text == "complete":
            return self._call(ops.ScanCompleteOp, [state], i1, tolerance=FloatAttr(self.tolerance, f32))[0]
        if not (match := _CONDITION.fullmatch(text)):
            raise node.error(f"'{text[:80]}' is not like `complete`, `norm > 2`, `output[0] <= 1e-3` or `state[3] < 0`")
        if match[1]:
            source, index = output if match[1] == "output" else state, int(match[2])
            if index >= (size := ops.size_of(source)):
                raise node.error(f"the index {index} is out of range: the {match[1]} has {size}")
            [number] = self._call(ops.ElementOp, [source], f32, index=IntegerAttr(index, i32))
        else:
            [number] = self._call(ops.NormOp, [state], f32)
        return self._add(ops.CompareOp.of(number, match[3], node.number(match[4])))[0]
