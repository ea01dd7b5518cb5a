"""OpenMP in the host code of CUDA sources."""

from pathlib import Path

from support.programs import execute
from support.sources import write

PROGRAMS = Path(__file__).with_name("programs")
OPENMP = ("-Xcompiler", "-fopenmp")
COUNT = """
#include <omp.h>
int NAME() {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads++;
  return threads;
}
"""


def test_directives_run_in_parallel_and_share_threads_with_gcc(cuda):
    sources = [PROGRAMS / "openmp.cu", PROGRAMS / "openmp_other.cpp"]
    assert cuda.run(sources, flags=OPENMP, env={"OMP_SCHEDULE": "guided,3"}).stdout == "done\n"


def test_objects_link_like_gccs_and_are_serial_without_the_flag(heddle, tmp_path):
    write(tmp_path / "count.cu", COUNT)
    for name, flags in (("one", OPENMP), ("two", OPENMP), ("serial", ())):
        heddle("cc", "-c", "count.cu", f"-DNAME={name}", "-o", f"{name}.o", *flags)
    write(tmp_path / "main.cpp", "int one(), two(), serial(); int main() { return 10 * (one() + two()) + serial(); }")
    execute(["g++", "main.cpp", "one.o", "two.o", "serial.o", "-lgomp"], cwd=tmp_path)
    assert execute([tmp_path / "a.out"], check=False).returncode == 61


def test_a_construct_that_cannot_run_is_named(heddle, tmp_path):
    write(tmp_path / "stop.cu", "void stop() {\n#pragma omp parallel\n{\n#pragma omp cancel parallel\n}\n}")
    assert "OpenMP's 'cancel' is not supported" in heddle("cc", "-c", "stop.cu", *OPENMP, check=False).stderr
