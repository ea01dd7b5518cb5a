"""`scan`, `step` and `causal_conv`, on any library's arrays. None changes its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from heddle.errors import LaunchError
from heddle.host.arrays import ArrayView
from heddle.host.numbers import checked_number
from heddle.language.scalars import BF16, E4M3, F16, F32, I32, Scalar
from heddle.library.arguments import Arguments, byte_strides, checked_view, new_array, require_shape
from heddle.library.mamba2.plan import Kind, convolution_operation, scan_operation

WIDEST_CONVOLUTION = 16
_FLOATS = (F32, F16, BF16)
_LARGEST_TILED, _TILED_UNIT, _TILED_ALIGNMENT = 128, 16, 16
_FEWEST_TILED_TOKENS = 16
_UNSCALED = (1.0, 1.0, 1.0)


def scan(
    x: Any,
    dt: Any,
    a: Any,
    b: Any,
    c: Any,
    d: Any = None,
    state: Any = None,
    *,
    scales: Sequence[float] = _UNSCALED,
    segments: int | None = None,
    tensor_cores: bool | None = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """Gives `y` and the last state. For each token, `state = exp(dt * a) * state + dt * outer(b, x)`, and then
    `y = c @ state + d * x`. docs/mamba2.md gives the shapes. The values of x, b and c are multiplied by `scales`.
    """
    return _scan("length, ", x, dt, a, b, c, d, state, scales, segments, tensor_cores, stream)


def step(
    x: Any,
    dt: Any,
    a: Any,
    b: Any,
    c: Any,
    d: Any = None,
    state: Any = None,
    *,
    scales: Sequence[float] = _UNSCALED,
    stream: object = None,
) -> tuple[Any, Any]:
    """`scan` of one token, whose arrays have no axis for the length."""
    return _scan("", x, dt, a, b, c, d, state, scales, 1, False, stream)


def causal_conv(x: Any, weight: Any, bias: Any = None, cache: Any = None, *, stream: object = None) -> tuple[Any, Any]:
    """Gives the SiLU of each channel's convolution over time, and the next cache: the last `width - 1` of `x`."""
    inputs, weights = (
        checked_view("x", x, "batch, length, channels", _FLOATS),
        checked_view("weight", weight, "channels, width", [F32]),
    )
    (batch, length, channels), width, element = inputs.shape, weights.shape[1], _element(inputs)
    require_shape("weight", weights, (channels, width))
    if not 1 <= width <= WIDEST_CONVOLUTION:
        raise LaunchError(f"a convolution's width must be from 1 to {WIDEST_CONVOLUTION}, not {width}")
    kept = batch, width - 1, channels
    y, new_cache = new_array(x, inputs.shape, element), new_array(x, kept, element)
    arguments = Arguments(batch, length, channels, bias is not None, cache is not None)
    for name, array, shape in (
        ("x", x, inputs.shape),
        ("cache", cache, kept),
        ("y", y, inputs.shape),
        ("new cache", new_cache, kept),
    ):
        if array is None:
            arguments.values += [0, 0, 0]
            continue
        require_shape(name, view := checked_view(name, array, "batch, length, channels", [element]), shape)
        arguments.array(name, view, element.size, writes=array is y or array is new_cache)
    _add_dense(arguments, "weight", weight, "channels, width", weights.shape)
    _add_dense(arguments, "bias", bias, "channels", [channels])
    arguments.run((causal_conv, element, width), partial(convolution_operation, element, width), stream)
    return y, new_cache


