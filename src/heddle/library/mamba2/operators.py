"""The kernels as `torch.ops.heddle.mamba2_scan` and `mamba2_causal_conv`. Gradients come from `pure`, run again."""

from __future__ import annotations

from collections.abc import Callable
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from heddle.library.mamba2 import api, pure


@torch.library.custom_op("heddle::mamba2_scan", mutates_args=())
def scan(
    x: Tensor, dt: Tensor, a: Tensor, b: Tensor, c: Tensor, d: Tensor | None = None, state: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    return api.scan(_by_lines(x), dt, _dense(a), _by_lines(b), _by_lines(c), _dense(d), _dense(state))


@torch.library.custom_op("heddle::mamba2_causal_conv", mutates_args=())
def causal_conv(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, cache: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    return api.causal_conv(_by_lines(x), _dense(weight), _dense(bias), _dense(cache))


@scan.register_fake
def _scan_results(x: Tensor, dt: Tensor, a: Tensor, b: Tensor, *_: object, **__: object) -> tuple[Tensor, Tensor]:
    y = x.new_empty(x.shape, dtype=pure.result_type(x))
    return y, dt.new_empty(x.shape[0], x.shape[2], b.shape[3], x.shape[3])


@causal_conv.register_fake
def _convolution_results(x: Tensor, weight: Tensor, *_: object, **__: object) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), x.new_empty(x.shape[0], weight.shape[1] - 1, x.shape[2])


def _differentiate(operator: Any, twin: Callable[..., tuple[Tensor, Tensor]]) -> None:
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        with torch.enable_grad():
            # Views, so that each gets its own gradient where two inputs are one tensor, or one came from another.
            inputs = [None if each is None else each.view_as(each) for each in context.saved_tensors]
            reached = [pair for pair in zip(twin(*inputs), incoming, strict=True) if pair[0].requires_grad]
        wanted = [*compress(inputs, context.needs_input_grad)]
        outputs, seeds = zip(*reached, strict=True)
        gradients = iter(torch.autograd.grad(outputs, wanted, seeds, create_graph=torch.is_grad_enabled()))
        return tuple(next(gradients) if is_needed else None for is_needed in context.needs_input_grad)

    operator.register_autograd(backward, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs))


def _by_lines(tensor: Tensor) -> Tensor:
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()


def _dense(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()


_differentiate(scan, pure.scan)
_differentiate(causal_conv, pure.causal_conv)
