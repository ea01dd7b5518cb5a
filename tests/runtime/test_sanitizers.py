"""The runtime's own cases, under AddressSanitizer and ThreadSanitizer."""

import re
from pathlib import Path

import pytest
from fuzz.parsers import damaged, packed
from support.programs import CPU, cases_of

PROGRAMS = Path(__file__).parent / "programs"
SOURCES = "load streams graphs memory launches devices driver_api arrays textures services lifetime faults".split()
# These measure memory, which a sanitizer adds to, or fault on purpose.
UNFIT = re.compile("flat_memory|memory_is_the_allocations|host_fault")
DEVICES = {"devices": "3", "two_devices": "2"}


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("name", SOURCES)
def test_a_sanitizer_finds_nothing(build, sanitizer, name):
    program = build(f"{name}.cu", CPU, "-Xcompiler", f"-fsanitize={sanitizer}")
    for case in cases_of(PROGRAMS / f"{name}.cu"):
        if not UNFIT.search(case):
            variables = {"HEDDLE_THREADS": "4", "HEDDLE_LOGICAL_DEVICES": DEVICES.get(name, DEVICES.get(case, ""))}
            result = program.run(case, env=variables)
            assert result.stdout.endswith("passed\n") and "Sanitizer" not in result.stderr


@pytest.mark.parametrize(
    ("sanitizer", "size", "finding"), [("address", 2, "heap-buffer-overflow"), ("thread", 1, "data race")]
)
def test_a_sanitizer_finds_a_faulty_copy(cuda, sanitizer, size, finding):
    source = f"""
    #include <unistd.h>
    int main() {{
      int *device, *host = new int;
      cudaMalloc(&device, 8);
      cudaHostRegister(host, 4 * {size}, 0);
      cudaLaunchHostFunc(0, [](void*) {{ usleep(100000); }}, nullptr);
      cudaMemcpyAsync(host, device, 4 * {size}, cudaMemcpyDeviceToHost);
      *(volatile int*)host = 1;
      usleep(300000);
      cudaDeviceSynchronize();
    }}"""
    assert finding in cuda.run(source, flags=["-Xcompiler", f"-fsanitize={sanitizer}"], check=False).stderr


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_a_sanitizer_passes_over_kernels(cuda, flags):
    source = """
    __device__ unsigned done;
    __global__ void last_block_reads(char* rows, char* out, int bytes) {
      memset(rows + blockIdx.x * bytes, 1, bytes);
      __nanosleep(200000);
      __threadfence();
      if (atomicInc(&done, gridDim.x) == gridDim.x - 1) memcpy(out, rows, gridDim.x * bytes);
    }
    int main() {
      char* rows;
      cudaMalloc(&rows, 128 << 12);
      last_block_reads<<<64, 1>>>(rows, rows + (64 << 12), 1 << 12);
      return cudaDeviceSynchronize();
    }"""
    result = cuda.run(source, flags=["-Xcompiler", "-fsanitize=thread", *flags], env={"HEDDLE_THREADS": "4"})
    assert result.stderr == ""


def test_a_sanitizer_finds_no_stray_read_of_a_damaged_fat_binary(build, tmp_path):
    binaries = [packed(damaged("fat-binary", seed)) for seed in range(20_000)]
    (tmp_path / "all").write_bytes(b"".join(len(each).to_bytes(4, "little") + each for each in binaries))
    program = build("read_fat_binaries.cpp", CPU, "-Xcompiler", "-fsanitize=address")
    assert 0 < int(program.run(tmp_path / "all").stdout) < len(binaries) / 2
