"""Whole builds with `heddle cc`."""

import os
import re
import sys

import pytest
from support.programs import HEDDLE, execute
from support.sources import HELLO, write

ON_CPU = {"HEDDLE_DEVICE": "cpu"}

# Every copy has the same static names, in both host and device code.
PART = """
static __device__ int stored;
static __global__ void store() { stored = VALUE; }
extern "C" int NAME() {
  int value;
  store<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, stored, sizeof value);
  return value;
}
"""


def test_one_source_becomes_several_objects_that_link_with_c_and_cpp(heddle, tmp_path):
    write(tmp_path / "part.cu", PART)
    write(tmp_path / "plain.c", "int three(void) { int class = 3; return class; }")
    write(
        tmp_path / "main.cpp",
        """
        #include <cuda_runtime.h>
        #include <iostream>
        extern "C" int one(), two(), three();
        int main() { std::cout << one() << two() << three() << cudaGetErrorName(cudaGetLastError()); }
        """,
    )
    heddle("cc", "-c", "part.cu", "-DNAME=one", "-DVALUE=1")
    heddle("cc", "-c", "part.cu", "-DNAME=two", "-DVALUE=2", "-o", "two.o")
    execute(["ar", "rc", "libtwo.a", "two.o"], cwd=tmp_path)
    heddle("cc", "-L.", "-ltwo", "-lcudart", "part.o", "main.cpp", "plain.c")
    assert execute([tmp_path / "a.out"], env=ON_CPU).stdout == "123cudaSuccess"


def test_the_same_text_in_two_folders_gives_two_modules(heddle, tmp_path):
    for name, value in (("one", 1), ("two", 2)):
        write(tmp_path / name / "part.cu", f'#include "own.h"\n{PART}')
        write(tmp_path / name / "own.h", f"#define NAME {name}\n#define VALUE {value}")
    write(tmp_path / "main.c", "int one(void), two(void); int main(void) { return 10 * one() + two(); }")
    assert heddle("run", "main.c", "one/part.cu", "two/part.cu", check=False).returncode == 12


def test_one_source_with_the_headers_of_two_folders_gives_two_modules(heddle, tmp_path):
    write(tmp_path / "part.cu", f"#include <own.h>\n{PART}")
    write(tmp_path / "main.c", "int one(void), two(void); int main(void) { return 10 * one() + two(); }")
    for name, value in (("one", 1), ("two", 2)):
        write(tmp_path / name / "own.h", f"#define NAME {name}\n#define VALUE {value}")
        execute([*HEDDLE, "cc", "-dc", "-I.", "../part.cu"], cwd=tmp_path / name)
    assert heddle("run", "main.c", "one/part.o", "two/part.o", check=False).returncode == 12


def test_a_shared_library_holds_its_kernels(heddle, tmp_path):
    write(tmp_path / "part.cu", PART)
    heddle("cc", "-shared", "-Xcompiler", "-fPIC", "-DNAME=get", "-DVALUE=7", "part.cu", "-o", "libpart.so")
    script = "import ctypes; print(ctypes.CDLL('./libpart.so').get())"
    assert execute([sys.executable, "-c", script], cwd=tmp_path, env=ON_CPU).stdout == "7\n"


def test_plain_cpp_can_launch_a_kernel_by_its_address(heddle, tmp_path):
    write(tmp_path / "kernel.cu", "__global__ void set(int* out) { *out = 9; }")
    write(
        tmp_path / "main.cpp",
        """
        #include <cuda_runtime.h>
        __global__ void set(int*);
        int main() {
          int* out;
          void* arguments[] = {&out};
          cudaMallocManaged(&out, sizeof *out);
          cudaLaunchKernel((void*)set, 1, 1, arguments, 0, nullptr);
          return cudaDeviceSynchronize() + *out;
        }
        """,
    )
    assert heddle("run", "kernel.cu", "main.cpp", check=False).returncode == 9


