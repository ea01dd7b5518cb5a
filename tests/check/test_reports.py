"""`heddle check`: its reports, its options, and programs that are built for it."""

import json
import re
import sys

import pytest
from support.programs import execute
from support.sources import write

from heddle.backend.cpu.checks import abi
from heddle.paths import RUNTIME

RACY = """\
#include <cstdio>
#include <cstdlib>
__global__ void shift(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  if (threadIdx.x >= 32) out[threadIdx.x] = tile[63 - threadIdx.x];  // caf\xe9 "quoted"
  out[64 + blockIdx.x] = 0;
}
int main(int count, char** arguments) {
  int* out;
  cudaMalloc(&out, 256);
  if (count < 2 || atoi(arguments[1])) shift<<<count < 2 ? 1 : atoi(arguments[1]), 64>>>(out);
  cudaFree(out);
  puts("done");
  return 7;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "my kernel.cu").write_bytes(RACY.replace("\n", "\r\n").encode("latin-1"))
    return folder


@pytest.fixture(scope="module")
def check(folder):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "heddle", "check", "my kernel.cu", *arguments]
        return execute(command, cwd=folder, check=False, **options)

    return run


def test_text_names_both_lines_the_threads_and_the_memory(check):
    result = check()
    assert (result.returncode, result.stdout) == (1, "done\n")
    lines = [line for line in result.stderr.splitlines() if not line.startswith("heddle: building")]
    assert [re.sub(r"  //.*", "", line) for line in lines] == [
        "my kernel.cu:7: error: out-of-bounds write of global memory [out-of-bounds]",
        "     7 | out[64 + blockIdx.x] = 0;",
        "       thread (0,0,0) of block (0,0,0) in shift(int*) writes 4 bytes",
        "my kernel.cu:11: note: the access is at offset 256 of 256 bytes of global memory, made here",
        "    11 | cudaMalloc(&out, 256);",
        "my kernel.cu:6: error: race in shared memory, between warps of a block [race]",
        "     6 | if (threadIdx.x >= 32) out[threadIdx.x] = tile[63 - threadIdx.x];",
        "       thread (32,0,0) of block (0,0,0) in shift(int*) reads 4 bytes",
        "my kernel.cu:5: note: thread (31,0,0) of block (0,0,0) in shift(int*) wrote it",
        "     5 | tile[threadIdx.x] = threadIdx.x;",
        "my kernel.cu:4: note: the access is at offset 124 of `tile`, 256 bytes of shared memory, made here",
        "     4 | __shared__ int tile[64];",
        "heddle check: 2 errors, 0 warnings",
    ]


def test_a_clean_run_keeps_the_programs_status(check):
    result = check("--", "0")
    assert (result.returncode, result.stdout) == (7, "done\n")


def test_a_fault_in_every_thread_gives_a_short_report(check):
    assert check("--", "5000").stderr.endswith("heddle check: 2 errors, 0 warnings\n")


def test_json(check):
    report = json.loads(check("--format", "json").stderr.rpartition("only)\n")[2])
    race = report["findings"][1]
    assert (report["version"], race["kind"], race["severity"]) == (1, "race", "error")
    assert [(step["place"]["line"], step["thread"]) for step in race["steps"]] == [(6, [32, 0, 0]), (5, [31, 0, 0])]
    assert race["steps"][0]["place"]["source"].endswith('// café "quoted"')
    assert (race["memory"]["name"], race["memory"]["offset"], race["memory"]["made"]["line"]) == ("tile", 124, 4)


def test_sarif_in_a_file(check, tmp_path):
    assert "[race]" in check("--format=sarif", "--output", tmp_path / "report.sarif").stderr
    (run,) = json.loads((tmp_path / "report.sarif").read_text())["runs"]
    race = run["results"][1]
    assert race["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    places = [each["physicalLocation"] for each in (*race["locations"], *race["relatedLocations"])]
    assert {each["artifactLocation"]["uri"] for each in places} == {"my%20kernel.cu"}
    assert [each["region"]["startLine"] for each in places] == [6, 5, 4]


def test_a_report_goes_through_a_link_or_down_a_pipe(check, tmp_path):
    (tmp_path / "link").symlink_to(target := write(tmp_path / "target", ""))
    check("--format=json", "--output", tmp_path / "link")
    assert check("--format=json", "--output", "/dev/stdout").stdout == f"done\n{target.read_text()}"
    assert (tmp_path / "link").is_symlink() and len(json.loads(target.read_text())["findings"]) == 2


@pytest.mark.parametrize(
    ("listed", "status", "ending"),
    [
        ("\ufeff# none\r\nrace my kernel.cu:5\r\n", 1, "1 error, 0 warnings, 1 suppressed"),
        ("race my kernel.cu:4\nleak *", 1, "2 errors, 0 warnings"),
        ("* my*.cu", 7, "0 errors, 0 warnings, 2 suppressed"),
    ],
)
def test_suppressions(check, tmp_path, listed, status, ending):
    (tmp_path / "known").write_bytes(listed.encode())
    result = check("--suppress", tmp_path / "known")
    assert (result.returncode, result.stderr.splitlines()[-1]) == (status, f"heddle check: {ending}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "xml"], "--format: choose from text, json, sarif"),
        (["--suppress", "absent"], "'absent': No such file"),
        (["--suppress", "my kernel.cu"], "my kernel.cu:3: a suppression is a kind and a place"),
        (["--output", "absent/report"], "cannot write 'absent/report'"),
        (["--output"], "--output needs a value"),
    ],
)
def test_bad_options_fail(check, arguments, message):
    result = check(*arguments)
    assert result.returncode == 1
    assert message in result.stderr


def test_a_kernel_without_checks_is_refused(cuda):
    source = """#include <cstdio>
        __global__ void plain() {}
        int main() { plain<<<1, 1>>>(); puts(cudaGetErrorName(cudaGetLastError())); }"""
    result = cuda.build(source).run(env={"HEDDLE_CHECK": "1"}, check=False)
    assert (result.returncode, result.stdout) == (1, "cudaErrorNoKernelImageForDevice\n")
    assert "kernel plain() was not built for the checker; rebuild it with HEDDLE_CHECK=1" in result.stderr


def test_a_python_kernel_and_a_comment_that_suppresses(heddle, tmp_path):
    (tmp_path / "app.py").write_text("""\
