"""The scan and the convolution in PyTorch alone: for other devices and types, and for gradients."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

CHUNK = 64


def scan(
    x: Tensor,
    dt: Tensor,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    d: Tensor | None = None,
    state: Tensor | None = None,
    chunk: int = CHUNK,
) -> tuple[Tensor, Tensor]:
    """As `mamba2.scan`, in the type of `dt`. Within a chunk it is masked attention, and a loop carries the state."""
    (batch, length, heads, head_size), (groups, state_size) = x.shape, b.shape[2:]
    chunk = max(min(chunk, length), 1)
    chunks = max((length + chunk - 1) // chunk, 1)

    def chunked(series: Tensor) -> Tensor:
        """[batch, chunk, group, head in the group, token, element]. The padding's `dt` of 0 keeps the state."""
        padded = functional.pad(series.to(dt.dtype), (0, 0, 0, 0, 0, chunks * chunk - length))
        return padded.unflatten(2, (groups, -1)).unflatten(1, (chunks, chunk)).movedim(2, 4)

    with torch.autocast("cpu" if x.is_meta else x.device.type, enabled=False):
        added, rates, bs, cs = map(chunked, (x.to(dt.dtype) * dt[..., None], (dt * a)[..., None], b, c))
        so_far = rates.cumsum(-2)
        later = torch.ones(chunk, chunk, dtype=torch.bool, device=x.device).triu(1)
        y = ((so_far - so_far.mT).masked_fill(later, -torch.inf).exp() * (cs @ bs.mT)) @ added

        whole = so_far[..., -1:, :]
        gains = bs.mT @ (added * (whole - so_far).exp())
        states = [torch.zeros_like(gains[:, 0]) if state is None else state.to(dt.dtype).unflatten(1, (groups, -1))]
        for gain, kept in zip(gains.unbind(1), whole.exp().unbind(1), strict=True):
            states.append(torch.addcmul(gain, states[-1], kept))
        y = torch.addcmul(y, cs @ torch.stack(states[:-1], 1), so_far.exp())
    y = y.movedim(4, 2).reshape(batch, chunks * chunk, heads, head_size)[:, :length]
    y = y if d is None else y + d[:, None] * x.to(dt.dtype)
    return y.to(result_type(x)), states[-1].reshape(batch, heads, state_size, head_size)


def result_type(x: Tensor) -> torch.dtype:
    return torch.float32 if x.dtype == torch.float8_e4m3fn else x.dtype


def causal_conv(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, cache: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    (batch, length, channels), width = x.shape, weight.shape[1]
    seen = torch.cat([x.new_zeros(batch, width - 1, channels) if cache is None else cache, x], 1)
    total = sum((seen[:, k : k + length] * weight[:, k] for k in range(width)), 0 if bias is None else bias)
    return functional.silu(total).to(x.dtype), seen[:, length:].clone()
