"""The names of a build's outputs, which are nvcc's."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from heddle.errors import HeddleError
from heddle.toolkit.files import STANDARD_OUTPUT, Input
from heddle.toolkit.invocation import Invocation, Phase

# The phases that give an output for each source: their flags and their suffixes.
_EACH_SOURCE = {
    Phase.PTX: ("-ptx", ".ptx"),
    Phase.CUBIN: ("-cubin", ".cubin"),
    Phase.FATBIN: ("-fatbin", ".fatbin"),
    Phase.COMPILE: ("-c", ".o"),
}


def is_joint(invocation: Invocation) -> bool:
    """Whether all inputs go into one output."""
    return invocation.phase not in _EACH_SOURCE or invocation.device_link_only


def output_names(invocation: Invocation, inputs: Sequence[Input]) -> list[str]:
    if invocation.phase <= Phase.PREPROCESS and not any(item.language for item in inputs):
        raise HeddleError("-E and -M need a source")
    if is_joint(invocation):
        return [joint_output(invocation)]
    flag, suffix = _EACH_SOURCE[invocation.phase]
    if invocation.phase != Phase.COMPILE and (other := next((i for i in inputs if i.language != "cu"), None)):
        raise HeddleError(f"{flag} takes CUDA sources, and '{other.path}' is not one")
    names = [default_name(invocation, item.path, suffix) for item in inputs if item.language]
    if not names:
        raise HeddleError(f"{flag} needs a source to compile")
    if invocation.output:
        if len(names) > 1:
            raise HeddleError(f"{flag} with -o takes one source, since each gives an output of its own")
        return [invocation.output]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise HeddleError(f"two sources would both be compiled to '{twice}'; compile them one at a time")
    return names


def joint_output(invocation: Invocation) -> str:
    if invocation.phase == Phase.DEPENDENCIES:
        return invocation.rules.file or invocation.output or STANDARD_OUTPUT
    if invocation.output or invocation.phase == Phase.PREPROCESS:
        return invocation.output or STANDARD_OUTPUT
    if invocation.phase == Phase.ARCHIVE:
        return default_name(invocation, "a", ".a")
    if invocation.device_link_only:
        return default_name(invocation, "a_dlink", _EACH_SOURCE[min(invocation.phase, Phase.COMPILE)][1])
    return default_name(invocation, "a", ".out")


def default_name(invocation: Invocation, source: str, suffix: str) -> str:
    return os.path.join(invocation.output_folder, Path(source).stem + suffix)
