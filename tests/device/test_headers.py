"""The device headers suit every language standard and C++ library, and plain C too."""

from pathlib import Path

import pytest
from support.programs import execute

from heddle.frontend.cuda.arguments import cuda_language
from heddle.frontend.cuda.tools import HostToolchain, host_toolchain
from heddle.paths import INCLUDE

OVERLOADS = Path(__file__).with_name("programs") / "overloads.cu"


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
@pytest.mark.parametrize("library", ["system", "bundled"])
def test_overloads_resolve(standard, library):
    toolchain = host_toolchain() if library == "system" else HostToolchain(None)
    command = [*toolchain.clang(), *cuda_language(80), f"-std={standard}", "-include", "cuda_runtime.h"]
    for side in ("--cuda-device-only", "--cuda-host-only"):
        assert execute([*command, side, "-fsyntax-only", OVERLOADS]).stderr == ""


@pytest.mark.parametrize(("library", "standard"), [("system", "c++11"), ("system", "c++20"), ("bundled", "c++17")])
def test_optional_headers_serve_device_code(library, standard):
    source = """
        #include <complex>
        #include <cuda_fp8.h>
        #include <nvfunctional>
        __global__ void use(std::complex<float>* z, half* h) {
          nvstd::function<float(float)> rounded = [](float x) { return float(__nv_fp8_e4m3(x)); };
          *h = rounded(std::abs(std::exp(z[0]) * z[1] / z[2]));
        }
    """
    toolchain = host_toolchain() if library == "system" else HostToolchain(None)
    command = [*toolchain.clang(), *cuda_language(80), f"-std={standard}", "-include", "cuda_runtime.h"]
    assert execute([*command, "--cuda-device-only", "-fsyntax-only", "-"], stdin=source).stderr == ""


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++98"), ("c++", "c++20")])
def test_vector_types_have_cudas_layout_in_host_languages(language, standard):
    layouts = {"char3": (3, 1), "uchar4": (4, 4), "short4": (8, 8), "float2": (8, 8), "float3": (12, 4)}
    layouts |= {
        "int4": (16, 16),
        "double2": (16, 16),
        "double4": (32, 16),
        "cuComplex": (8, 8),
        "dim3": (12, 4),
    }
    headers = ("vector_functions.h", "cuComplex.h", "math_constants.h", "device_launch_parameters.h")
    source = "".join(f"#include <{header}>\n" for header in headers) + "".join(
        f"typedef char {name}_ok[sizeof({name}) == {size} && __alignof__({name}) == {alignment} ? 1 : -1];\n"
        for name, (size, alignment) in layouts.items()
    )
    flags = ["-x", language, f"-std={standard}", "-Wall", "-Wextra", "-fsyntax-only", "-I", INCLUDE, "-"]
    assert execute([*host_toolchain().clang(), *flags], stdin=source).stderr == ""


def test_a_cluster_size_needs_an_architecture_with_clusters(heddle, tmp_path):
    (tmp_path / "app.cu").write_text("\n__global__ void __cluster_dims__(2) f() {}\n")
    result = heddle("cc", "-c", "app.cu", check=False)
    assert result.returncode
    assert "app.cu:2:" in result.stderr
    assert "not supported for this GPU architecture" in result.stderr
