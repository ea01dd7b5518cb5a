"""`heddle doctor --self-test`."""

import getpass
import platform
from pathlib import Path

from support.programs import execute

from heddle import __version__
from heddle.paths import PACKAGE

BROKEN_DEVICE = """
#include "report.h"

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x + (threadIdx.x >= 5); }

void miscount() {
  OnDevice<int> out(8);
  count<<<1, 8>>>(out.data);
  out.expect_each("out", [](int i) { return i; });
}

int main(int words, char** arguments) {
  return run_self_test({{"wrong", miscount},
                        {"crash", [] { raise(SIGKILL); }},
                        {"hang", [] { pause(); }, 1},
                        {"gossip", [] { fail_check(getenv("GOSSIP")); }},
                        {"known", [] { end_check(limited, "as documented"); }},
                        {"sound", [] {}}},
                       words, arguments);
}
"""


def test_the_program_is_built_once_and_then_runs_alone(heddle, tmp_path):
    assert not heddle("doctor", "--self-test", "-o", "self-test", env={"HEDDLE_TARGETS": "cpu"}).stdout
    report = execute([tmp_path / "self-test"], env={"HEDDLE_DEVICE": "cpu", "PATH": ""}).stdout
    assert report.startswith(f"heddle   {__version__}\nsystem   {platform.system()} ")
    assert "device   Heddle CPU" in report and "ok       mma.sync" in report
    assert report.endswith("\n0 of 28 checks failed\n") and "\nnote" not in report

    absent = execute([tmp_path / "self-test"], env={"HEDDLE_DEVICE": "abacus"}, check=False)
    assert absent.returncode == 1 and "FAILED   device" in absent.stdout and "'abacus'" in absent.stdout


def test_each_failure_is_reported_anonymously_and_loses_no_other_check(cuda):
    gossip = f"{Path.home()}/shader of {getpass.getuser()}@{platform.node()}"
    flags = ["-I", PACKAGE / "toolkit" / "self_test"]
    result = cuda.run(BROKEN_DEVICE, flags=flags, env={"GOSSIP": gossip}, check=False)
    assert result.returncode == 1
    assert [" ".join(line.split()) for line in result.stdout.split("\n\n", 1)[1].splitlines()] == [
        *("FAILED wrong", "out[5] is 6, not 5"),
        *("FAILED crash", "crashed: Killed"),
        *("FAILED hang", "no answer in 1 s"),
        *("FAILED gossip", "~/shader of <user>@<host>"),
        *("note known", "as documented"),
        *("ok sound", "", "4 of 6 checks failed"),
    ]


def test_an_output_file_needs_the_self_test(heddle):
    assert heddle("doctor", "-o", "report", check=False).stderr == "heddle: error: -o goes with --self-test\n"