def test_builds_repeat_to_the_byte(heddle, tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    for name in ("first.o", "second.o"):
        heddle("cc", "-c", "hello.cu", "-o", name)
    assert (tmp_path / "first.o").read_bytes() == (tmp_path / "second.o").read_bytes()


def test_global_constructors_and_destructors_can_launch(cuda, target):
    source = r"""
    #include <cstdio>
    __global__ void say(int number) { printf("%d ", number); }
    void launch(int number) { say<<<1, 1>>>(number); cudaDeviceSynchronize(); }
    struct Early { Early() { launch(1); } ~Early() { launch(3); } } early;
    int main() { launch(2); }
    """
    assert cuda.run(source, target).stdout == "1 2 3 "


def test_both_passes_see_the_flags(cuda):
    source = r"""
    #include <cstdio>
    #if !defined(__CUDACC__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ != 12 || defined(GONE)
    #error wrong macros
    #endif
    __global__ void show() {
    #ifdef __CUDA_ARCH__
      printf("%d %ld %s %d\n", __CUDA_ARCH__, __cplusplus, TEXT, N);
    #endif
    }
    int main() { show<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%ld %s %d\n", __cplusplus, TEXT, N); }
    """
    flags = ["-arch=sm_61", "-std=c++14", '-DTEXT="$(a), `b`"', "-DGONE", "-UGONE", "-Xcompiler", "-DN=5"]
    assert cuda.run(source, flags=flags).stdout == "610 201402 $(a), `b` 5\n201402 $(a), `b` 5\n"


def test_the_device_pass_reads_host_code_as_the_host_does(heddle, tmp_path):
    write(tmp_path / "mpicxx", '#!/bin/sh\nexec g++ -I"an mpi" -DWRAPPED=1 "$@"').chmod(0o755)
    write(tmp_path / "an mpi" / "mpi.h", "#define MPI 1")
    write(tmp_path / "own" / "quoted.h", "#define QUOTED 1")
    source = (
        '#include <mpi.h>\n#include "quoted.h"\nstatic_assert(char(-1) > 0 && _REENTRANT && WRAPPED && MPI && QUOTED);'
    )
    write(tmp_path / "signs.cu", source)
    heddle("cc", "-c", "signs.cu", "-ccbin", "./mpicxx", "-Xcompiler", "-funsigned-char,-pthread,-iquote,own")
    assert (tmp_path / "signs.o").exists()


def test_a_host_flag_that_clang_lacks_is_named(heddle, tmp_path):
    write(tmp_path / "empty.cu", "")
    said = heddle("cc", "-c", "empty.cu", "-Xcompiler", "-fno-partial-inlining,-fgnu-tm", check=False).stderr
    assert said.startswith("error: the host flag '-fgnu-tm' is not supported for a CUDA source")


@pytest.mark.parametrize(("flag", "printed"), [("-fmad=true", "1"), ("-fmad=false", "0")])
def test_fmad_decides_whether_a_product_is_rounded(cuda, target, flag, printed):
    source = r"""
    #include <cstdio>
    __global__ void residue(float a, float b) { printf("%d", a * a - b != 0); }
    int main() { residue<<<1, 1>>>(1 + 0x1p-13f, 1 + 0x1p-12f); cudaDeviceSynchronize(); }
    """
    assert cuda.run(source, target, flags=[flag]).stdout == printed


def test_what_nvcc_and_gcc_let_pass_builds_quietly(heddle, tmp_path):
    write(
        tmp_path / "loose.cu",
        r"""
        #include <cinttypes>
        #include <cstdio>
        __device__ int forgetful(int* out) { *out = 1; }
        __global__ void kernel(int* out) { register int i = threadIdx.x; forgetful(out + i); }
        int main(int count, char**) {
          char* text = "text";
          long wide = count;
          int narrow[] = {wide}, sized[count];
          dim3 grid = {count, 1, 1};
          if (sized[0] = narrow[0]) printf("%"PRId64" %s %u", wide, text, grid.x);
        }
        """,
    )
    result = heddle("run", "loose.cu")
    assert result.stdout == "1 text 1"
    assert re.findall(r"\[-W.*\]", result.stderr) == ["[-Wreturn-type]"]
    assert heddle("cc", "-w", "-c", "loose.cu").stderr == ""


def test_odd_paths_and_encodings(heddle, tmp_path):
    folder = tmp_path / 'it\'s "a" $(folder), #é'
    write(folder / "own header.h", "#define NUMBER 4")
    text = b"\xef\xbb\xbf#include <own header.h>\r\n// caf\xe9\r\n__global__ void k() {}\r\n"
    (folder / "a b.cu").write_bytes(text + b'int main() { return NUMBER + sizeof "\xe9"; }')
    assert heddle("run", folder / "a b.cu", "-I", folder, check=False).returncode == 6
    write(folder / "own header.h", "#define NUMBER 5")
    assert heddle("run", folder / "a b.cu", "-I", folder, check=False).returncode == 7


def test_no_file_of_another_toolkit_is_opened(heddle, tmp_path):
    other = tmp_path / "cuda-99.0"
    for name in ("cuda_runtime.h", "cuda_runtime_api.h", "cuda.h"):
        write(other / "include" / name, "#error the wrong header")
    for name in ("bin/nvcc", "bin/ptxas", "lib64/libcudart.so", "nvvm/libdevice/libdevice.10.bc"):
        write(other / name, "damaged").chmod(0o755)
    write(tmp_path / "hello.cu", f"#include <cuda.h>\n{HELLO}")
    variables = {"CUDA_HOME": other, "CUDA_PATH": other, "CPATH": other / "include", **ON_CPU}
    variables["PATH"] = f"{other / 'bin'}:{os.environ['PATH']}"
    trace = ["strace", "-f", "-qq", "-e", "trace=openat,open,execve", "-e", "signal=none", "-o", "trace"]
    flags = [f"-I{other}/include", f"-L{other}/lib64", "-lcudart"]
    result = execute([*trace, *HEDDLE, "run", "hello.cu", *flags], cwd=tmp_path, env=variables)
    assert result.stdout == "hello 0\nhello 1\n"
    opened = re.findall(r'(?:open|execve)\w*\((?:\w+, )?"([^"]*)"', (tmp_path / "trace").read_text())
    assert "hello.cu" in opened
    assert [path for path in opened if re.search(r"/cuda-\d|/local/cuda|libcuda\.|libdevice|/nvvm", path)] == []


@pytest.mark.long
def test_builds_where_there_is_no_system_compiler(heddle, tmp_path):
    write(tmp_path / "hello.cu", f"#include <complex>\n#include <iostream>\n{HELLO}")
    write(tmp_path / "other.cpp", '#include <iostream>\nauto& done = std::cout << "bare" << std::endl;')
    result = heddle("run", "hello.cu", "other.cpp", env={"PATH": str(tmp_path)})
    assert result.stdout == "bare\nhello 0\nhello 1\n"
    heddle("new", "app")
    bare = {"PATH": str(tmp_path), "HEDDLE_CACHE": str(tmp_path / "cache")}  # or the runtime of g++ would serve
    assert "on Heddle CPU" in heddle("run", "app/main.py", env=bare).stdout


def test_a_source_can_come_from_standard_input(heddle, tmp_path):
    write(tmp_path / "seven.h", "#define SEVEN 7")
    source = '#include "seven.h"\n__global__ void k() {}\nint main() { return SEVEN; }'
    heddle("cc", "-x", "cu", "-", "-o", "probe", stdin=source)
    assert execute([tmp_path / "probe"], check=False).returncode == 7
    assert "add -x cu" in heddle("cc", "-c", "-", stdin=source, check=False).stderr


def test_device_code_is_refused_as_an_input(heddle, tmp_path):
    write(tmp_path / "k.ptx", ".version 8.0")
    assert "'k.ptx' is device code" in heddle("cc", "-fatbin", "k.ptx", check=False).stderr
