"""A PyTorch operator with a gradient. Tensors pass without a copy, in PyTorch's current stream."""

import math
from typing import Any

import torch

import heddle as hd


@hd.kernel
def silu_forward(x: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in out:
        out[i] = x[i] / (1 + math.exp(-x[i]))


@hd.kernel
def silu_backward(x: hd.Slice[hd.f32], incoming: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    if i in out:
        gate = 1 / (1 + math.exp(-x[i]))
        out[i] = incoming[i] * gate * (1 + x[i] * (1 - gate))


def elementwise(kernel: hd.Kernel, *inputs: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(inputs[0], memory_format=torch.contiguous_format)
    kernel[hd.LaunchConfig.for_elements(out.numel())](*(each.contiguous() for each in inputs), out)
    return out


@torch.library.custom_op("example::silu", mutates_args=())
def silu(x: torch.Tensor) -> torch.Tensor:
    return elementwise(silu_forward, x)


def gradient(saved: Any, incoming: torch.Tensor) -> torch.Tensor:
    return elementwise(silu_backward, *saved.saved_tensors, incoming)


silu.register_fake(lambda x: x.new_empty(x.shape))
silu.register_autograd(gradient, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs))


def main() -> None:
    device = "cuda" if hd.Context.current().kind == "cuda" else "cpu"
    x = torch.linspace(-5, 5, 1000, device=device, requires_grad=True)
    ours, theirs = (torch.autograd.grad(f(x).square().sum(), x)[0] for f in (silu, torch.nn.functional.silu))
    print(f"{torch.isclose(ours, theirs, atol=1e-5).sum()} gradients are right")


if __name__ == "__main__":
    main()
