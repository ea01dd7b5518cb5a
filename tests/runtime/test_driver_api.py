"""The driver API's contexts, memory and streams, alone and mixed with the runtime API."""

import pytest
from support.programs import CPU, execute

from heddle.paths import INCLUDE

SOURCE = "driver_api.cu"


def test_driver_api(build, device, case):
    assert build(SOURCE, device, "-lcuda").run(case).stdout == "passed\n"


def test_contexts_keep_to_their_devices(build, device):
    program = build(SOURCE, device, "-lcuda")
    assert program.run("two_devices", env={"HEDDLE_LOGICAL_DEVICES": "2"}).stdout == "passed\n"


@pytest.mark.parametrize(("flags", "status"), [((), 1), (("-DCUDA_API_PER_THREAD_DEFAULT_STREAM",), 0)])
def test_only_a_per_thread_null_stream_can_be_captured(cuda, tmp_path, flags, status):
    (source := tmp_path / "capture.c").write_text(
        "#include <cuda.h>\n"
        "int main(void) {\n"
        "  CUcontext context;\n"
        "  CUgraph graph;\n"
        "  if (cuInit(0) || cuCtxCreate(&context, 0, 0)) return 2;\n"
        "  return cuStreamBeginCapture_v2(0, CU_STREAM_CAPTURE_MODE_GLOBAL) || cuStreamEndCapture(0, &graph);\n"
        "}\n"
    )
    assert cuda.run(source, flags=flags, check=False).returncode == status


def test_a_new_context_works_after_a_fault(build):
    assert build(SOURCE, CPU, "-lcuda").run("a_new_context_recovers_from_a_fault").stdout == "passed\n"


def test_a_call_that_is_not_offered_is_named_at_build_time(heddle, tmp_path):
    (tmp_path / "share.cpp").write_text("#include <cuda.h>\nint main() { return cuIpcCloseMemHandle(0); }\n")
    assert "Heddle does not support CUDA IPC handles" in heddle("cc", "-c", "share.cpp", check=False).stderr


def test_the_headers_are_c(tmp_path):
    (source := tmp_path / "plain.c").write_text("#include <cudaTypedefs.h>\n#include <cuda_runtime_api.h>\n")
    checks = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only"]
    assert execute(["cc", *checks, "-I", INCLUDE, source]).stderr == ""


def test_no_library_exports_the_names_of_the_real_driver(cuda, tmp_path):
    (source := tmp_path / "library.cpp").write_text("#include <cuda.h>\nint start() { return cuInit(0); }\n")
    library = cuda.build(source, flags=["-shared", "-Xcompiler", "-fPIC", "-lcuda"])
    dynamic = execute(["nm", "-D", library.path]).stdout
    assert "start" in dynamic and "cuInit" not in dynamic


def test_a_program_may_keep_its_own_pointers_under_the_drivers_names(cuda, tmp_path):
    (source := tmp_path / "loader.cpp").write_text(
        "#include <cuda_runtime_api.h>\n"
        'extern "C" { int (*cuInit)(unsigned); }\n'
        "int main() { return cuInit || cudaFree(0); }\n"
    )
    assert cuda.run(source, check=False).returncode == 0
