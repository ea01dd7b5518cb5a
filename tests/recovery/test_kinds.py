import pytest
from support.device import ON_EACH_DEVICE
from support.recovery import PROGRAMS, launches_of


@ON_EACH_DEVICE
@pytest.mark.parametrize("part", range(5))
def test_each_kind_is_recovered_and_gives_the_exact_kernels_result(cuda, device, part):
    flags = ["-arch=sm_89", "--extended-lambda", f"-DPART={part}"]
    program = cuda.build(PROGRAMS / "kinds.cu", device, flags=flags)
    launches = launches_of(program)
    assert launches
    for name, (said,) in launches.items():
        has_better_unit = name != "f64" or device.device == "cpu"
        assert said.startswith("recovered GEMM" if has_better_unit else "exact kernel"), name
    verified = program.run(env={"HEDDLE_TENSOR": "verify"})
    assert verified.stdout.count("cudaSuccess") == len(launches)


@ON_EACH_DEVICE
def test_each_way_to_find_and_fetch_a_tile_is_recovered(cuda, device):
    launches = launches_of(cuda.build(PROGRAMS / "indices.cu", device, flags=["-arch=sm_80"]))
    assert len(launches) == 9
    assert {name: said for name, (said,) in launches.items() if not said.startswith("recovered GEMM")} == {}
