"""What recovery adds to a build, and what `explain` says of it."""

import json
import uuid

import pytest
import z3
from support.programs import HEDDLE, execute
from support.recovery import KERNELS, PROGRAMS, changed, side_by_side

from heddle import fatbin
from heddle.fatbin import container

RACY = changed("staged", "    __syncthreads();\n", "")
FORMULA = "c[row * n + column] = sum, where sum adds a[row * k + i] * b[i + column * k] over i < k"


def write(folder, text):
    (folder / "app.cu").write_text(f'#include "common.cuh"\n{text}')
    return "app.cu", f"-I{PROGRAMS}"


def imports_of_a_build(folder, *arguments):
    done = execute([*HEDDLE, "cc", "-c", *arguments], cwd=folder, env={"PYTHONPROFILEIMPORTTIME": "1"})
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_explain_gives_the_formula_the_guards_and_the_meaning_of_equal(heddle, tmp_path):
    said = heddle("explain", *write(tmp_path, KERNELS["staged"])).stdout
    assert "recovered as a GEMM of f16 with f32 sums, in tiles of 32 x 32" in said
    assert FORMULA in said
    assert "equal means: the same products, summed in another order in f32" in said
    assert {"blockDim is (128, 1, 1)", "a does not overlap c"} <= {line.strip() for line in said.splitlines()}


def test_a_long_term_that_is_used_twice_is_named(heddle, tmp_path):
    ending = "= (sum = sums[side][e] * 3 + c[row * n + column] * 5 + c[row] * 7, sum / fabsf(sum + 1));"
    kernel = changed("staged", "float sums", "float sum, sums", "= sums[side][e];", ending)
    said = heddle("explain", *write(tmp_path, kernel)).stdout
    assert "c[row * n + column] = t1 / fabs(1 + t1), where t1 = " in said


def test_json_has_each_verdict(heddle, tmp_path):
    source = write(tmp_path, side_by_side({"sound": KERNELS["staged"], "racy": RACY}))
    kernels = json.loads(heddle("explain", "--json", *source).stdout)["kernels"]
    sound, racy = (next(each for each in kernels if each["name"].startswith(name)) for name in ("sound", "racy"))
    assert (sound["recovered"], sound["refusal"], sound["gemms"][0]["tile"]) == (True, None, [32, 32])
    assert (racy["recovered"], racy["gemms"]) == (False, [])
    assert racy["refusal"]["obligation"] in ("arrival", "reuse")
    assert racy["refusal"]["line"] > 0


def test_the_obligations_can_be_checked_again(heddle, tmp_path):
    heddle("explain", "--smtlib", "proof.smt2", *write(tmp_path, KERNELS["staged"]))
    script, context = (tmp_path / "proof.smt2").read_text(), z3.Context()
    answers = z3.Z3_eval_smtlib2_string(context.ref(), script).split()
    assert answers == ["unsat"] * script.count("(check-sat)")
    assert len(answers) > 4


def test_there_is_no_proof_to_write_for_a_declined_kernel(heddle, tmp_path):
    result = heddle("explain", "--smtlib", "proof.smt2", *write(tmp_path, RACY), check=False)
    assert "no kernel was recovered" in result.stderr
    assert not (tmp_path / "proof.smt2").exists()


def test_a_proof_is_cached_apart_from_the_rest_of_its_file(tmp_path):
    kernel = KERNELS["staged"].replace("gemm", f"gemm_{uuid.uuid4().hex}")  # The cache outlives a run of the tests.
    assert "z3" in imports_of_a_build(tmp_path, *write(tmp_path, kernel))
    assert "z3" not in imports_of_a_build(tmp_path, *write(tmp_path, kernel + "__global__ void other() {}"))


def test_a_file_without_tensor_cores_loads_none_of_recovery(tmp_path):
    names = imports_of_a_build(tmp_path, *write(tmp_path, "__global__ void fill(int* out) { *out = 1; }"))
    assert "heddle.compiler.pipeline" in names
    assert not [name for name in names if name.startswith(("z3", "numpy", "heddle.recovery", "heddle.library"))]


def test_recoveries_survive_a_round_trip_and_a_newer_one_is_refused(heddle, tmp_path):
    heddle("cc", "-fatbin", "-o", "app.fatbin", *write(tmp_path, side_by_side({"a": KERNELS["staged"], "b": RACY})))
    data = (tmp_path / "app.fatbin").read_bytes()
    binary = fatbin.decode(data)
    assert fatbin.encode(binary) == data
    assert sorted(bool(recovery.refusal) for recovery in binary.recoveries) == [False, True]
    assert {recovery.library for recovery in binary.recoveries} == {"", *dict(binary.libraries)}
    newer = [
        container.Section(tag, b"\2" + payload[1:] if tag == b"RECV" else payload)
        for tag, payload in container.unpack(data)
    ]
    with pytest.raises(fatbin.FatBinaryError, match="recovery"):
        fatbin.decode(container.pack(newer))
