"""Each faulty program is reported at its lines and no others, and its mended twin is clean."""

import json
from pathlib import Path

import pytest
from support.faulty_programs import CASES, FLAGS, SOURCE
from support.programs import CPU, Cuda

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return lambda faulty: Cuda(tmp_path_factory.mktemp("cases")).build(
        SOURCE, CPU, flags=[*FLAGS, "--check", f"-DFAULTY={faulty}"]
    )


@pytest.fixture(scope="module")
def faulty(build):
    return build(1)


@pytest.fixture(scope="module")
def mended(build):
    return build(0)


@each_case
def test_the_fault_is_reported_at_its_lines(faulty, case, tmp_path):
    report = tmp_path / "report.json"
    result = faulty.run(case.name, env={"HEDDLE_CHECK_FORMAT": "json", "HEDDLE_CHECK_OUTPUT": report}, check=False)
    findings = json.loads(report.read_text())["findings"]
    places = {(Path(step["place"]["file"]).name, step["place"]["line"]) for each in findings for step in each["steps"]}
    assert {each["kind"] for each in findings} == {case.kind}, result.stderr
    assert places == {(case.file, line) for line in case.lines}, result.stderr
    assert result.returncode == (case.kind != "leak")


@each_case
def test_the_mended_twin_is_clean(mended, case):
    assert mended.run(case.name).stderr == ""
