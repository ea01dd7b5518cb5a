"""The variables that steer a build."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

from heddle.backend.cpu.target import resolve
from heddle.compiler.options import DEVICE_KINDS, DeviceOptions, Engine
from heddle.errors import HeddleError
from heddle.platforms import host_platform


def options_from_environment(default_cpu: str) -> DeviceOptions:
    """Reads HEDDLE_TARGETS, HEDDLE_DEVICE, HEDDLE_ENGINE, HEDDLE_CPU, HEDDLE_DEBUG and HEDDLE_CHECK.

    An empty variable is unset.
    """
    engine = _choice("HEDDLE_ENGINE", os.environ.get("HEDDLE_ENGINE") or "auto", get_args(Engine))
    options = DeviceOptions(engine=cast(Engine, engine), cpu=os.environ.get("HEDDLE_CPU") or default_cpu)
    host_platform()  # A bad HEDDLE_HOST is not the fault of HEDDLE_CPU.
    try:
        resolve(options.cpu)
    except HeddleError as error:
        raise HeddleError(f"HEDDLE_CPU: {error}") from None
    chosen = set(options.targets)
    if device := os.environ.get("HEDDLE_DEVICE"):
        chosen.add(_choice("HEDDLE_DEVICE", device, DEVICE_KINDS))
    if targets := os.environ.get("HEDDLE_TARGETS"):
        chosen = {_choice("HEDDLE_TARGETS", name.strip(), DEVICE_KINDS) for name in targets.split(",")}
    options = replace(options, targets=tuple(sorted(chosen)), debug=_is_set("HEDDLE_DEBUG"))
    if _is_set("HEDDLE_CHECK"):
        return replace(options.checked(), trace=bool(os.environ.get("HEDDLE_CHECK_TRACE")))
    return options


def _is_set(variable: str) -> bool:
    return _choice(variable, os.environ.get(variable) or "0", ("0", "1")) == "1"


def _choice(variable: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise HeddleError(f"{variable}: unknown value '{value}'; choose from {', '.join(choices)}")
    return value