def _scan(
    time: str,
    x: Any,
    dt: Any,
    a: Any,
    b: Any,
    c: Any,
    d: Any,
    state: Any,
    scales: Sequence[float],
    segments: int | None,
    tensor_cores: bool | None,
    stream: object,
) -> tuple[Any, Any]:
    inputs = checked_view("x", x, f"batch, {time}heads, head size", (*_FLOATS, E4M3))
    (*leading, heads, head_size), element = inputs.shape, _element(inputs)
    views = {"x": inputs} | {
        name: checked_view(name, array, f"batch, {time}groups, state size", [element])
        for name, array in (("b", b), ("c", c))
    }
    groups, state_size = views["b"].shape[-2:]
    for name in "bc":
        require_shape(name, views[name], (*leading, groups, state_size))
    if 0 in (heads, head_size, groups, state_size) or heads % groups:
        raise LaunchError(
            f"{heads} heads of size {head_size} cannot be shared among {groups} groups of size {state_size}"
        )
    require_shape("dt", steps := checked_view("dt", dt, f"batch, {time}heads", [F32]), (*leading, heads))
    if not hasattr(scales, "__len__") or len(scales) != 3:
        raise LaunchError("`scales` must be three numbers: those of x, b and c")
    if segments is not None and checked_number("segments", segments, I32) < 1:
        raise LaunchError(f"`segments` must be at least 1, not {segments}")

    batch, length = leading[0], leading[1] if time else 1
    result, state_shape = Kind(element, None).result, (batch, heads, state_size, head_size)
    y, final = new_array(x, inputs.shape, result), new_array(x, state_shape, F32)
    wanted = int(segments or (1 if element is E4M3 else 0))  # A count that follows the device would change the bits.
    arguments = Arguments(batch, length, heads, groups, head_size, state_size, wanted, d is not None, state is not None)
    views["y"] = checked_view("y", y, f"batch, {time}heads, head size", [result])
    views["dt"] = steps._replace(shape=(*steps.shape, 1), strides=(*byte_strides(steps), F32.size))
    for name, view in views.items():
        if not time:
            strides = view.strides and (view.strides[0], 0, *view.strides[1:])
            view = view._replace(shape=(batch, 1, *view.shape[1:]), strides=strides)
        arguments.array(name, view, view.itemsize, writes=name == "y")
    _add_dense(arguments, "a", a, "heads", [heads])
    _add_dense(arguments, "d", d, "heads", [heads])
    _add_dense(arguments, "state", state, "batch, heads, state size, head size", state_shape)
    _add_dense(arguments, "new state", final, "batch, heads, state size, head size", state_shape, writes=True)
    arguments.values += [checked_number("scales", scale, F32) for scale in scales]

    can_tile = tuple(scales) == _UNSCALED and all(map(_suits_tensor_cores, (views[name] for name in "xbc")))
    if tensor_cores and not can_tile:
        raise LaunchError(
            f"tensor cores need x, b and c in float16 or bfloat16, unscaled and aligned to {_TILED_ALIGNMENT} bytes, "
            f"with sizes that are multiples of {_TILED_UNIT} up to {_LARGEST_TILED}"
        )
    if tensor_cores is None:
        tensor_cores = can_tile and length >= _FEWEST_TILED_TOKENS and arguments.has_tensor_cores(stream)
    kind = Kind(element, (head_size, state_size) if tensor_cores else None)
    arguments.run((scan, kind), partial(scan_operation, kind), stream)
    return y, final


def _add_dense(
    arguments: Arguments, name: str, array: Any, axes: str, shape: Sequence[int], writes: bool = False
) -> None:
    """Of float32."""
    if array is None and name != "a":
        arguments.values.append(0)
    else:
        require_shape(name, view := checked_view(name, array, axes, [F32]), shape)
        arguments.dense(name, view, writes)


def _element(view: ArrayView) -> Scalar:
    assert isinstance(view.element, Scalar)
    return view.element


def _suits_tensor_cores(view: ArrayView) -> bool:
    is_aligned = not any(offset % _TILED_ALIGNMENT for offset in (view.address, *byte_strides(view)[:-1]))
    return view.itemsize == 2 and is_aligned and view.shape[-1] in range(_TILED_UNIT, _LARGEST_TILED + 1, _TILED_UNIT)
