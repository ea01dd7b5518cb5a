"""A machine that can be run."""

from __future__ import annotations

import runpy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

import heddle as hd
from heddle.compiler import cache
from heddle.errors import CompileError, LaunchError, Location
from heddle.extras import require_extra
from heddle.whole_files import read_text

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from heddle.dialects.fsl.lowering import Lowered

_LARGEST_FILE_MEBIBYTES = 256


class Carry(NamedTuple):
    """Where each stream has got to."""

    modes: Any
    states: Any
    """For each stream, its continuous states one after another."""


class Trace(NamedTuple):
    outputs: Any
    """[stream][token][d_output]"""
    modes: Any
    """[stream][token]: the number of the discrete state after that token."""
    carry: Carry


class Machine:
    def __init__(self, module: ModuleOp, file: str = "<fsl>") -> None:
        from heddle.dialects.fsl import ops

        if len(module.ops) != 1 or not isinstance(op := module.ops.first, ops.MachineOp):
            raise CompileError("a module must have one fsl.machine, and nothing else", Location(file, 1))
        self._module, self._op = module, op
        self.states = [name.data for name in op.modes]
        """The names of the discrete states. The first is the initial one."""
        self.d_model, self.d_output = map(ops.size_of, (op.body.block.args[0], op.ending.output))
        self._shapes = list(map(ops.shape_of, op.states))
        self.state_size = sum(map(ops.size_of, op.states))

    @classmethod
    def from_yaml(cls, text: str, file: str = "<yaml>") -> Machine:
        """Files of weights are looked for beside `file`."""
        require_extra("fsl", "xdsl", "yaml")
        from heddle.dialects.fsl.description import from_yaml

        return cls(from_yaml(text, file), file)

    @classmethod
    def from_mlir(cls, text: str, file: str = "<mlir>") -> Machine:
        require_extra("fsl", "xdsl")
        from heddle.dialects.fsl.ops import FSL
        from heddle.dialects.mlir import parse_module

        return cls(parse_module(text, file, FSL), file)

    @classmethod
    def read(cls, path: str | Path) -> Machine:
        """MLIR if its name ends in `.mlir`, and otherwise YAML."""
        reader = cls.from_mlir if Path(path).suffix == ".mlir" else cls.from_yaml
        return reader(read_text(Path(path), _LARGEST_FILE_MEBIBYTES), str(path))

    def to_mlir(self) -> str:
        from heddle.dialects.mlir import module_text

        return module_text(self._module)

    @cached_property
    def lowered(self) -> Lowered:
        from heddle.dialects.fsl import lowering, ops, rewrites

        rewrites.simplify(module := self._module.clone())
        return lowering.lower(cast("ops.MachineOp", module.ops.first))

    @cached_property
    def kernel_file(self) -> Path:
        source = self.lowered.source
        return cache.entry("fsl", cache.digest(source), lambda draft: (draft / "fsl.py").write_text(source)) / "fsl.py"

    @cached_property
    def _kernel(self) -> Any:
        return runpy.run_path(str(self.kernel_file))["run"]

    def run(self, tokens: Any, carry: Carry | None = None) -> Trace:
        """`tokens` is [stream][token][d_model], of float32. It is one launch, on the current device."""
        trace = self._new_trace(tokens, carry)
        arrays = self.lowered.weights, trace.carry.states, trace.carry.modes, trace.outputs, trace.modes
        self._kernel[hd.LaunchConfig(len(trace.modes), 32)](trace.modes.shape[1], tokens, *arrays)
        return trace

    def reference(self, tokens: Any, carry: Carry | None = None) -> Trace:
        """The same in NumPy, with all streams at once and a token at a time."""
        from heddle.dialects.fsl.reference import step

        trace = self._new_trace(tokens, carry)
        mode, ends = trace.carry.modes, np.cumsum([np.prod(shape) for shape in self._shapes], dtype=int)
        places = np.split(trace.carry.states, ends, axis=1)[:-1]
        states = [place.reshape(len(mode), *shape) for place, shape in zip(places, self._shapes, strict=True)]
        for at in range(tokens.shape[1] if len(mode) else 0):
            trace.outputs[:, at], mode, *states = step(self._op, tokens[:, at], mode, states)
            trace.modes[:, at] = mode
        for place, state in zip(places, states, strict=True):
            place[:] = state.reshape(place.shape)
        trace.carry.modes[:] = mode
        return trace

    def _new_trace(self, tokens: Any, carry: Carry | None) -> Trace:
        if len(shape := tuple(getattr(tokens, "shape", ()))) != 3 or shape[2] != self.d_model:
            raise LaunchError(f"the tokens must have the shape (streams, length, {self.d_model}), and not {shape}")
        streams, length, _ = shape
        if streams * max(self.state_size, length * self.d_output) >= 2**31:
            raise LaunchError("the states, and the outputs, must each have fewer than 2**31 numbers")
        start = Carry(np.zeros(streams, np.int32), np.zeros((streams, self.state_size), np.float32))
        for own, given in zip(start, carry or (), strict=False):
            if np.shape(given) != own.shape:
                raise LaunchError(
                    f"the carry is for other streams or another machine: {np.shape(given)} is not {own.shape}"
                )
            own[:] = given
        if not ((start.modes >= 0) & (start.modes < len(self.states))).all():
            raise LaunchError(f"the carry's modes must be from 0 to {len(self.states) - 1}")
        return Trace(
            np.empty((streams, length, self.d_output), np.float32), np.empty((streams, length), np.int32), start
        )
