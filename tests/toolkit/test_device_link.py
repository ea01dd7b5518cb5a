"""Relocatable device code: -rdc=true, -dc and -dlink."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from support.programs import HEDDLE, execute
from support.sources import write

from heddle.errors import HeddleError
from heddle.fatbin import FatBinaryError, relocatable
from heddle.fatbin.relocatable import Unit, decode_units, encode_unit
from heddle.toolkit.device_link import each_once

LINKED = Path(__file__).with_name("programs") / "linked"
ON_CPU = {"HEDDLE_DEVICE": "cpu"}

SOURCES = {
    "main": """
        __device__ int middle();
        __global__ void run(int* out) { *out = middle(); }
        int main() {
          int* out;
          cudaMallocManaged(&out, sizeof *out);
          run<<<1, 1>>>(out);
          return cudaDeviceSynchronize() + *out;
        }""",
    "middle": "__device__ int leaf(); __device__ int middle() { return leaf() + 2; }",
    "leaf": "__device__ int leaf() { return 40; } __device__ void lost(); __device__ void dead() { lost(); }",
    "rival": "__device__ int leaf() { return 0; } __global__ void unused() {}",
    "broken": "__device__ int nowhere(); __global__ void never() { nowhere(); }",
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    execute(
        [*HEDDLE, "cc", "-dc", *(write(folder / f"{name}.cu", text).name for name, text in SOURCES.items())], cwd=folder
    )
    return folder


@pytest.fixture
def run(objects, tmp_path):
    """Runs a command among copies of the objects."""
    shutil.copytree(objects, tmp_path, dirs_exist_ok=True)
    return partial(execute, cwd=tmp_path, env=ON_CPU)


def test_calls_variables_and_kernels_cross_files_and_private_ones_do_not(cuda, target):
    flags = ["-rdc=true", "-gencode=arch=compute_60,code=sm_60", "-gencode=arch=compute_80,code=sm_80"]
    result = cuda.run([LINKED / "main.cu", LINKED / "library.cu"], target, flags=flags)
    assert result.stdout == "218 -4 4 7 4 10 21 cudaSuccess\n"


def test_linked_ptx_takes_no_kernels_address(heddle):
    ptx = heddle("cc", "-rdc=true", "-dlink", "-ptx", *LINKED.glob("*.cu"), "-o", "-", env={"HEDDLE_TARGETS": "cuda"})
    uses = [line for line in ptx.stdout.splitlines() if "_Z5storePii" in line and "_param_" not in line]
    assert uses and all(".entry" in line or "//" in line for line in uses)


def test_a_link_takes_only_the_members_that_it_can_use(run):
    run(["ar", "rcs", "libparts.a", "leaf.o", "rival.o", "broken.o"])
    run(["ar", "rcsT", "libthin.a", "middle.o"])
    run([*HEDDLE, "cc", "-L.", "-lparts", "libthin.a", "main.o"])
    assert run(["./a.out"], check=False).returncode == 42


def test_a_device_link_gives_an_object_for_any_linker_and_is_not_repeated(run):
    run(["ld", "-r", "middle.o", "leaf.o", "-o", "both.o"])
    run([*HEDDLE, "cc", "-dlink", "main.o", "both.o"])
    by_gcc = ["g++", "main.o", "both.o", f"-L{run([*HEDDLE, 'toolkit']).stdout.strip()}/lib64", "-lcudart"]
    assert "run_nvcc_dlink_on_main_cu" in run(by_gcc, check=False).stderr
    for command in (by_gcc, [*HEDDLE, "cc", "main.o", "both.o"]):
        run([*command, "a_dlink.o"])
        assert run(["./a.out"], check=False).returncode == 42
        assert ".heddle.device" not in run(["readelf", "-SW", "a.out"]).stdout


@pytest.mark.parametrize("targets", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("main.o middle.o", "the device function `leaf()` is used "),
        ("main.o middle.o leaf.o rival.o", "the device symbol `leaf()` is defined in both leaf.cu and rival.cu"),
    ],
)
def test_a_symbol_defined_never_or_twice_is_named(run, tmp_path, targets, inputs, message):
    result = run([*HEDDLE, "cc", "-dlink", *inputs.split()], env={"HEDDLE_TARGETS": targets}, check=False)
    assert result.returncode == 1 and message in result.stderr
    assert not (tmp_path / "a_dlink.o").exists()


def test_code_that_no_kernel_reaches_may_lack_a_symbol(run, tmp_path):
    run([*HEDDLE, "cc", "-dlink", "-ptx", "main.o", "middle.o", "leaf.o"])
    assert "lost" not in (tmp_path / "a_dlink.ptx").read_text().partition("heddle-fat-binary")[0]


def test_files_that_call_each_other_must_agree_about_denormals(run):
    result = run([*HEDDLE, "cc", "-rdc=true", "-ftz=true", "leaf.cu", "main.o", "middle.o"], check=False)
    assert "only one of them flushes denormals" in result.stderr


def test_files_that_do_not_meet_keep_their_own_denormals(heddle, tmp_path):
    write(
        tmp_path / "tiny.cu",
        """
        static __global__ void halve(float* x) { *x *= 0.5f; }
        int NAME(float* x) { *x = 0x1p-126f; halve<<<1, 1>>>(x); cudaDeviceSynchronize(); return *x != 0; }
        """,
    )
    write(
        tmp_path / "main.cpp",
        """
        #include <cuda_runtime.h>
        int exact(float*), fast(float*);
        int main() { float* x; cudaMallocManaged(&x, 4); return 10 * exact(x) + fast(x); }
        """,
    )
    heddle("cc", "-dc", "tiny.cu", "-DNAME=fast", "-ftz=true")
    assert (
        heddle("cc", "-run", "-rdc=true", "-DNAME=exact", "tiny.cu", "tiny.o", "main.cpp", check=False).returncode == 10
    )


def test_a_damaged_object_is_named(run, tmp_path):
    data = (tmp_path / "leaf.o").read_bytes()
    place = data.index(b"LLVM", data.index(b"HEDDLEFB")) + 40
    (tmp_path / "flipped.o").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    (tmp_path / "short.o").write_bytes(data[:-100])
    for name in ("flipped.o", "short.o"):
        result = run([*HEDDLE, "cc", "-dlink", name], check=False)
        assert result.returncode == 1 and f"'{name}'" in result.stderr and "damaged" in result.stderr


def test_units_round_trip_and_a_newer_one_is_refused(monkeypatch):
    unit = Unit("a.cu", "module", {"debug": True}, {"k": frozenset({(32, None), (8, 8)})}, {50: "old", 90: "caf\xe9"})
    assert list(decode_units(encode_unit(unit) * 2)) == [unit, unit]
    with monkeypatch.context() as patch:
        patch.setattr(relocatable, "_VERSION", 99)
        newer = encode_unit(unit)
    with pytest.raises(FatBinaryError, match="upgrade Heddle"):
        list(decode_units(newer))


def test_two_units_under_one_name_are_not_taken_for_each_other():
    first, other = (Unit("a.cu", "symbol", {}, {}, {80: text}) for text in ("one", "two"))
    assert each_once([first, first]) == [first]
    with pytest.raises(HeddleError, match=r"a\.cu is linked twice"):
        each_once([first, other])
