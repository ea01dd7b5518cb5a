"""`heddle simulate` and `heddle rtl`."""

import json

import numpy as np
import pytest


def test_a_summary_says_where_the_cycles_go(heddle):
    text = heddle("simulate", "gemm", "--layout", "plain").stdout
    for words in ("cycles", "equals NumPy's", "Utilisation", "L2 50%", "3,072 from conflicts", "Stalls", "at line"):
        assert words in text


@pytest.mark.parametrize(("on", "file", "threads"), [("h200", "my kernel.sass", 32), ("gfx90a", "my kernel.s", 64)])
def test_what_is_generated_can_be_saved_edited_and_run(heddle, tmp_path, on, file, threads):
    built_in = json.loads(heddle("simulate", "tile", "--on", on, "-o", file, "--json", "--timeline", "t.json").stdout)
    (tmp_path / file).write_bytes(
        b"\xef\xbb\xbf// caf\xe9\r\n" + (tmp_path / file).read_bytes().replace(b"\n", b"\r\n")
    )
    np.save(tmp_path / "a.npy", np.asfortranarray(a := np.arange(256, dtype="f2").reshape(16, 16)))
    np.save(tmp_path / "b.npy", np.eye(16, dtype="f2"))
    arguments = "a.npy", "b.npy", "f32[256]", "16", "0x10", "i32:16", "-1.5"
    own = heddle("simulate", file, *arguments, "--block", str(threads), "--save", "out.npz", "--json")
    assert np.array_equal(np.load(tmp_path / "out.npz")["2"], a.ravel())
    assert json.loads(own.stdout)["cycles"] == built_in["cycles"]
    assert len(json.loads((tmp_path / "t.json").read_text())["traceEvents"]) > built_in["instructions"]


def test_a_code_object(heddle, tmp_path):
    heddle("simulate", "swizzled", "--on", "gfx942", "-o", "k.hsaco")
    assert (tmp_path / "k.hsaco").read_bytes().startswith(b"\x7fELF")


def test_the_x86_view_models_the_loop_of_whole_warps(heddle):
    found = json.loads(heddle("simulate", "gemv", "--on", "skylake", "--json").stdout)
    assert sum("vfmadd" in line and "ymm" in line for line in found["loop"]) == 4
    assert found["predicted"] == pytest.approx(4, abs=0.1)  # The latency of one multiply-add.
    assert isinstance(found["measured"], float)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "bad.sass"], "bad.sass:2: unknown opcode 'MOOV'"),
        (["simulate", "gem"], "the nearest are gem"),
        (["simulate", "absent.sass"], "No such file"),
        (["simulate", "gemm", "--on", "gfx943"], "unknown processor"),
        (["simulate", "gemm", "--size", "70x64x32"], "multiple of 64x64x32"),
        (["simulate", "gemm", "--size", "64x64"], "not a shape"),
        (["simulate", "gemm", "--layout", "(64,32):(1,64)"], "parts the 8 elements"),
        (["simulate", "gemm", "--grid", "2"], "takes no --grid"),
        (["simulate", "swizzled"], "is for AMD"),
        (["simulate", "bad.sass", "f33[4]"], "cannot read the argument"),
        (["simulate", "gemv"], "apt install llvm"),
        (["rtl", "-o", "core", "--verify", "1"], "apt install verilator"),
        (["rtl", "-o", "core", "--droop"], "apt install ngspice"),
    ],
)
def test_bad_input(heddle, tmp_path, arguments, message):
    (tmp_path / "bad.sass").write_text("NOP\nMOOV R0, R1\n")
    result = heddle(*arguments, check=False, env={"PATH": str(tmp_path)})
    assert (result.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["bad.sass"])
    assert message in result.stderr


def test_the_export(heddle, tmp_path):
    heddle("rtl", "-o", "my core")
    texts = {path.name: path.read_text() for path in (tmp_path / "my core").iterdir()}
    assert {"dot_unit.sv", "matrix_core.sdc", "vivado.tcl", "design_compiler.tcl", "matrix_core.c"} < set(texts)
    assert texts["matrix_core.sv"].count("dot_unit column_") == 16
    assert not any("design.py" in text for text in texts.values())
