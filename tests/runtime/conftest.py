"""Builds each program of `programs/` once, and runs its cases, each in a process of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest
from support.programs import CPU, Cuda, Program, Target, parametrise_cases

from heddle.paths import RUNTIME

PROGRAMS = Path(__file__).parent / "programs"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    parametrise_cases(metafunc, PROGRAMS)


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Callable[..., Program]:
    folders = pytestconfig.getoption("--prebuild"), pytestconfig.getoption("--prebuilt")
    cuda = Cuda(tmp_path_factory.mktemp("runtime"), *folders)

    @cache
    def build_once(name: str, target: Target = CPU, *flags: str) -> Program:
        return cuda.build(PROGRAMS / name, target, flags=["-std=c++17", f"-I{RUNTIME}", *flags])

    return build_once


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request: pytest.FixtureRequest) -> Target:
    return Target(request.param)


@pytest.fixture
def fake_driver(cuda: Cuda, tmp_path: Path) -> Path:
    """A folder with the libcuda.so.1 of `fake_driver.cpp`."""
    sources = sorted(PROGRAMS.glob("fake_driver*.cpp"))
    driver = cuda.build(sources, flags=["-shared", "-Xcompiler", "-fPIC", f"-I{RUNTIME}"])
    (tmp_path / "libcuda.so.1").symlink_to(driver.path)
    return tmp_path
