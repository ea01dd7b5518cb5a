"""`heddle explain`, `pipeline` and `doctor`."""

import json

from support.sources import HELLO, write

from heddle.compiler.pipeline import STAGES

GATHER = """template <int Scale>
__global__ void gather(float* out, const float* in, const int* at) {
  out[threadIdx.x] = Scale * in[at[threadIdx.x]];
}
template __global__ void gather<2>(float*, const float*, const int*);
"""


def test_explain_names_the_kernel_its_engine_and_its_slow_lines(heddle, tmp_path):
    write(tmp_path / "gather.cu", GATHER)
    [kernel] = json.loads(heddle("explain", "gather.cu", "-arch", "sm_70", "--json").stdout)["kernels"]
    assert kernel["name"] == "gather<2>(float*, float const*, int const*)"
    assert (kernel["engine"], kernel["recovered"]) == ("vector", False)
    assert [(access["file"], access["line"]) for access in kernel["slow_accesses"]] == [("gather.cu", 3)]
    text = heddle("explain", "gather.cu").stdout
    assert kernel["name"] in text and "vector engine" in text and "gather.cu:3: " in text


def test_explain_follows_the_flags(heddle, tmp_path):
    write(tmp_path / "gather.cu", GATHER)
    assert "fiber engine" in heddle("explain", "-G", "gather.cu").stdout


def test_explain_without_kernels(heddle, tmp_path):
    write(tmp_path / "empty.cu", "")
    assert heddle("explain", "empty.cu").stdout == "There are no kernels.\n"


def test_pipeline_prints_every_stage_or_one(heddle, tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    everything = heddle("pipeline", "hello.cu", "-arch=sm_70").stdout
    assert [line.strip("= ") for line in everything.splitlines() if line.startswith("====")] == list(STAGES)
    ptx = heddle("pipeline", "hello.cu", "--stage", "ptx", "-arch=sm_70").stdout
    assert ".target sm_70" in ptx and ptx in everything


def test_pipeline_lists_the_stages_when_given_another(heddle):
    assert ", ".join(STAGES) in heddle("pipeline", "hello.cu", "--stage=sass", check=False).stderr


def test_doctor_runs_a_kernel(heddle):
    report = heddle("doctor").stdout
    assert "built, and ran on" in report and "Vulkan device" in report and "not asked" not in report
    assert "unset" not in report


def test_doctor_gives_a_remedy_and_fails(heddle, tmp_path):
    result = heddle("doctor", env={"HEDDLE_CACHE": str(write(tmp_path / "file", ""))}, check=False)
    assert result.returncode == 1
    assert "failed cache" in result.stdout and "set HEDDLE_CACHE to a folder" in result.stdout
