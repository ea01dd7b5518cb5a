"""Device functions agree with references on the host. Each program prints a verdict for each function."""

import re

import pytest
from support.device import ON_EACH_DEVICE, PROGRAMS, assert_all_ok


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


def test_atomics_keep_their_scopes_in_ptx(heddle, tmp_path):
    (tmp_path / "scopes.cu").write_text("""
        __global__ void count(unsigned* p) {
          atomicMax_block(p, 1u), atomicAdd_system(p + 1, 1u);
          atomicCAS(p + 2, 0u, 1u), atomicCAS_system(p + 3, 0u, 1u);
        }
    """)
    atomics = re.findall(r"atom\.\S+", heddle("pipeline", "scopes.cu", "--stage", "ptx").stdout)
    assert atomics == ["atom.cta.max.u32", "atom.sys.add.u32", "atom.relaxed.gpu.global.cas.b32", "atom.sys.cas.b32"]