import numpy as np
import heddle as hd

@hd.kernel
def gather(x: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    with hd.unsafe():
        tile = hd.shared_array(hd.f32, 32)
        out[i] = tile[i]  # heddle-check: ignore
        out[i] = x.unchecked[i + 1]

gather[hd.LaunchConfig(1, 32)](np.ones(32, np.float32), np.ones(32, np.float32))
""")
    result = heddle("check", "app.py", check=False)
    assert result.returncode == 1
    assert re.findall(r"app.py:(\d+): (\w+)", result.stderr) == [("10", "error"), ("12", "note")]
    assert "offset 128 of 128 bytes" in result.stderr and "1 suppressed" in result.stderr


def test_python_and_the_runtime_agree_on_the_abi():
    claims = [f"HEDDLE_CHECK_VERSION == {abi.VERSION}", f"HEDDLE_GRID_BARRIER == {abi.GRID_BARRIER}"]
    claims += [f"HEDDLE_CLUSTER_BARRIER == {abi.CLUSTER_BARRIER}"]
    claims += [f"HEDDLE_SITE_{flag.name} == {flag.value}" for flag in abi.SiteFlags]
    claims += [f"HEDDLE_{space.upper()} == {number}" for number, space in enumerate(abi.SPACES)]
    for record in (abi.SITE, abi.OBJECT, abi.VARIABLE, abi.MODULE):
        claims.append(f"sizeof({record.name}) == {record.size}")
        claims += [f"__builtin_offsetof({record.name}, {name}) == {at}" for name, (at, _) in record.fields.items()]
    for name, (types, _) in abi.CALLS.items():
        claims.append(f"sizes(__heddle_check_{name}) == 0x8{''.join(str(type.size) for type in types)}")
    source = """template <class R, class... P> constexpr unsigned long sizes(R (*)(P...)) {
        unsigned long digits = 0; return ((digits = digits * 16 + sizeof(P)), ...); }"""
    source += "".join(f"\nstatic_assert({claim});" for claim in claims)
    execute(["g++", "-std=c++17", "-fsyntax-only", "-include", RUNTIME / "check_abi.h", "-x", "c++", "-"], stdin=source)
