"""What well-known C++ libraries, and projects that mix in g++'s objects, ask of a CUDA compiler."""

from support.programs import execute
from support.sources import write


def test_a_standard_name_may_be_taken_from_the_global_namespace(cuda):
    source = """#include <complex>
        template <class T> T angle(std::complex<T> z) { using ::arg; return arg(z); }
        int main() { printf("%.2f", angle(std::complex<float>(0, 1))); }"""
    assert cuda.run(source).stdout == "1.57"


def test_a_member_template_of_a_dependent_class_needs_no_keyword(cuda):
    source = """namespace maths {
            template <class T> struct Scale { template <int N> static T by(T x, T y) { return N * x + y; } };
            template <> struct Scale<long> { template <int N> static long by(long x, long y) { return N * x - y; } };
        }
        template <class T, int N> T scaled(T x) { return maths::Scale<T>::by<N>(x, x); }
        int main() { printf("%d %ld", scaled<int, 2>(5), scaled<long, 4>(7)); }"""
    assert cuda.run(source).stdout == "15 21"


def test_a_constant_may_leave_its_enumeration(cuda):
    source = """namespace kinds { enum Sign { plus, minus }; }
        template <class T, T N> struct Step { static const T value = N; typedef Step<T, T(N - 1)> Prior; };
        int main() { printf("%d", Step<kinds::Sign, kinds::plus>::Prior::value); }"""
    assert cuda.run(source).stdout == "-1"


def test_programs_see_the_host_compilers_version_and_the_libraries_types(cuda):
    source = '#include <cuda_runtime.h>\nint main() { cudaDataType_t t = CUDA_R_16BF; printf("%d %d", __GNUC__, t); }'
    major = execute(["g++", "-dumpversion"]).stdout.strip().partition(".")[0]
    assert cuda.run(source).stdout == f"{major} 14"


def test_cpp_links_to_templates_that_a_cuda_source_instantiates(heddle, tmp_path):
    declarations = """#include <cuda_runtime.h>
        #include <type_traits>
        template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0> int width(T);
        template <auto Value> int value();
        template <class T> __global__ void show(T);"""
    write(tmp_path / "library.h", declarations)
    definitions = """#include "library.h"
        template <class T, std::enable_if_t<std::is_integral<T>::value, int>> int width(T) { return sizeof(T); }
        template <auto Value> int value() { return Value; }
        template <class T> __global__ void show(T n) { printf("%d", n); }
        template int width(short); template int value<5>(); template __global__ void show(int);"""
    write(tmp_path / "library.cu", definitions)
    user = """#include "library.h"
        int main() {
          int n = width(short(0)) + value<5>(); void* arguments[] = {&n};
          return cudaLaunchKernel((void*)show<int>, 1, 1, arguments, 0, 0) + cudaDeviceSynchronize();
        }"""
    write(tmp_path / "user.cpp", user)
    assert heddle("run", "library.cu", "user.cpp").stdout == "7"


def test_a_struct_whose_layout_differs_between_the_sides_is_named(heddle, tmp_path):
    source = """struct Both { long double x; int n; }; struct Host { long double x; };
        __global__ void k(Both* p) { p->n = 1; }
        int main() { Both both = {1, 2}; Host host = {3}; return both.n + host.x; }"""
    write(tmp_path / "a.cu", source)
    warning = "a.cu: warning: 'Both' has a long double, so host and device code lay it out differently"
    assert heddle("cc", "-c", "a.cu").stderr.strip() == warning


def test_the_macros_can_be_listed(heddle):
    assert "#define __CUDACC__" in heddle("cc", "-E", "-Xcompiler", "-dM", "-x", "cu", "/dev/null").stdout
