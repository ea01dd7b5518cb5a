"""The runtime and the device library can be built on one machine and used on another."""

import shutil
import sys

import pytest
from support.programs import execute

from heddle.compiler import cache
from heddle.compiler.device_library import device_library
from heddle.compiler.runtime_library import runtime_library
from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import PACKAGE


@pytest.fixture
def libraries():
    return [runtime_library(host_toolchain()), device_library("ptx"), device_library("portable")]


def test_they_hold_no_absolute_path(libraries):
    for library in libraries:
        content = library.read_bytes()
        assert bytes(PACKAGE) not in content and bytes(cache.root()) not in content


def test_a_copied_cache_serves_a_copied_heddle_with_no_compiler(libraries, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "heddle")
    copies = [tmp_path / "cache" / library.relative_to(cache.root()) for library in libraries]
    for library, copy in zip(libraries, copies, strict=True):
        shutil.copytree(library.parent, copy.parent)
    script = """
import sys; sys.modules["ziglang"] = None
from heddle.compiler.device_library import device_library, host_toolchain
from heddle.compiler.runtime_library import runtime_library
print(runtime_library(host_toolchain()), device_library("ptx"), device_library("portable"), sep="\\n")
"""
    result = execute([sys.executable, "-c", script], cwd=tmp_path, env={"HEDDLE_CACHE": tmp_path / "cache"})
    assert result.stdout.splitlines() == [str(copy) for copy in copies]
