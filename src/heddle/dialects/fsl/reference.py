"""What each op means, in NumPy. Every value has the streams as its first axis."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from heddle.dialects.fsl import ops

_RELATIONS = dict(zip(ops.RELATIONS, (operator.lt, operator.le, operator.gt, operator.ge), strict=True))


def step(machine: ops.MachineOp, token: Any, mode: Any, states: list[Any]) -> list[Any]:
    """Gives the output, the mode and the states."""
    values: dict[SSAValue, Any] = dict(zip(machine.body.block.args, (token, mode, *states), strict=True))
    with np.errstate(all="ignore"):
        for op in machine.body.ops:
            values.update(zip(op.results, _results(op, *(values[each] for each in op.operands)), strict=True))
    return [values[each] for each in machine.ending.operands]


def _results(op: Operation, *given: Any) -> list[Any]:
    match op:
        case ops.ConstantOp():
            return [op.array]
        case ops.MambaStepOp():
            s, u, a, b = given
            return [s @ a.T + u @ b.T]
        case ops.SelectiveMambaStepOp():
            return _selective(*given)
        case ops.OutputProjectionOp():
            return [given[0] @ given[1].T]
        case ops.NormOp():
            return [_norm(given[0])]
        case ops.ScanCompleteOp():
            return [_norm(given[0]) < op.tolerance.value.data]
        case ops.ElementOp():
            return [given[0].reshape(len(given[0]), -1)[:, op.index.value.data]]
        case ops.CompareOp():
            return [_RELATIONS[op.relation.data](given[0], op.bound.value.data)]
        case ops.AllOp():
            return [np.all(np.broadcast_arrays(*given), axis=0)]
        case ops.FsmTransitionOp():
            mode = result = given[0]
            for (source, target, _), holds in reversed(list(zip(op.transitions, given[1:], strict=True))):
                result = np.where((mode == source) & holds, np.int32(target), result)
            return [result]
    return []


def _norm(values: Any) -> Any:
    flat = values.reshape(len(values), -1)
    return np.sqrt(np.vecdot(flat, flat))


def _silu(x: Any) -> Any:
    return x / (1 + np.exp(-x))


def _selective(s: Any, window: Any, u: Any, *weights: Any) -> list[Any]:
    conv, b, c, conv_bias, dt, d, gate, dt_bias, a = weights
    seen = np.concatenate([window, u[:, None]], axis=1)
    x = _silu((seen * conv).sum(axis=1) + conv_bias)
    time = np.logaddexp(0, u @ dt + dt_bias)[:, None]
    s = np.exp(time * a)[:, None] * s + (time * (u @ b.T))[:, :, None] * x[:, None]
    y = ((u @ c.T)[:, None] @ s)[:, 0] + d * x
    return [s, seen[:, 1:], y * _silu(gate * u)]
