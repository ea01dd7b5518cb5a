"""C++ means the same in device code as on the host. Each program prints a verdict for each feature."""

from dataclasses import replace

import pytest
from support.device import ON_EACH_DEVICE, PROGRAMS, assert_all_ok
from support.programs import CPU, VECTOR

FLAGS = ["--extended-lambda", "--expt-relaxed-constexpr"]


@pytest.mark.parametrize("area", ["values", "objects", "calls"])
def test_device_agrees_with_host(cuda, target, area):
    if target == VECTOR:
        target = replace(target, engine="auto")  # Some of their kernels cannot run in lockstep.
    assert_all_ok(cuda.run(PROGRAMS / f"language_{area}.cu", target, flags=FLAGS).stdout)


@ON_EACH_DEVICE
def test_standard_library_agrees_with_host(cuda, device):
    assert_all_ok(cuda.run(PROGRAMS / "language_library.cu", device, flags=FLAGS).stdout)


def test_unoptimised_code_may_move_one_variable_as_two_types(cuda):
    source = """
        #include <complex>
        __global__ void power(float x) {
          std::complex<float> z(x, 1);
          printf("%g", std::pow(z, int(x)).imag());
        }
        int main() { power<<<1, 1>>>(3); return cudaDeviceSynchronize(); }
    """
    assert cuda.run(source, CPU, flags=["-G"]).stdout == "26"


def test_host_passes_on_a_function_pointer_from_a_device_variable(cuda, target):
    source = """
        typedef int (*Step)(int);
        __device__ int twice(int x) { return 2 * x; }
        template <int N> __device__ int plus(int x) { return x + N + threadIdx.x; }
        __device__ Step first = twice, others[2] = {plus<10>, plus<20>};
        __constant__ Step chosen;
        __global__ void apply(Step step) {
          int result = chosen(step(4));
          if (threadIdx.x == 3) printf("%d", result);
        }
        int main() {
          Step step, later;
          cudaMemcpyFromSymbol(&step, first, sizeof step);
          cudaMemcpyFromSymbol(&later, others, sizeof later, sizeof later);
          cudaMemcpyToSymbol(chosen, &later, sizeof later);
          apply<<<1, 32>>>(step);
          return cudaDeviceSynchronize();
        }
    """
    assert cuda.run(source, target).stdout == "31"


def test_alloca_names_the_architecture_that_it_needs(heddle, tmp_path):
    (tmp_path / "old.cu").write_text("__global__ void k(void** p, int size) { *p = alloca(size); }")
    message = heddle("cc", "-c", "-arch=sm_50", "old.cu", check=False).stderr
    assert "needs sm_52" in message and "internal" not in message


def test_ptx_declares_a_circle_of_variables_ahead(heddle, tmp_path):
    (tmp_path / "ring.cu").write_text(
        "struct Link { Link* next; };\nstatic __device__ Link ring = {&ring};\n"
        "__global__ void k(Link** out) { *out = ring.next, ring.next = 0; }"
    )
    heddle("cc", "-ptx", "ring.cu")
    lines = [line.split()[0] for line in (tmp_path / "ring.ptx").read_text().splitlines() if ".global .align" in line]
    assert lines == [".extern", ".visible"]
