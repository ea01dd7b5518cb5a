"""Mamba-2 as PyTorch modules. Their parameters have the names of Hugging Face's, so weights carry over."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from heddle.errors import HeddleError
from heddle.library.mamba2 import operators, pure
from heddle.library.mamba2.api import WIDEST_CONVOLUTION

_KERNEL_TYPES = (torch.float32, torch.float16, torch.bfloat16)
_FIRST_STEPS, _FIRST_RATES = (1e-3, 1e-1), (1, 16)


class Mamba2State(NamedTuple):
    """All that one layer remembers."""

    conv: Tensor
    ssm: Tensor


torch.serialization.add_safe_globals([Mamba2State])


class RmsNorm(nn.Module):
    """Root-mean-square normalisation of each of `groups` parts, in at least float32."""

    def __init__(self, size: int, groups: int, eps: float) -> None:
        super().__init__()
        self.weight, self.groups, self.eps = nn.Parameter(torch.ones(size)), groups, eps

    def forward(self, x: Tensor) -> Tensor:
        parts = _wide(x).unflatten(-1, (self.groups, -1))
        return self.weight * functional.rms_norm(parts, parts.shape[-1:], eps=self.eps).flatten(-2).to(
            self.weight.dtype
        )


class Mamba2Layer(nn.Module):
    """Takes [batch, length, d_model], or [batch, d_model] for one token. Without `use_kernels` it is PyTorch alone."""

    def __init__(
        self,
        d_model: int = 512,
        d_state: int = 16,
        d_conv: int = 4,
        *,
        expand: int = 2,
        head_size: int | None = None,
        groups: int = 1,
        bias: bool = False,
        conv_bias: bool = True,
        eps: float = 1e-5,
        use_kernels: bool = True,
    ) -> None:
        super().__init__()
        _require_sizes(d_model=d_model, d_state=d_state, d_conv=d_conv, expand=expand, groups=groups)
        inner = expand * d_model
        head_size = math.gcd(inner // groups, 64) if head_size is None else head_size
        _require_sizes(head_size=head_size)
        if inner % (head_size * groups):
            raise HeddleError(f"{inner} channels do not make {groups} equal groups of heads of size {head_size}")
        self.d_model, self.d_state, self.d_conv, self.groups = d_model, d_state, d_conv, groups
        self.heads, self.head_size, self.use_kernels = inner // head_size, head_size, use_kernels
        channels = inner + 2 * groups * d_state
        self.in_proj = nn.Linear(d_model, inner + channels + self.heads, bias)
        self.conv1d = nn.Conv1d(channels, channels, d_conv, groups=channels, bias=conv_bias)
        first_steps = torch.empty(self.heads).uniform_(*map(math.log, _FIRST_STEPS)).exp()
        self.dt_bias = nn.Parameter(first_steps.expm1().log())
        self.A_log = nn.Parameter(torch.empty(self.heads).uniform_(*_FIRST_RATES).log())
        self.D = nn.Parameter(torch.ones(self.heads))
        self.norm = RmsNorm(inner, groups, eps)
        self.out_proj = nn.Linear(inner, d_model, bias)

    def forward(self, x: Tensor, recurrent_state: Mamba2State | None = None) -> tuple[Tensor, Mamba2State]:
        _require_input(x, self.d_model)
        if x.ndim == 2:
            y, state = self.forward(x[:, None], recurrent_state)
            return y[:, 0], state
        inner, channels = self.heads * self.head_size, self.conv1d.in_channels
        cache, ssm = (None, None) if recurrent_state is None else self._checked(recurrent_state, x.shape[0])
        gate, mixed, dt = self.in_proj(x).split([inner, channels, self.heads], -1)
        is_supported = mixed.dtype in _KERNEL_TYPES and (x.is_cpu or x.is_cuda) and self.d_conv <= WIDEST_CONVOLUTION
        way: Any = operators if self.use_kernels and is_supported and not _is_transformed() else pure

        weight, bias = _wide(self.conv1d.weight[:, 0]), self.conv1d.bias
        mixed, cache = way.causal_conv(
            mixed, weight, None if bias is None else _wide(bias), None if cache is None else cache.to(mixed.dtype)
        )
        own, b, c = mixed.split([inner, *[self.groups * self.d_state] * 2], -1)
        own, b, c = own.unflatten(-1, (self.heads, -1)), *(each.unflatten(-1, (self.groups, -1)) for each in (b, c))
        dt = functional.softplus(_wide(dt) + self.dt_bias)
        y, ssm = way.scan(
            own, dt, -_wide(self.A_log).exp(), b, c, _wide(self.D), None if ssm is None else ssm.to(dt.dtype)
        )
        return self.out_proj(self.norm(y.flatten(2) * functional.silu(_wide(gate)))), Mamba2State(cache, ssm)

    def _checked(self, state: Any, batch: int) -> tuple[Tensor, Tensor]:
        shapes = [(batch, self.d_conv - 1, self.conv1d.in_channels), (batch, self.heads, self.d_state, self.head_size)]
        found = [getattr(each, "shape", None) for each in state] if isinstance(state, tuple | list) else None
        if found != shapes:
            raise HeddleError(f"`recurrent_state` must be what this layer returned: two tensors of the shapes {shapes}")
        return state[0], state[1]


class Mamba2Block(nn.Module):
    """A normalised layer, added to its input. It takes a layer's arguments."""

    def __init__(self, d_model: int = 512, d_state: int = 16, d_conv: int = 4, **options: Any) -> None:
        super().__init__()
        self.mixer = Mamba2Layer(d_model, d_state, d_conv, **options)
        self.norm = RmsNorm(d_model, 1, self.mixer.norm.eps)

    def forward(self, x: Tensor, recurrent_state: Mamba2State | None = None) -> tuple[Tensor, Mamba2State]:
        _require_input(x, self.mixer.d_model)
        y, state = self.mixer(self.norm(x), recurrent_state)
        return x + y, state


