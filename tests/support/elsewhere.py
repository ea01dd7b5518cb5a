"""Runs a module as a script where this process cannot go: on another driver, or under the checker."""

import sys

from support.metal import metal_environment
from support.programs import VULKAN, execute

_VARIABLES = {
    "vulkan": lambda: {"HEDDLE_DEVICE": "vulkan", **dict(VULKAN.variables)},
    "metal": metal_environment,
    "checker": lambda: {"HEDDLE_DEVICE": "cpu", "HEDDLE_CHECK": "1"},
}
PLACES = list(_VARIABLES)


def output_of(place, module, *arguments):
    result = execute([sys.executable, module.__file__, *arguments], env=_VARIABLES[place]())
    assert "error:" not in result.stderr
    return result.stdout
