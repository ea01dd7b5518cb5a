"""Lowers a machine to the source of one Python kernel, with a line or two for each op."""

from __future__ import annotations

from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from heddle.dialects.fsl import ops
from heddle.dialects.fsl.ops import size_of
from heddle.errors import HeddleError

_MOST_SHARED_FLOATS = 12_288
_LINE_FLOATS = 16


class Lowered(NamedTuple):
    source: str
    weights: Any
    """All of them, in one array."""


def lower(machine: ops.MachineOp) -> Lowered:
    writer = _Writer(machine)
    for op in machine.body.ops:
        writer.write(op)
    if writer.shared > _MOST_SHARED_FLOATS:
        raise HeddleError(f"a step's tokens may have {_MOST_SHARED_FLOATS:,} numbers in all, and not {writer.shared:,}")
    weights = _joined([*writer.weights, np.zeros(1, np.float32)])
    source = Template(Path(__file__).with_name("kernel.template").read_text()).substitute(
        d_model=size_of(machine.body.block.args[0]),
        d_output=size_of(machine.ending.output),
        state_size=sum(map(size_of, machine.states)),
        weight_count=len(weights),
        shared=max(writer.shared, 1),
        body="\n".join(f"            {line}" for line in writer.lines),
    )
    return Lowered(source, weights)


def _joined(parts: list[Any]) -> Any:
    """They start a cache line, since a vector that lies in two takes twice as long to load."""
    size = sum(map(len, parts))
    room = np.empty(size + _LINE_FLOATS, np.float32)
    start = -(room.ctypes.data // room.itemsize) % _LINE_FLOATS
    return np.concatenate(parts, out=room[start : start + size])


class _Writer:
    def __init__(self, machine: ops.MachineOp) -> None:
        token, mode, *_ = machine.body.block.args
        self.names: dict[SSAValue, str] = {token: "token", mode: "mode"}
        for n, state in enumerate(machine.states):
            self.names[state] = f"own + {sum(map(size_of, machine.states[:n]))}"
        self.lines: list[str] = []
        self.weights: list[Any] = []
        self.shared = 0

    def _scratch(self, size: int) -> str:
        self.shared += size
        return f"shared + {self.shared - size}"

    def _let(self, value: SSAValue, expression: str) -> str:
        name = self.names[value] = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def write(self, op: Operation) -> None:
        given = [self.names[each] for each in op.operands]
        match op:
            case ops.ConstantOp():
                self.names[op.result] = f"weights.pointer + {sum(map(len, self.weights))}"
                self.weights.append(np.pad(op.array.ravel(), (0, -op.array.size % _LINE_FLOATS)))
            case ops.MambaStepOp():
                scratch, sizes = self._scratch(size_of(op.state)), f"{size_of(op.state)}, {size_of(op.token)}"
                self.lines.append(f"mamba_step({scratch}, {', '.join(given)}, {sizes})")
                self.names[op.next_state] = given[0]
            case ops.SelectiveMambaStepOp():
                places = (
                    self._let(op.output, self._scratch(size_of(op.output))),
                    self._scratch(2 * op.sizes[0]),
                    *given[:3],
                )
                self.lines.append(f"selective_step({', '.join(places)}, ({', '.join(given[3:])}), {op.sizes})")
                self.names |= {op.next_state: given[0], op.next_window: given[1]}
            case ops.OutputProjectionOp():
                out = self._let(op.output, self._scratch(rows := size_of(op.output)))
                self.lines.append(f"multiply({out}, {rows}, (({given[1]}, {given[0]}, {size_of(op.source)}),))")
            case ops.NormOp():
                self._let(op.result, f"norm({given[0]}, {size_of(op.source)})")
            case ops.ElementOp():
                self._let(op.result, f"({given[0]})[{op.index.value.data}]")
            case ops.CompareOp():
                bits = np.float32(op.bound.value.data).view(np.uint32)
                self._let(op.result, f"{given[0]} {op.relation.data} hd.bitcast(hd.u32({bits:#x}), hd.f32)")
            case ops.AllOp():
                self._let(op.result, f"all(({''.join(f'{each}, ' for each in given)}))")
            case ops.FsmTransitionOp():
                mode = self._let(op.result, given[0])
                for source, target, guard in reversed(op.transitions):
                    self.lines.append(
                        f"{mode} = hd.i32({target}) if {given[0]} == {source} and {self.names[guard]} else {mode}"
                    )
            case ops.YieldOp():
                self.lines += [f"copy(output, {given[0]}, {size_of(op.output)})", f"mode = {given[1]}"]
