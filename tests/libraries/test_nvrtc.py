from pathlib import Path

import pytest
from support.programs import VULKAN

SOURCE = """\ufeff#include "own/base.h"\r
typedef long long int64_t;
int64_t twice(int x) { return 2 * x; }
static __constant__ int stride;
namespace space {
template <int n> __global__ void fill(int* out) { out[threadIdx.x] = base + twice(n) + MORE + stride * threadIdx.x; }
}
"""
OPTIONS = ["-DMORE=1000", "-default-device", "--gpu-architecture=compute_80", "-I .", "--builtin-move-forward=true"]
RESULTS = ["NVRTC_SUCCESS", "stride", "1106 1113", "1106 1113", "NVRTC_ERROR_INVALID_PROGRAM"]


def test_a_program_compiles_loads_and_launches_or_reads_the_log(cuda):
    program = cuda.build(Path(__file__).with_name("programs") / "run_time.cpp", flags=["-lnvrtc", "-lcuda"])

    def lines(*options, on=program, **variables):
        early, *rest = on.run(*options, stdin=SOURCE, env=variables).stdout.splitlines()
        assert early == "NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION"
        return rest

    assert lines(*OPTIONS) == lines(*OPTIONS, on=program.on(VULKAN)) == lines(*OPTIONS, HEDDLE_CHECK="1") == RESULTS
    outcome, first, *_ = lines("-default-device")
    assert outcome == "NVRTC_ERROR_COMPILATION"
    assert first == "my _file_.cu:6:88: error: use of undeclared identifier 'MORE'"
    assert lines("--nonsense") == ["NVRTC_ERROR_INVALID_OPTION", "nvrtc: error: unknown flag '--nonsense'"]
    assert lines("-dlto")[0] == lines("file.cu")[0] == "NVRTC_ERROR_INVALID_OPTION"


@pytest.mark.parametrize(
    ("arguments", "message"), [(["999", "source"], "rebuild it"), (["1", "module", "../x", "cpu"], "no module")]
)
def test_a_request_that_cannot_be_served_is_refused(heddle, arguments, message):
    result = heddle("jit", *arguments, check=False)
    assert (result.returncode, result.stdout, message in result.stderr) == (1, "", True)
