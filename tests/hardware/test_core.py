import math
import shutil

import numpy as np
import pytest
from support.programs import execute

import heddle as hd
from heddle.hardware.core import design, droop, matrix_core
from heddle.hardware.core.export import FILES, export
from heddle.hardware.core.proofs import prove
from heddle.hardware.core.synthesis import TARGETS, synthesize
from heddle.hardware.core.verification import verify


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    export(folder := tmp_path_factory.mktemp("core") / "with a space")
    return folder


@pytest.mark.long
@pytest.mark.parametrize("tiles", [1000, 10_000])
def test_the_rtl_and_the_c_equal_the_specification_under_back_pressure(exported, tiles):
    found = verify(exported, tiles)
    assert (found.wrong_in_rtl, found.wrong_in_c) == (0, 0)
    assert min(found.kinds.values()) > 1000
    assert found.cycles_a_tile < 16.1


def test_verification_finds_a_fault_in_either(exported, tmp_path, monkeypatch):
    monkeypatch.setattr(design, "_QUIET_NAN", 0x7FC00000)
    export(tmp_path)
    source = tmp_path / "matrix_core.c"
    source.write_text(source.read_text().replace("gap < 32", "gap < 20"))
    found = verify(tmp_path, 100)
    assert 0 < found.wrong_in_rtl < found.wrong_in_c


def test_the_c_has_no_warnings(tmp_path):
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Wno-unknown-pragmas"]
    assert execute(["gcc", *flags, "-c", FILES / "matrix_core.c", "-o", tmp_path / "core.o"]).stderr == ""


def test_nan_and_infinity_are_proved_to_pass(exported):
    assert [theorem.counterexample for theorem in prove(exported)] == [None] * 3


def test_a_unit_that_forgets_zero_times_infinity_gives_a_counterexample(tmp_path, monkeypatch):
    monkeypatch.setattr(design, "is_invalid_product", lambda a, b: a.is_nan | b.is_nan)
    export(tmp_path, size=2)
    one, step, whole = (theorem.counterexample for theorem in prove(tmp_path))
    assert sorted(map(abs, one["a"] + one["b"])) == [0, math.inf]
    assert math.isinf(one["d"][0])
    assert step is None
    assert whole


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("posedge clk", "negedge clk", "rising edge"), ("[31:0] c;", "[15:0] c;", "must have the ports")],
)
def test_a_unit_that_the_proof_would_misread_is_refused(exported, tmp_path, old, new, message):
    (tmp_path / "dot_unit.sv").write_text((exported / "dot_unit.sv").read_text().replace(old, new))
    with pytest.raises(hd.HeddleError, match=message):
        next(prove(tmp_path))


@pytest.mark.parametrize("target", TARGETS)
def test_yosys_maps_every_cell(tmp_path, target):
    export(tmp_path, size=2)
    found = synthesize(tmp_path, target)
    if "Xilinx" in target:
        assert found.cells["DSP slices"] == 2 * 2
        assert set(found.cells) <= {"LUTs", "DSP slices", "carry cells", "wide muxes", "flip-flops"}
    else:
        assert set(found.cells) == {"gates", "flip-flops"}
    assert 5 < found.depth < 80


def test_the_supply_sags_with_the_work_and_agrees_with_the_closed_form(tmp_path):
    activity = droop.toggles(columns=2)
    assert (activity[: droop.IDLE_CYCLES].sum(), activity[-1]) == (0, 0)
    assert activity[20] > 1000
    found = droop.simulate_droop(activity)
    assert found.disagreement < 0.005
    assert found.deepest > droop.OHMS * found.amperes.max()
    droop.plot(found, tmp_path / "droop.svg")
    assert "closed form" in (tmp_path / "droop.svg").read_text()


def test_a_missing_tool_is_named(exported, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(hd.HeddleError, match="apt install yosys"):
        next(prove(exported))


def test_the_specification_refuses_other_shapes():
    with pytest.raises(hd.HeddleError, match="`b` must be 16x16 of float16"):
        matrix_core(np.zeros((16, 16), "f2"), np.zeros((16, 8), "f2"), np.zeros((16, 16), "f4"))
