"""Fixtures for every test.

    def test_prints(cuda, target):              # three times: vector engine, fiber engine, GPU
        assert cuda.run(SOURCE, target, flags=["-O2"]).stdout == "42\\n"

    def test_refuses(heddle, tmp_path):         # the command line, run in tmp_path
        assert "no input" in heddle("cc", check=False).stderr

    def test_python_kernel(device):             # twice, with the CPU and then a card as the current context

`cpu_target` is `target` without the GPU. For one target alone, pass VECTOR, FIBER, GPU (and mark the test
`gpu`) or CPU (the default: the compiler picks the engine) from `support.programs`. `cuda.build` returns a
program that can be run many times.

A machine with a card needs no compiler: `pytest -m gpu --prebuild=DIR` builds the programs elsewhere, and
`pytest -m gpu --prebuilt=DIR` runs them. Prebuilding ends a test at its first run, so build all first.
A test of Python kernels runs on the CPU instead, and what it needed of clang goes into a cache in DIR.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path

import pytest
from support.programs import FIBER, GPU, HEDDLE, REPOSITORY, VECTOR, Cuda, Result, Target, execute

import heddle as hd
from heddle.compiler.installation import export_cache
from heddle.toolkit.cards import installed_cards

CPU_TARGETS = [pytest.param(VECTOR, id="vector"), pytest.param(FIBER, id="fiber")]


def pytest_addoption(parser: pytest.Parser) -> None:
    def folder(name: str) -> Path:
        return Path(name).resolve()

    parser.addoption("--prebuild", type=folder, metavar="DIR", help="build programs into DIR; run none")
    parser.addoption("--prebuilt", type=folder, metavar="DIR", help="run the programs in DIR; build none")
    parser.addoption("--quick", action="store_true", help="leave out the tests that slow.txt names")
    parser.addoption("--no-skips", action="store_true", help="fail a skipped test unless it is marked gpu")


def pytest_configure(config: pytest.Config) -> None:
    # One cache serves every worker and every run, and no other setting of the user's reaches a test.
    cache = os.environ.get("HEDDLE_CACHE") or str(REPOSITORY / "build" / "cache")
    if folder := config.getoption("--prebuilt"):
        cache = str(folder / "cache")
    for name in [name for name in os.environ if name.startswith("HEDDLE_")]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each build would compile the compiler.
    sys.dont_write_bytecode = False
    os.environ.update(HEDDLE_CACHE=cache, HEDDLE_TRACEBACK="1", HEDDLE_VERIFY="1")
    if folder := config.getoption("--prebuild"):
        folder.mkdir(parents=True, exist_ok=True)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if (folder := session.config.getoption("--prebuild")) and not hasattr(session.config, "workerinput"):
        export_cache(folder / "cache")


def _receipt(folder: Path, module: Path) -> Path:
    """Says that a test module has programs in `folder`."""
    return folder / "-".join(module.relative_to(REPOSITORY).with_suffix(".built").parts)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    # Other modules may import what a machine with a card lacks.
    folder = config.getoption("--prebuilt")
    if folder and collection_path.match("test_*.py") and not _receipt(folder, collection_path).exists():
        return True
    return None


@pytest.hookimpl(trylast=True)  # After -m and -k have made their choice.
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("--quick"):
        lines = Path(__file__).with_name("slow.txt").read_text().splitlines()
        slow = tuple(f"tests/{line}" for line in lines if line and not line.startswith("#"))
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid.startswith(slow)])
        items[:] = [item for item in items if not item.nodeid.startswith(slow)]
    items.sort(key=lambda item: not item.get_closest_marker("long"))
    needy = [item for item in items if item.get_closest_marker("gpu")]
    if folder := config.getoption("--prebuild"):
        for module in {item.path for item in items}:
            _receipt(folder, module).touch()
    elif needy and not installed_cards():
        for item in needy:
            item.add_marker(pytest.mark.skip(reason="no NVIDIA card"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    excused = item.get_closest_marker("gpu") or hasattr(report, "wasxfail")
    if report.skipped and not excused and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"only a gpu test may skip: {report.longrepr}"
    return report


@pytest.fixture(params=[*CPU_TARGETS, pytest.param(GPU, id="gpu", marks=pytest.mark.gpu)])
def target(request: pytest.FixtureRequest) -> Target:
    return request.param


@pytest.fixture(params=CPU_TARGETS)
def cpu_target(request: pytest.FixtureRequest) -> Target:
    return request.param


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request: pytest.FixtureRequest) -> Iterator[hd.Context]:
    with hd.Context("cpu" if request.config.getoption("--prebuild") else request.param) as context:
        yield context
        context.synchronize()


@pytest.fixture
def cuda(tmp_path: Path, pytestconfig: pytest.Config) -> Cuda:
    return Cuda(tmp_path, pytestconfig.getoption("--prebuild"), pytestconfig.getoption("--prebuilt"))


@pytest.fixture
def heddle(tmp_path: Path) -> Callable[..., Result]:
    """`heddle(*arguments, env=..., stdin=..., check=...)`, on the CPU unless `env` says otherwise."""

    def run(*arguments: str | Path, env: dict[str, str] | None = None, **options: object) -> Result:
        __tracebackhide__ = True
        in_scratch = partial(execute, cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu", **(env or {})})
        return in_scratch([*HEDDLE, *arguments], **options)

    return run
