"""Programs run on lavapipe under the validation layer, whose findings would spoil their output."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest
from support.programs import VULKAN, Cuda, Program

from heddle.paths import RUNTIME

SYNCHRONISED = VULKAN.with_variables(VK_LAYER_VALIDATE_SYNC="1")


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory) -> Callable[[Path], Program]:
    cuda = Cuda(tmp_path_factory.mktemp("vulkan"))
    return cache(lambda source: cuda.build(source, SYNCHRONISED, flags=["-std=c++17", f"-I{RUNTIME}"]))
