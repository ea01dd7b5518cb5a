"""Warning flags are written for nvcc and g++, and must stop only what those would."""

import pytest
from support.programs import execute
from support.sources import HELLO, write

from heddle.paths import INCLUDE

STRICT = "-Wall,-Wextra,-Wshadow,-Wconversion,-Werror,-fno-gnu-unique,-ftree-loop-vectorize,-Wno-maybe-uninitialized"


def test_host_flags_pass_over_device_code(heddle, tmp_path):
    write(
        tmp_path / "märkers.h",
        "#define DEVICE __device__ inline\nDEVICE int half_of(int x, int spare) { return x / 2; }",
    )
    write(
        tmp_path / "a.cu",
        """
        #include "märkers.h"
        #pragma nv_diag_suppress 177
        static __device__ int spare;
        struct Pair {
          int a, b;
          DEVICE Pair(unsigned n) : a{1}, b{2} {
            a = n < b;
          }
        };
        template <class F>
        __global__ void __launch_bounds__(32) each(F f, int n,
                                                   int spare) {
          if (threadIdx.x < n) f(threadIdx.x * 0.5);
        }
        void launch(int n) {
          int sizes[n];
          sizes[0] = 1;
          each<<<1, 32>>>([=] __device__(int i) {
            if (i < sizeof n) half_of(i, 0);
          }, sizes[0], 0);
        }
        """,
    )
    assert heddle("cc", "-c", "a.cu", "--extended-lambda", "-Xcompiler", STRICT).stderr == ""


def test_a_warning_that_gcc_would_not_raise_is_no_error(heddle, tmp_path):
    write(tmp_path / "a.cu", "class Spare { int unused = 0; };\nvoid f() { dim3 block(16, 16); }")
    warnings = heddle("cc", "-c", "a.cu", "-Xcompiler", STRICT).stderr
    assert "warning: private field" in warnings
    assert "warning: unused variable" in warnings


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("-Xcompiler -Wextra,-Werror", "error"),
        ("-Xcompiler -Werror=unused-parameter", "error"),
        ("-Xcompiler -Wextra -Werror all-warnings", "error"),
        ("-Xcompiler -Wextra,-Wno-error=unused-parameter,-Werror", "warning"),
    ],
)
def test_host_code_is_held_to_the_flags(heddle, tmp_path, flags, kind):
    write(tmp_path / "a.cu", "__global__ void k() {}\n__host__ __device__ void f(int unused) {}")
    result = heddle("cc", "-c", "a.cu", *flags.split(), check=False)
    assert f"a.cu:2:32: {kind}: unused parameter" in result.stderr
    assert (tmp_path / "a.o").exists() == (result.returncode == 0) == (kind == "warning")


def test_all_warnings_covers_device_code(heddle, tmp_path):
    write(tmp_path / "a.cu", "__device__ int f(int x) { if (x) return 1; }")
    result = heddle("cc", "-c", "a.cu", "-Werror", "all-warnings", check=False)
    assert result.returncode == 1
    assert "error: non-void function" in result.stderr
    assert "warning:" not in result.stderr


def test_flags_that_only_gcc_knows_build_quietly(heddle, tmp_path):
    write(tmp_path / "a.cu", HELLO)
    flags = "-Ofast,-fpeel-loops,-fanalyzer,-fconstexpr-ops-limit=99999999,-fext-numeric-literals,-fabi-version=0"
    assert heddle("cc", "-c", "a.cu", "-Xcompiler", flags).stderr == ""


def test_a_coverage_build_links_and_says_what_is_not_counted(heddle, tmp_path):
    write(tmp_path / "a.cu", HELLO)
    write(tmp_path / "b.cpp", "int counted() { return 1; }")
    assert (
        "a.cu: warning: Heddle records no coverage" in heddle("cc", "a.cu", "b.cpp", "-Xcompiler", "--coverage").stderr
    )


def test_the_headers_are_silent_under_gcc():
    source = "".join(f"#include <{name}.h>\n" for name in ("cuda_runtime", "cuda", "cuda_fp16", "nvtx3/nvToolsExt"))
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast", "-Wundef", "-Wcast-qual"]
    assert execute(["g++", "-x", "c++", "-fsyntax-only", "-I", INCLUDE, *flags, "-"], stdin=source).stderr == ""
