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
        ("a.cu", '#include "thrust/sort.h"', "a.cu:1:10: error: <thrust/sort.h> is part of Thrust"),
        ("a.cpp", "#include <cuda_gl_interop.h>", "a.cpp:1:10: error: <cuda_gl_interop.h> is part of graphics interop"),
        ("a.c", "int cufftPlan1d(); int main() { return cufftPlan1d(); }", "error: cufftPlan1d is part of cuFFT"),
    ],
)
def test_a_header_or_a_function_is_named(heddle, tmp_path, name, text, message):
    write(tmp_path / name, text)
    assert heddle("cc", name, check=False).stderr == f"{message}, which Heddle does not offer yet\n"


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
    write(tmp_path / "a.c", "int nvrtcVersion(); int main() { return nvrtcVersion(); }")
    said = execute(["gcc", "a.c", "-L", toolkit / "lib64", "-lnvrtc"], cwd=tmp_path, check=False).stderr
    assert "-lnvrtc is part of NVRTC" in said


def test_a_library_that_only_starts_like_nvidias_may_be_the_users():
    check_library("cufft_helpers", is_found=True)
    for name, is_found in (("cufft", True), ("cufft_static_nocallback", True), ("cufftemu", False)):
        with pytest.raises(HeddleError, match="is part of cuFFT"):
            check_library(name, is_found)