class Mamba2Model(nn.Module):
    """From token ids of [batch, length] or [batch] to logits, with a state for each layer."""

    def __init__(self, d_model: int, n_layers: int, vocab_size: int, **options: Any) -> None:
        super().__init__()
        _require_sizes(d_model=d_model, n_layers=n_layers, vocab_size=vocab_size)
        self.embeddings = nn.Embedding(vocab_size, d_model)
        self.layers = nn.ModuleList(Mamba2Block(d_model, **options) for _ in range(n_layers))
        self.norm_f = RmsNorm(d_model, 1, self.layers[0].norm.eps)
        self.lm_head = nn.Linear(d_model, vocab_size, bias=False)

    @classmethod
    def from_hugging_face(cls, model: Any, **options: Any) -> Mamba2Model:
        """A copy of a `Mamba2ForCausalLM`."""
        config = getattr(model, "config", None)
        if config is None or config.model_type != "mamba2" or not hasattr(model, "lm_head"):
            raise HeddleError(f"this takes a Mamba2ForCausalLM, not {type(model).__name__}")
        if config.hidden_act not in ("silu", "swish") or tuple(config.time_step_limit) != (0, math.inf):
            raise HeddleError("only models with SiLU and with no `time_step_limit` are supported")
        sizes = {"d_state": config.state_size, "d_conv": config.conv_kernel, "head_size": config.head_dim}
        others = {"expand": config.expand, "groups": config.n_groups, "eps": config.layer_norm_epsilon}
        biases = {"bias": config.use_bias, "conv_bias": config.use_conv_bias}
        copy = cls(config.hidden_size, config.num_hidden_layers, config.vocab_size, **sizes | others | biases | options)
        copy.to(model.device, model.dtype)
        copy.load_state_dict({name.removeprefix("backbone."): each for name, each in model.state_dict().items()})
        if model.lm_head.weight is model.backbone.embeddings.weight:
            copy.lm_head.weight = copy.embeddings.weight
        return copy

    def forward(
        self, tokens: Tensor, recurrent_state: Sequence[Mamba2State] | None = None
    ) -> tuple[Tensor, list[Mamba2State]]:
        if (
            not isinstance(tokens, Tensor)
            or tokens.ndim not in (1, 2)
            or tokens.dtype not in (torch.int32, torch.int64)
        ):
            raise HeddleError("the input must be a tensor of integers, of the shape [batch, length] or [batch]")
        is_list = isinstance(recurrent_state, list | tuple)
        if recurrent_state is not None and (not is_list or len(recurrent_state) != len(self.layers)):
            raise HeddleError(f"`recurrent_state` must be a list with a state for each of {len(self.layers)} layers")
        x, states = _wide(self.embeddings(tokens)), []
        for number, layer in enumerate(self.layers):
            x, state = layer(x, None if recurrent_state is None else recurrent_state[number])
            states.append(state)
        return self.lm_head(self.norm_f(x)), states


def _is_transformed() -> bool:
    """By `torch.func` or forward-mode differentiation, for which a custom operator's derivative is silently zero."""
    return bool(torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0)


def _wide(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def _require_sizes(**sizes: object) -> None:
    for name, size in sizes.items():
        if not isinstance(size, Integral) or size < 1:
            raise HeddleError(f"`{name}` must be a whole number from 1, not {size!r}")


def _require_input(x: Any, d_model: int) -> None:
    if not isinstance(x, Tensor) or x.ndim not in (2, 3) or x.shape[-1] != d_model:
        found = tuple(x.shape) if isinstance(x, Tensor) else type(x).__name__
        raise HeddleError(
            f"the input must be a tensor of [batch, length, {d_model}] or [batch, {d_model}], not {found}"
        )
