from pathlib import Path

import pytest
from support.programs import CPU
from support.sources import write

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.parametrize("name", ["markers", "declarations"])
def test_what_nvcc_accepts_keeps_its_meaning(cuda, target, name):
    assert cuda.run(PROGRAMS / f"{name}.cu", target).stdout == "cudaSuccess\n"


@pytest.mark.parametrize("flags", [["-O2"], ["-rdc=true"]], ids=["whole", "relocatable"])
def test_host_code_reads_constants_of_the_device(cuda, flags):
    assert cuda.run(PROGRAMS / "constants.cu", CPU, flags=flags).stdout == "cudaSuccess\n"


def test_a_silent_mismatch_is_repaired_even_without_warnings_and_in_any_encoding(heddle, tmp_path):
    source = b"""\xef\xbb\xbf__device__ int one(); /* \xe9 */ int one() { return 1; }
        struct Tally { int count = 0; };
        __global__ void k() { __shared__ Tally
            tally; tally.count = one(); printf("%d %d\\n", tally.count, __LINE__); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }"""
    (tmp_path / "a b.cu").write_bytes(source.replace(b"\n", b"\r\n"))
    result = heddle("run", "a b.cu", "-w", "-G")
    assert (result.stdout, result.stderr) == ("1 4\n", "")


def test_a_call_to_the_host_is_warned_of_and_stops_the_thread_that_reaches_it(heddle, tmp_path):
    source = """__host__ __device__ int roll() { return rand(); }
        __global__ void k(int* out) { *out = roll(); }
        int main() { k<<<1, 1>>>(nullptr); return cudaDeviceSynchronize() == cudaSuccess; }"""
    write(tmp_path / "main.cu", source)
    result = heddle("run", "main.cu")
    assert "main.cu:1:41: warning: device code cannot call the __host__ function 'rand'" in result.stderr
    assert "device code called a __host__ function" in result.stdout


def test_overloads_that_were_written_for_clang_stay_apart(cuda):
    source = """__host__ int side() { return 1; }
        __device__ int side() { return 2; }
        __global__ void k(int host) { printf("%d %d", host, side()); }
        int main() { k<<<1, 1>>>(side()); cudaDeviceSynchronize(); }"""
    assert cuda.run(source, CPU).stdout == "1 2"


def test_what_nvcc_refuses_is_still_refused(heddle, tmp_path):
    lines = [
        "__global__ void a() { __shared__ int initialised = 1; }",
        "int on_host(); __global__ void b() { on_host(); }",
        "__device__ int on_device(); int c() { return on_device(); }",
        "__host__ __device__ int d() { return on_device(); }",
        "__global__ void e() { __device__ int automatic; }",
    ]
    write(tmp_path / "main.cu", "\n".join(lines))
    errors = heddle("cc", "-c", "main.cu", check=False).stderr.splitlines()
    assert {line.split(":")[1] for line in errors if ": error: " in line} == set("12345")


@pytest.mark.parametrize("flags", [[], ["-rdc=true"]], ids=["whole", "relocatable"])
@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("cudaFree(0); child<<<1, 1>>>();", "launches a kernel"),
        ("cudaDeviceSynchronize();", "calls cudaDeviceSynchronize"),
    ],
)
def test_dynamic_parallelism_is_refused_in_one_line(heddle, tmp_path, flags, statement, complaint):
    write(tmp_path / "main.cu", f"__global__ void child() {{}}\n__global__ void parent() {{ {statement} }}")
    (line,) = heddle("cc", "-c", "main.cu", *flags, check=False).stderr.splitlines()
    assert line.startswith("main.cu:2:") and complaint in line and "dynamic parallelism" in line


def test_nvccs_other_header_names_and_macros_exist(heddle, tmp_path):
    headers = ["host_config.h", "device_types.h", "cuda_device_runtime_api.h"]
    headers += [f"crt/{name}.h" for name in ("host_config", "host_defines", "math_functions", "device_functions")]
    source = """constexpr int architectures[] = {__CUDA_ARCH_LIST__};
        static_assert(sizeof architectures == 8 && architectures[0] == 700 && architectures[1] == 800);
        __location__(global) void k(int* p) { for (int* q : {p, p + 1}) *q = __NVCC_DIAG_PRAGMA_SUPPORT__; }"""
    write(tmp_path / "main.cu", "".join(f"#include <{header}>\n" for header in headers) + source)
    codes = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 70)]
    assert heddle("cc", "-c", "main.cu", *codes).stderr == ""


def test_host_code_deduces_the_result_of_a_device_functor(heddle, tmp_path):
    write(
        tmp_path / "functors.cuh",
        """
        #define DEVICE_INLINE __device__ __forceinline__
        struct Base {};
        template <class T>
        struct Scale : Base {
          DEVICE_INLINE T operator()(int x) const { return x * T(0.5) + threadIdx.x; }
        };
        struct Negate { __device__ short operator()(int x) const { return -x; } };
        """,
    )
    write(
        tmp_path / "main.cu",
        """
        #include <type_traits>
        #include "functors.cuh"
        template <class F, class R> __global__ void apply(F f, R* out) { *out = f(5); }
        template <class F, class R = std::invoke_result_t<F, int>>
        R result_of(F f) {
          R* out;
          cudaMallocManaged(&out, sizeof(R));
          apply<<<1, 1>>>(f, out);
          cudaDeviceSynchronize();
          return *out;
        }
        template <class F> auto size_of(F f) -> decltype(sizeof f(1)) { return sizeof f(1); }
        int main() { printf("%g %zu", result_of(Scale<double>()), size_of(Negate())); }
        """,
    )
    assert heddle("run", "main.cu").stdout == "2.5 2"
