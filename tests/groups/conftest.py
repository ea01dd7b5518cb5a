"""Builds each program of `programs/` once for each target."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest
from support.programs import CPU, FIBER, GPU, Cuda, Program, Target, parametrise_cases

PROGRAMS = Path(__file__).parent / "programs"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    parametrise_cases(metafunc, PROGRAMS)


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Callable[..., Program]:
    folders = pytestconfig.getoption("--prebuild"), pytestconfig.getoption("--prebuilt")
    cuda = Cuda(tmp_path_factory.mktemp("groups"), *folders)

    @cache
    def build_once(name: str, target: Target = CPU, *flags: str) -> Program:
        return cuda.build(PROGRAMS / name, target, flags=flags)

    return build_once


@pytest.fixture(
    params=[
        pytest.param(CPU, id="cpu"),
        pytest.param(FIBER, id="fiber"),
        pytest.param(GPU, id="gpu", marks=pytest.mark.gpu),
    ]
)
def target(request: pytest.FixtureRequest) -> Target:
    """These programs mix kernels for both engines, so the compiler chooses, and `engines` checks its choice."""
    return request.param


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request: pytest.FixtureRequest) -> Target:
    return Target(request.param)


@pytest.fixture
def engines(heddle: Callable[..., object]) -> Callable[..., dict[str, str]]:
    def explain(name: str, *flags: str) -> dict[str, str]:
        kernels = json.loads(heddle("explain", PROGRAMS / name, *flags, "--json").stdout)["kernels"]
        return {re.search(r"\w+(?=[(<])", kernel["name"])[0]: kernel["engine"] for kernel in kernels}

    return explain
