"""What Heddle does not offer is named in one line."""

from pathlib import Path

import pytest
from support.programs import execute
from support.sources import write

from heddle.errors import HeddleError
from heddle.toolkit.absent import check_library


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cu", "#include <cudnn.h>", "a.cu:1:10: error: <cudnn.h> is part of cuDNN"),
        ("a.cpp", "#include <cuda_gl_interop.h>", "a.cpp:1:10: error: <cuda_gl_interop.h> is part of graphics interop"),
        ("a.c", "int cufftPlan1d(); int main() { return cufftPlan1d(); }", "error: cufftPlan1d is part of cuFFT"),
    ],
)
def test_a_header_or_a_function_is_named(heddle, tmp_path, name, text, message):
    write(tmp_path / name, text)
    assert heddle("cc", name, check=False).stderr == f"{message}, which Heddle does not offer yet\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cu", '#include "thrust/sort.h"', "<thrust/sort.h> is part of Thrust, and needs the open-source CCCL; "),
        ("a.cu", "#include <cub/cub.cuh>\ncub::DeviceMergeSort sort;", "if cub::DeviceMergeSort is part of CUB, it"),
        ("a.cu", "#include <cublas_v2.h>\nint x = cublasStbsv();", "Heddle's cuBLAS does not have cublasStbsv\n"),
        ("a.cpp", "#include <curand.h>\nint x = CURAND_RNG_PSEUDO_MTGP32;", "does not have CURAND_RNG_PSEUDO_MTGP32"),
        ("a.c", "int ncclCommSplit(); int main() { return ncclCommSplit(); }", "NCCL does not have ncclCommSplit\n"),
        ("a.c", "#include <nccl.h>\nint main() { return ncclGroupEnd(); }", "is part of NCCL; link with -lnccl\n"),
        ("a.cu", "int x = cublasCreate(0);", "use of undeclared identifier 'cublasCreate'"),
    ],
)
def test_what_an_offered_library_lacks_is_named(heddle, tmp_path, name, text, message):
    write(tmp_path / name, text)
    assert message in heddle("cc", name, check=False).stderr


def test_a_copy_that_the_user_brings_is_used(heddle, tmp_path):
    write(tmp_path / "own" / "cufft.h", "#define ANSWER 5")
    write(
        tmp_path / "a.c",
        "#include <cufft.h>\n#if __has_include(<cusparse.h>)\n#error\n#endif\nint main() { return ANSWER; }",
    )
    toolkit = heddle("toolkit").stdout.strip()
    assert heddle("run", "a.c", f"-I{toolkit}/include", "-isystem", "own", check=False).returncode == 5


def test_the_host_compiler_alone_is_told_too(heddle, tmp_path):
    toolkit = Path(heddle("toolkit").stdout.strip())
    write(tmp_path / "a.c", "#include <cusparse.h>\nunknown_t handle;")
    said = execute(["gcc", "-I", toolkit / "include", "a.c"], cwd=tmp_path, check=False).stderr
    assert said.count("error") == 1 and "<cusparse.h> is part of cuSPARSE" in said
    write(tmp_path / "a.c", "int cufftPlan1d(); int main() { return cufftPlan1d(); }")
    said = execute(["gcc", "a.c", "-L", toolkit / "lib64", "-lcufft"], cwd=tmp_path, check=False).stderr
    assert "-lcufft is part of cuFFT" in said


def test_a_library_that_only_starts_like_nvidias_may_be_the_users():
    check_library("cufft_helpers", is_found=True)
    for name, is_found in (("cufft", True), ("cufft_static_nocallback", True), ("cufftemu", False)):
        with pytest.raises(HeddleError, match="is part of cuFFT"):
            check_library(name, is_found)
