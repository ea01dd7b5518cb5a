"""`heddle quantum`, `fsl` and `waveform`, and their examples."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from support.programs import execute

from heddle.dialects.fsl import Machine

EXAMPLES = Path(__file__).parents[2] / "examples"
REGIME = EXAMPLES / "fsl/regime.yaml"
BELL = 'OPENQASM 3;\ninclude "stdgates.inc";\nqubit[2] q;\nh q[0];\nt q[0];\ncx q[0], q[1];\nt q[0];\n'
PULSE = np.array([0] * 3 + [2] * 9, np.float32)


@pytest.mark.parametrize("example", ["quantum/grover.py", "fsl/regime.py", "waveform/chirp.py"])
def test_an_example_checks_itself(device, example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(EXAMPLES / example))
    assert capsys.readouterr().out


def test_a_circuit_is_rewritten_converted_and_run(heddle, tmp_path):
    (tmp_path / "my bell.qasm").write_text(BELL)
    assert (
        "3 gates, with a T count of 0, from 4 and 2" in heddle("quantum", "my bell.qasm", "-O", "-o", "b.mlir").stdout
    )
    counts = json.loads(heddle("quantum", "b.mlir", "--shots", "400", "--seed", "1", "--json").stdout)["counts"]
    assert counts == pytest.approx({"00": 200, "11": 200}, abs=50)
    heddle("quantum", "b.mlir", "-o", "b.npy")
    np.testing.assert_allclose(np.load(tmp_path / "b.npy") * 2**0.5, [1, 0, 0, 1j], atol=1e-12)


def test_a_machine_tells_its_transitions(heddle, tmp_path):
    np.save(tmp_path / "tokens.npy", PULSE[:, None].astype(float))
    heddle("fsl", REGIME, "-o", "m.mlir")
    assert heddle("fsl", "m.mlir", "tokens.npy", "-o", "run.npz").stdout == "stream 0, token 6: risen\n"
    assert np.load(tmp_path / "run.npz")["modes"].tolist() == [[0] * 6 + [1] * 6]


def test_a_machine_as_a_c_library(heddle, tmp_path):
    (tmp_path / "m.yaml").write_text(REGIME.read_text().replace("risen", "'up\"*/é'"), "utf-8")
    heddle("fsl", "m.yaml", "-o", "libregime.so")
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "regime.h"
        #include "regime_machine.h"
        int main(void) {
          float tokens[12] = {0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2}, state[REGIME_STATE_SIZE] = {0}, outputs[12];
          int32_t mode = 0, history[12];
          heddle_launch launch = {{1, 1, 1}, {32, 1, 1}, 0};
          if (regime_run(launch, 12, tokens, 12, regime_weights, REGIME_WEIGHT_COUNT, state, REGIME_STATE_SIZE,
                         &mode, 1, outputs, 12, history, 12)) return 1;
          printf("%s %.9g", regime_state_names[mode], outputs[11]);
        }""")
    execute(["cc", "-Wall", "-Werror", "main.c", "-L.", "-lregime", "-Wl,-rpath,$ORIGIN", "-o", "main"], cwd=tmp_path)
    name, output = execute([tmp_path / "main"], env={"HEDDLE_DEVICE": "cpu"}).stdout.split()
    assert name == 'up"*/é'
    assert float(output) == pytest.approx(Machine.read(REGIME).reference(PULSE[None, :, None]).outputs[0, -1, 0])


def test_a_waveform_is_made_and_fitted(heddle, tmp_path):
    made = json.loads(heddle("waveform", "--orthonormal", "-z", "3,-4", "-o", "x.npy", "--json").stdout)
    assert (made["energy"], made["lower"], made["upper"]) == pytest.approx((25, 1, 1), rel=1e-5)
    fit = json.loads(heddle("waveform", "--orthonormal", "--fit", "x.npy", "--json").stdout)
    assert fit["z"][:3] == pytest.approx([3, -4, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("quantum", "bad.txt"), "bad.txt:1"),
        (("quantum", "large.qasm"), "qubits"),
        (("quantum", "large.qasm", "-o", "x.txt"), "must end in one of .qasm"),
        (("fsl", "bad.txt"), "bad.txt:1:1: error: expected keys with values"),
        (("fsl", "absent.yaml"), "absent.yaml"),
        (("fsl", REGIME, "bad.txt"), "not an array of NumPy's"),
        (("waveform", "-z", "1;2"), "neither numbers with commas"),
        (("waveform", "--dt", "1e-12"), "there is room for"),
    ],
)
def test_bad_input_is_named(heddle, tmp_path, arguments, cause):
    (tmp_path / "bad.txt").write_text("what is this")
    (tmp_path / "large.qasm").write_text("qubit[60] q;")
    result = heddle(*arguments, check=False)
    assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr
