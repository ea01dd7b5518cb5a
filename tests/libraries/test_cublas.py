"""The programs check themselves. `python -m benchmarks libraries cuda` compares their last lines with NVIDIA's."""

from pathlib import Path

import pytest
from support.programs import CPU, GPU, VULKAN, execute
from support.sources import write

PROGRAMS = Path(__file__).with_name("programs")
FLAGS = ["-std=c++17", "-O1", "-lcublas", "-lcublasLt"]
REAL, COMPLEX = "324 checks, 536a3446fcc4cc00\n", "321 checks, b589b5b05c8eae30\n"
SOME_PRODUCTS, ALL_PRODUCTS = "497 checks, f27a2fe7968174e4\n", "593 checks, 6a259b781a086f3a\n"

each_device = pytest.mark.parametrize("target", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])

PRODUCT = r"""
    #include <cublas_v2.h>
    #include <cuda_runtime_api.h>
    #include <stdio.h>
    int main() {
      const int n = 100;
      float *a, one = 1, zero = 0;
      cublasHandle_t handle;
      cudaMallocManaged((void**)&a, 2 * 4 * n * n, cudaMemAttachGlobal);
      for (int i = 0; i < n * n; i++) a[i] = 2;
      cublasCreate(&handle);
      int status = cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, a + 10000, n);
      cublasDestroy(handle);
      printf("%d %g %d\n", status, a[19999], cublasSetStream(handle, 0));
      return cudaFree(a);
    }
"""


@each_device
@pytest.mark.parametrize(("type", "wanted"), [("S", REAL), ("D", REAL), ("C", COMPLEX), ("Z", COMPLEX)], ids="SDCZ")
def test_routines_of_each_type(cuda, target, type, wanted):
    assert cuda.run(PROGRAMS / "blas_routines.cpp", target, flags=[*FLAGS, f"-DWITH_{type}"]).stdout == wanted


@each_device
def test_mixed_products_epilogues_and_bad_arguments(cuda, target):
    carried = {"HEDDLE_CUBLAS_GEMMS": "f32,f16,f16-f32"} if target is GPU else {}
    result = cuda.run(PROGRAMS / "blas_products.cpp", target, flags=FLAGS, arguments=["some"], env=carried)
    assert result.stdout == SOME_PRODUCTS
    assert "slow" not in result.stderr


def test_every_type_and_order_of_product(cuda):
    assert cuda.run(PROGRAMS / "blas_products.cpp", flags=FLAGS).stdout == ALL_PRODUCTS


def test_routines_on_lavapipe(cuda):
    assert cuda.run(PROGRAMS / "blas_routines.cpp", VULKAN, flags=[*FLAGS, "-DWITH_S"]).stdout == REAL


def test_the_checker_finds_nothing_in_the_routines_but_a_short_matrix(cuda):
    checked = {"HEDDLE_CHECK": "1"}
    assert cuda.run(PROGRAMS / "blas_routines.cpp", flags=[*FLAGS, "-DWITH_S"], env=checked).stdout == REAL
    short = cuda.run(PRODUCT.replace("a + 10000", "a + 10001"), flags=FLAGS, env=checked, check=False)
    assert "[out-of-bounds]" in short.stderr


def without_heddle(program):
    """The same executable on a machine that has none, at the path where it was or on PATH."""
    moved = program.with_name("moved")
    moved.write_bytes(program.read_bytes().replace(b"/bin/python", b"/bin/absent"))
    moved.chmod(0o755)
    return execute([moved], env={"PATH": "/nowhere", "HEDDLE_DEVICE": "cpu"})


def test_a_program_needs_no_heddle_and_says_how_to_be_fast_without(cuda):
    plain = without_heddle(cuda.build(PRODUCT, flags=FLAGS).path)
    assert plain.stdout == "0 400 1\n"
    assert "link it with HEDDLE_CUBLAS_GEMMS=f32\n" in plain.stderr
    carrying = without_heddle(cuda.build(PRODUCT, flags=FLAGS, env={"HEDDLE_CUBLAS_GEMMS": "f32"}).path)
    assert (carrying.stdout, carrying.stderr) == ("0 400 1\n", "")


def test_a_c_compiler_alone_links_a_program_that_asks_heddle_for_its_kernels(heddle, tmp_path):
    toolkit = Path(heddle("toolkit").stdout.strip())
    source = write(tmp_path / "a.c", PRODUCT)
    execute(["gcc", "-Wall", "-Werror", source, f"-I{toolkit}/include", f"-L{toolkit}/lib64", "-lcublas"], cwd=tmp_path)
    assert execute([tmp_path / "a.out"], env={"HEDDLE_DEVICE": "cpu"}).stdout == "0 400 1\n"
    alone = without_heddle(tmp_path / "a.out")
    assert alone.stdout == "13 0 1\n"
    assert "does not carry the kernels of 'blas-f32'" in alone.stderr
