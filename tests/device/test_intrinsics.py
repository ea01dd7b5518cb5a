"""Device functions agree with references on the host. Each program prints a verdict for each function."""

from pathlib import Path

import pytest
from support.programs import CPU, GPU

PROGRAMS = Path(__file__).with_name("programs")

# These use one thread for each value and no feature of an engine, so the default engine stands for both.
ON_EACH_DEVICE = pytest.mark.parametrize(
    "device", [pytest.param(CPU, id="cpu"), pytest.param(GPU, id="gpu", marks=pytest.mark.gpu)]
)


def assert_all_ok(report: str) -> None:
    assert report
    assert [line for line in report.splitlines() if not line.startswith("ok ")] == []


@ON_EACH_DEVICE
@pytest.mark.parametrize(
    "program",
    [
        "elementary_functions",
        "special_functions",
        "exact_functions",
        "fast_functions",
        "rounding_modes",
        "integer_intrinsics",
    ],
)
def test_functions_match_their_references(cuda, device, program):
    assert_all_ok(cuda.run(PROGRAMS / f"{program}.cu", device).stdout)


def test_threads_cooperate(cuda, target):
    assert_all_ok(cuda.run(PROGRAMS / "thread_intrinsics.cu", target).stdout)


@ON_EACH_DEVICE
def test_fast_math_swaps_in_the_intrinsics(cuda, device):
    source = """
        __global__ void compare(float x) {
          printf("%d", sinf(x) == __sinf(x) && std::exp(x) == __expf(x) && powf(x, 7) == __powf(x, 7));
        }
        int main() { compare<<<1, 1>>>(77.7f); return cudaDeviceSynchronize(); }
    """
    fast, accurate = cuda.build(source, device, flags=["--use_fast_math"]), cuda.build(source, device)
    assert (fast.run().stdout, accurate.run().stdout) == ("1", "0")
