from pathlib import Path

import pytest
from support.programs import CPU, GPU, VULKAN

PROGRAM = Path(__file__).with_name("programs") / "random.cu"


def numbers_in(output):
    words = [word for line in output.splitlines() for word in line.split()[1:]]
    return [int(word) if word.isdigit() else float(word) for word in words]


@pytest.mark.parametrize(
    "target", [CPU, VULKAN, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "vulkan", "gpu"]
)
def test_sequences_are_those_of_nvidias_library(cuda, target):
    got = numbers_in(cuda.run(PROGRAM, target, flags=["-lcurand"], env={"GALLIVM_PERF": "nopt"}).stdout)
    recorded = numbers_in(PROGRAM.with_suffix(".out").read_text())
    assert got == [x if isinstance(x, int) else pytest.approx(x, rel=1e-5, abs=1e-5) for x in recorded]


def test_a_jump_is_as_many_steps_in_cpp11_on_the_host(heddle, tmp_path):
    (tmp_path / "a.cpp").write_text("""
        #include <curand_kernel.h>
        template <class State> bool agrees() {
          State stepped, jumped, far, farther;
          curand_init(7, 3, 5, &stepped), curand_init(7, 3, 100005, &jumped);
          for (int i = 0; i < 100000; i++) curand(&stepped);
          curand_init(7, 0, 0, &far), curand_init(7, 1, 0, &farther);
          for (int i = 0; i < (sizeof(State) == sizeof(curandState) ? 16 : 8); i++) skipahead(1ull << 63, &far);
          return curand(&stepped) == curand(&jumped) && curand(&far) == curand(&farther);
        }
        int main() { return agrees<curandState>() + 2 * agrees<curandStatePhilox4_32_10_t>(); }
    """)
    assert heddle("run", "a.cpp", "-std=c++11", "-Xcompiler=-Wall,-Wextra,-Werror", check=False).returncode == 3
