"""Projects built by CMake and Make, after `eval "$(heddle env)"`."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.programs import HEDDLE, REPOSITORY, execute
from support.sources import HELLO, write

PROJECTS = Path(__file__).with_name("projects")
ON_CPU = {"HEDDLE_DEVICE": "cpu"}


def system_cmake() -> str:
    outside = [entry for entry in os.get_exec_path() if Path(entry) != Path(sys.executable).parent]
    return shutil.which("cmake", path=os.pathsep.join(outside)) or pytest.skip("the system has no cmake")


def newest_cmake() -> str:
    return os.path.join(pytest.importorskip("cmake").CMAKE_BIN_DIR, "cmake")


@pytest.fixture
def shell(tmp_path):
    """Runs a command in the environment, on a machine where another nvcc was first on PATH."""
    write(tmp_path / "other" / "nvcc", '#!/bin/sh\ntouch "$0.ran"; exit 1').chmod(0o755)
    variables = {"PATH": f"{tmp_path / 'other'}:{os.environ['PATH']}", **ON_CPU}
    exports = execute([*HEDDLE, "env"], env=variables).stdout

    def run(*command, **options):
        script = f"{exports} exec {shlex.join(map(str, command))}"
        return execute(["sh", "-c", script], cwd=tmp_path, env=variables, **options)

    yield run
    assert not (tmp_path / "other" / "nvcc.ran").exists()


def printed(program: Path, stdin: str = "") -> str:
    """Outside the environment, which a program must not need."""
    return execute([program], env=ON_CPU, stdin=stdin).stdout


def test_ctest_runs_a_project_under_the_checker(shell, tmp_path):
    """As docs/check.md has it. The fault lies in a library, and the memory comes from a file of C++."""
    lists = """cmake_minimum_required(VERSION 3.20)
        project(checked LANGUAGES CXX CUDA)
        find_package(CUDAToolkit REQUIRED)
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
        add_library(fill SHARED fill.cu store.cu)
        add_executable(app main.cpp)
        target_link_libraries(app fill CUDA::cudart)
        enable_testing()
        add_test(NAME within COMMAND app)
        add_test(NAME beyond COMMAND app 1)"""
    write(tmp_path / "CMakeLists.txt", lists)
    write(tmp_path / "store.cu", "__device__ void store(int* x) {\n  x[threadIdx.x] = 1;\n}")
    write(
        tmp_path / "fill.cu",
        """__device__ void store(int*);
        __global__ void kernel(int* x) { store(x); }
        void fill(int* x, int n) { kernel<<<1, n>>>(x); }""",
    )
    write(
        tmp_path / "main.cpp",
        """#include <cuda_runtime.h>
        void fill(int*, int);
        int main(int count, char**) {
          int* x;
          cudaMalloc(&x, 4);
          fill(x, count);
          return cudaFree(x);
        }""",
    )
    checking = "env", "HEDDLE_CHECK=1"
    shell(*checking, system_cmake(), "-B", "out", "-DCMAKE_BUILD_TYPE=RelWithDebInfo")
    shell(*checking, system_cmake(), "--build", "out")
    said = shell("ctest", "--test-dir", "out", "--output-on-failure", check=False).stdout
    assert re.findall(r"Test +#\d: (\w+) \.+\W+(\w+)", said) == [("within", "Passed"), ("beyond", "Failed")]
    assert re.findall(r"(\w+\.\w+:\d+): (\w+)", said) == [("store.cu:2", "error"), ("main.cpp:5", "note")]


def test_the_cmake_example_links_device_code_across_libraries(shell, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "my examples")
    shell(system_cmake(), "-S", "my examples/cmake", "-B", "out", "-G", "Unix Makefiles")
    execute(["make", "-C", "out"], cwd=tmp_path)  # Once configured, it needs no environment.
    assert printed(tmp_path / "out" / "orbit") == "1000 of 1000 planets returned\n"
    (tmp_path / "my examples" / "cmake" / "integrator.h").touch()
    rebuilt = shell("make", "-C", "out").stdout
    assert "integrator.cu.o" in rebuilt and "gravity.cu.o" not in rebuilt


def test_the_make_example_rebuilds_what_a_header_touches(shell, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    project = tmp_path / "examples" / "make"
    shell("make", "-C", project)
    assert printed(project / "build" / "letters", "abracadabra") == "a 5\nb 2\nc 1\nd 1\nr 2\n"
    assert shell("make", "-q", "-C", project, check=False).returncode == 0
    (project / "histogram.h").touch()
    assert "histogram.cu" in shell("make", "-n", "-C", project).stdout


def test_cmake_builds_each_kind_of_library_on_one_runtime(shell, tmp_path):
    shell(newest_cmake(), "-S", PROJECTS / "features", "-B", "out", "-G", "Ninja")
    shell("ninja", "-C", "out")
    assert re.fullmatch(r"800 \d\d0 900 900 4\n", printed(tmp_path / "out" / "program"))
    assert "no work to do" in shell("ninja", "-C", "out").stdout
    assert "step.h" in shell("ninja", "-C", "out", "-t", "deps").stdout
    assert "-lcufft is part of cuFFT" in shell("ninja", "-C", "out", "needs_fft", check=False).stdout


def test_cmake_finds_and_links_the_libraries(shell, tmp_path):
    lists = """cmake_minimum_required(VERSION 3.20)
        project(user CXX)
        find_package(CUDAToolkit REQUIRED)
        find_library(NCCL nccl HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
        add_executable(user user.cpp)
        target_link_libraries(user CUDA::cublas CUDA::cublasLt_static CUDA::curand CUDA::nvrtc CUDA::cudart ${NCCL})
    """
    source = """#include <cublasLt.h>
        #include <curand.h>
        #include <nccl.h>
        #include <nvrtc.h>
        #include <cstdio>
        int main() {
          int random, collectives, major, minor;
          curandGetVersion(&random), ncclGetVersion(&collectives), nvrtcVersion(&major, &minor);
          std::printf("%zu %d %d %d.%d", cublasLtGetVersion(), random, collectives, major, minor);
        }
    """
    (tmp_path / "CMakeLists.txt").write_text(lists)
    (tmp_path / "user.cpp").write_text(source)
    shell(system_cmake(), "-B", "out")
    shell(system_cmake(), "--build", "out")
    assert printed(tmp_path / "out" / "user") == "120800 10309 22600 12.8"


def test_the_old_find_package_works(shell, tmp_path):
    shell(system_cmake(), "-S", PROJECTS / "legacy", "-B", "out", "-DCMAKE_BUILD_TYPE=Release")
    shell("make", "-C", "out")
    assert printed(tmp_path / "out" / "program") == "500 1\n"
    assert "step.h" in next((tmp_path / "out").rglob("*.o.depend")).read_text()


def test_parallel_jobs_share_a_cold_cache(shell, tmp_path):
    # All but the runtime's objects, which take a minute.
    shutil.copytree(Path(os.environ["HEDDLE_CACHE"], "runtime-objects"), tmp_path / "cache" / "runtime-objects")
    write(tmp_path / "hello.cu", HELLO)
    write(tmp_path / "Makefile", "all: 1.out 2.out 3.out 4.out\n%.out: hello.cu\n\tnvcc $< -o $@")
    shell("env", f"HEDDLE_CACHE={tmp_path / 'cache'}", "make", "-j8")
    assert [printed(program) for program in tmp_path.glob("*.out")] == ["hello 0\nhello 1\n"] * 4
