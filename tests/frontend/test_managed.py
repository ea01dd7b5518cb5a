from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")


def test_both_sides_use_managed_variables(cuda, target):
    assert cuda.run(PROGRAMS / "managed.cu", target, flags=["-O2"]).stdout == "cudaSuccess\n"


def test_a_managed_variable_is_shared_between_files(cuda, target):
    owner = "__managed__ int total = 5; static __managed__ int own = 1; int add_own() { return total += own; }"
    user = """extern __managed__ int total;
        static __managed__ int own = 100;
        int add_own();
        __global__ void twice() { total = 2 * total + own; }
        int main() { add_own(); own++; twice<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d", total); }"""
    assert cuda.run([owner, user], target, flags=["-rdc=true"]).stdout == "113"


def test_the_ptx_asks_the_driver_for_managed_memory(heddle, tmp_path):
    (tmp_path / "main.cu").write_text("__managed__ int both = 1; __device__ int one; int main() { return both; }")
    lines = heddle("pipeline", "main.cu", "--stage", "ptx").stdout.splitlines()
    assert ["both" in line for line in lines if ".attribute(.managed)" in line] == [True]
