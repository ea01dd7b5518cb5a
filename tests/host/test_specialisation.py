"""When a kernel is compiled again, and when it is not."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from support.kernels import ONE_THREAD
from support.programs import execute

import heddle as hd


def result_of(kernel, *arguments):
    """Twice, since the second launch takes a shortcut."""
    first, second = np.zeros(1), np.zeros(1)
    kernel[ONE_THREAD](*arguments, first)
    kernel[ONE_THREAD](*arguments, second)
    assert first.tobytes() == second.tobytes()
    return first[0]


def test_captured_numbers_are_parameters(device):
    @hd.kernel
    def call(function, out: hd.DisjointSlice[hd.f64]):
        out[hd.thread.index_1d()] = function(10)

    def line(slope, offset):
        return lambda x, offset=offset: slope * x + offset

    assert [result_of(call, line(slope, -slope)) for slope in (1.0, 2.5, -3.0)] == [9, 22.5, -27]
    assert len(call.specialisations) == 1
    assert result_of(call, lambda x: x * x) == 100


def test_a_rebound_helper_or_setting_takes_effect(device):
    settings, helper, size = SimpleNamespace(gain=2), abs, hd.const(3)

    @hd.kernel
    def compute(out: hd.DisjointSlice[hd.f64]):
        out[hd.thread.index_1d()] = helper(-settings.gain) + len(hd.local_array(hd.i32, size))

    assert result_of(compute) == 5
    settings.gain = 4
    assert result_of(compute) == 7
    settings.gain = 0.5
    assert result_of(compute) == 3.5
    helper = lambda x: 10 * x  # noqa: E731
    assert result_of(compute) == -2
    size = hd.const(6)
    assert result_of(compute) == 1


def test_constants_that_are_equal_but_differ_are_kept_apart(device):
    @hd.kernel
    def invert(value: hd.Const[float], out: hd.DisjointSlice[hd.f64]):
        out[hd.thread.index_1d()] = 1 / hd.f64(value)

    assert [result_of(invert, value) for value in (0.0, -0.0, 2, 4)] == [np.inf, -np.inf, 0.5, 0.25]


def test_a_replaced_method_takes_effect(device):
    @dataclass
    class Box:
        side: hd.f64

        def measure(self):
            return self.side**2

    @hd.kernel
    def measure(box: Box, out: hd.DisjointSlice[hd.f64]):
        out[hd.thread.index_1d()] = box.measure()

    assert result_of(measure, Box(3)) == 9
    Box.measure = lambda self: self.side**3
    assert result_of(measure, Box(3)) == 27


PROGRAM = """\
from __future__ import annotations
import sys, numpy as np, heddle as hd, helpers

def make(element):
    @hd.kernel
    def fill(out: hd.DisjointSlice[element], extra: element = 100):
        out[hd.thread.index_1d()] = helpers.value() + extra
    return fill

out = np.zeros(1, np.int32)
make(hd.i32)[hd.LaunchConfig(1, 1)](out)
print(out[0], "compiled" if "llvmlite" in sys.modules else "cached")
"""


def test_the_cache_serves_another_process_until_a_helper_changes(tmp_path):
    def run(helpers):
        (tmp_path / "helpers.py").write_text(f"import heddle as hd\n{helpers}\n")
        return execute([sys.executable, "-B", "program.py"], cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu"}).stdout

    (tmp_path / "program.py").write_text(PROGRAM)
    assert run("K = hd.const(1)\ndef value(): return K") == "101 compiled\n"
    assert run("K = hd.const(1)\ndef value(): return K") == "101 cached\n"
    assert run("K = hd.const(2)\ndef value(): return K") == "102 compiled\n"
    assert run("K = hd.const(2)\ndef value(): return -K") == "98 compiled\n"


def test_a_nested_function_may_name_types_that_the_kernel_does_not(tmp_path):
    nested = "def pick(first: hd.f32, second: int): return second\n        out[hd.thread.index_1d()] = pick(0, 5)"
    (tmp_path / "helpers.py").touch()
    (tmp_path / "program.py").write_text(PROGRAM.replace("out[hd.thread.index_1d()] = helpers.value() + extra", nested))
    assert execute([sys.executable, "program.py"], cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu"}).stdout.startswith("5 ")


def test_importing_heddle_imports_nothing_heavy():
    probe = "import sys, heddle; print([m for m in ('numpy', 'llvmlite', 'typer') if m in sys.modules])"
    assert execute([sys.executable, "-c", probe]).stdout == "[]\n"


@pytest.mark.parametrize("name", hd.__all__)
def test_every_public_name_exists(name):
    assert getattr(hd, name) is not None


def test_kernels_work_in_ipython(tmp_path):
    kernel = "@hd.kernel\ndef k(out: hd.DisjointSlice[hd.i64]):\n    out[{}] = helper(3)"
    launch = "k[hd.LaunchConfig(1, 1)](out); print(out[0])"
    cells = [
        "import heddle as hd, numpy as np\nout = np.zeros(1, int)\ndef helper(x): return x + 1",
        *(kernel.format("hd.thread.index_1d()"), launch, "def helper(x): return x * 5", launch),
        *(kernel.format(0), f"try: {launch}\nexcept hd.CompileError as error: print(error)"),
    ]
    driver = f"from IPython import InteractiveShell as S\nfor cell in {cells!r}: S.instance().run_cell(cell, True)"
    lines = execute([sys.executable, "-c", driver], env={"IPYTHONDIR": tmp_path}).stdout.splitlines()
    assert lines[:2] == ["4", "15"]
    assert lines[3].endswith("out[0] = helper(3)")
