"""Which machine a build is for, and what is refused."""

import os
import re

import pytest
from hosts.emulated import ARM

from heddle.backend.cpu.target import resolve
from heddle.compiler.installation import embedded_runtime
from heddle.compiler.options import DeviceOptions
from heddle.compiler.pipeline import dump_stage
from heddle.errors import HeddleError
from heddle.frontend.cuda import tools
from heddle.platforms import host_platform, platform_named


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("aarch64-linux-gnu", "aarch64-linux"),
        ("aarch64-conda-linux-gnu-c++", "aarch64-linux"),
        ("arm64-apple-darwin23-clang++", "aarch64-macos"),
        ("x86_64-macos", "x86_64-macos"),
        ("aarch64-linux-musl", "None"),
        ("riscv64-linux-gnu", "None"),
        ("g++-12", "None"),
    ],
)
def test_a_triple_or_a_compilers_name_gives_the_platform(name, meaning):
    assert str(platform_named(name)) == meaning


@pytest.mark.parametrize(
    ("host", "arguments", "message"),
    [
        ("windows", ["cc", "k.cu"], "error: HEDDLE_HOST: unknown value 'windows'; choose from x86_64-linux,"),
        ("aarch64-macos", ["run", "k.cu"], "but the build is for aarch64-macos"),
        ("aarch64-macos", ["cc", "-ccbin", "g++", "k.cu"], "-ccbin 'g++' is not a compiler for aarch64-macos"),
        ("aarch64-linux", ["cc", "-ccbin", "g++", "k.cu"], "-ccbin 'g++' is not a compiler for aarch64-linux"),
    ],
)
def test_a_build_that_cannot_work_is_refused(heddle, tmp_path, host, arguments, message):
    (tmp_path / "k.cu").touch()
    result = heddle(*arguments, env={"HEDDLE_HOST": host}, check=False)
    assert result.returncode and message in result.stderr


def test_python_kernels_do_not_run_in_a_cross_build(monkeypatch):
    monkeypatch.setenv("HEDDLE_HOST", "aarch64-macos")
    with pytest.raises(HeddleError, match="Python kernels run on this machine"):
        embedded_runtime()


def test_an_unknown_machine_is_named(monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("FreeBSD", "", "", "", "amd64")))
    with pytest.raises(HeddleError, match="FreeBSD on amd64 is not supported"):
        host_platform()


def test_a_mac_without_apples_tools_takes_the_bundled_compiler(monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Darwin", "", "", "", "arm64")))
    assert tools.host_toolchain().driver()[1:4] == ["c++", "-target", "aarch64-macos.13.0"]


def test_levels_belong_to_the_host(monkeypatch):
    monkeypatch.setenv("HEDDLE_HOST", "aarch64-macos")
    assert resolve("native") == resolve("neon")
    with pytest.raises(HeddleError, match="use one of portable, native, neon"):
        resolve("x86-64-v3")


ORDERED = """
target triple = "nvptx64-nvidia-cuda"
declare void @llvm.nvvm.membar.gl()
define ptx_kernel void @k(ptr %flag, ptr %data) {
  %seen = load atomic i32, ptr %flag acquire, align 4
  store i32 %seen, ptr %data
  call void @llvm.nvvm.membar.gl()
  %old = atomicrmw add ptr %data, i32 1 acq_rel
  store atomic i32 %old, ptr %flag release, align 4
  ret void
}
"""


@pytest.mark.parametrize("engine", ["vector", "fiber"])
def test_orderings_reach_arms_instructions(monkeypatch, engine):
    """An emulator on x86 orders memory more strongly than Arm does, so no run could show this."""
    monkeypatch.setenv("HEDDLE_HOST", ARM["HEDDLE_HOST"])
    assembly = dump_stage(ORDERED, DeviceOptions(engine=engine), "asm")
    assert set(re.findall(r"\t(ldar|dmb|ldaxr|stlxr|stlr)\t", assembly)) == {"ldar", "dmb", "ldaxr", "stlxr", "stlr"}
