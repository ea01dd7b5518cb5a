"""The commands, on files of Python kernels."""

import json
import sys

import pytest
from support.programs import HEDDLE, Program, Target, execute

KERNELS = """\
from __future__ import annotations
from dataclasses import dataclass
from typing import TypeVar
import numpy as np
import heddle as hd

T = TypeVar("T")
BIAS = 0.5

@dataclass
class Cell:
    tag: hd.u8
    weight: hd.f64

@hd.kernel
def weigh(cells: hd.Slice2D[Cell], first: Cell, double: bool, out: hd.DisjointSlice[hd.f32]):
    i = hd.thread.index_1d()
    if i in out:
        out[i] = (cells[i, 1].weight + first.tag) * (2 if double else 1) + BIAS

@hd.kernel
def negate(values: hd.DisjointSlice[T]):
    for i in hd.thread.grid_stride(len(values)):
        values[i] = -values[i]

if __name__ == "__main__":
    print("running")
    for dtype in (np.int32, np.float64):
        negate.compile(np.zeros(1, dtype))
"""

CALLER = r"""
#include <stdio.h>
#include "app.h"

int main(void) {
  app_Cell cells[2][2] = {{{0, 0}, {0, 10}}, {{0, 0}, {0, 20}}};
  float out[3] = {0};
  int32_t values[2] = {3, -4};
  heddle_launch launch = heddle_for_elements(3);
  int status = app_weigh(launch, cells[0], 2, 2, 1, 0, true, out, 2) + app_negate_i32(launch, values, 2);
  printf("%d %g %g %d %d\n", status, out[0], out[1], values[0], values[1]);
  status = app_weigh(launch, cells[0], 2, 2, 1, 0, true, out, 3);
  printf("%d %s\n", status, app_last_error());
  status = app_weigh(launch, cells[0], 2, 2, 1, 0, true, (float*)cells, 2);
  printf("%d %s\n", status, app_last_error());
  launch.grid[1] = 2;
  status = app_negate_i32(launch, values, 2);
  printf("%d %s\n", status, app_last_error());
}
"""


@pytest.fixture
def app(tmp_path):
    (tmp_path / "my app.py").write_bytes(b"\xef\xbb\xbf" + KERNELS.replace("\n", "\r\n").encode())
    return "my app.py"


def test_a_new_project_runs_and_passes_its_test(heddle, tmp_path):
    assert "heddle run 'a project/main.py'" in heddle("new", "a project").stdout
    assert heddle("run", "a project/main.py").stdout.startswith("[0.  2.5 5.  7.5]")
    assert "1 passed" in execute([sys.executable, "-m", "pytest"], cwd=tmp_path / "a project").stdout
    assert "is not an empty folder" in heddle("new", "a project", check=False).stderr


@pytest.mark.parametrize(
    ("source", "status", "shown"),
    [
        ("import sys; print(sys.argv, __name__, file=sys.stderr); sys.exit(3)", 3, "['s.py', '-x'] __main__\n"),
        ("1 / 0", 1, 'Traceback (most recent call last):\n  File "s.py", line 1'),
        ("def (", 1, '  File "s.py", line 1'),
        ("import heddle as hd\nhd.kernel(lambda: [])[hd.LaunchConfig(1, 1)]()", 1, "s.py:2:19: error: a list is not"),
    ],
)
def test_run_is_like_python_but_for_heddles_own_errors(heddle, tmp_path, source, status, shown):
    (tmp_path / "s.py").write_text(source)
    result = heddle("run", "s.py", "--", "-x", check=False)
    assert (result.returncode, result.stderr[: len(shown)]) == (status, shown)


def test_explain_finds_each_version_of_each_kernel(heddle, app):
    kernels = json.loads(heddle("explain", app, "--json").stdout)["kernels"]
    assert [(k["name"], k["engine"]) for k in kernels] == [(n, "vector") for n in ("weigh", "negate_i32", "negate_f64")]
    assert (kernels[0]["file"], kernels[0]["line"]) == (app, 15)


def test_pipeline_prints_a_stage(heddle, app):
    ptx = heddle("pipeline", app, "--stage", "ptx", "-arch=sm_75").stdout
    assert ".target sm_75" in ptx
    assert ".entry negate_f64(" in ptx
    assert "running" not in ptx


def test_built_ptx_says_what_its_kernels_take(heddle, tmp_path, app):
    result = heddle("build", app, "-o", "k.ptx", "--kernel", "weigh")
    assert "running" not in result.stderr
    text = (tmp_path / "k.ptx").read_text()
    assert "//   cells (an array of Cell): pointer, i32, i32" in text
    assert text.count(".entry ") == 1


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_c_program_calls_a_built_library(cuda, tmp_path, app, where):
    folder = cuda.prebuilt or cuda.prebuild or tmp_path
    if not cuda.prebuilt:
        execute([*HEDDLE, "build", app, "-o", folder / "libapp.so"], cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu"})
        flags = "-std=c99 -Wall -Wextra -Werror -I. -L. -lapp -Wl,-rpath,$ORIGIN -o caller".split()
        execute(["gcc", "-xc", "-", *flags], stdin=CALLER, cwd=folder)
    assert Program(folder / "caller", Target(where), not cuda.prebuild).run(env={"PATH": ""}).stdout.splitlines() == [
        "0 22.5 42.5 -3 4",
        "2 my app.py:19: error: row 2 is out of range for `cells`, which has 2 rows",
        "note: in kernel `weigh`, block (0, 0, 0), thread (2, 0, 0)",
        "1 `out` is written, and overlaps `cells`",
        "1 `negate_i32` needs a grid and a block that extend in x alone",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "there is no file 'missing.py'"),
        (["my app.py", "-o", "k.txt"], "must end in .ptx or .so"),
        (["my app.py", "--kernel", "other"], "has no kernel `other`"),
        (["my app.py", "--kernel", "weigh", "-o", "libown.so"], "'own.h' was not written by `heddle build`"),
    ],
)
def test_build_refuses_and_writes_nothing(heddle, tmp_path, app, arguments, message):
    (tmp_path / "own.h").write_text("mine")
    assert message in heddle("build", *arguments, check=False).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == [app, "own.h"]
