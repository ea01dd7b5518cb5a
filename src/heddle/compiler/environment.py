"""The variables that steer a build."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

from heddle.backend.cpu.target import resolve
from heddle.compiler.options import DeviceOptions, Engine
from heddle.errors import HeddleError

_DEVICES = ("cpu", "cuda")
_PLANNED_DEVICES = ("vulkan", "metal")


def options_from_environment(default_cpu: str) -> DeviceOptions:
    """Reads HEDDLE_TARGETS, HEDDLE_DEVICE, HEDDLE_ENGINE and HEDDLE_CPU. An empty variable is unset."""
    engine = _choice("HEDDLE_ENGINE", os.environ.get("HEDDLE_ENGINE") or "auto", get_args(Engine))
    options = DeviceOptions(engine=cast(Engine, engine), cpu=os.environ.get("HEDDLE_CPU") or default_cpu)
    try:
        resolve(options.cpu)
    except HeddleError as error:
        raise HeddleError(f"HEDDLE_CPU: {error}") from None
    if device := os.environ.get("HEDDLE_DEVICE"):
        _device("HEDDLE_DEVICE", device)
    if targets := os.environ.get("HEDDLE_TARGETS"):
        chosen = {_device("HEDDLE_TARGETS", name.strip()) for name in targets.split(",")}
        options = replace(options, targets=tuple(sorted(chosen)))
    return options


def _device(variable: str, name: str) -> str:
    if name in _PLANNED_DEVICES:
        raise HeddleError(f"{variable}: '{name}' is not supported yet; choose from {', '.join(_DEVICES)}")
    return _choice(variable, name, _DEVICES)


def _choice(variable: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise HeddleError(f"{variable}: unknown value '{value}'; choose from {', '.join(choices)}")
    return value
