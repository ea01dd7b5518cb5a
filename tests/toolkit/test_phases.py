"""The outputs other than an object or a program."""

import pytest
from support.programs import execute
from support.sources import HELLO, write

from heddle import fatbin

ON_CPU = {"HEDDLE_DEVICE": "cpu"}
BOTH_SIDES = """
#include <stdio.h>
#ifdef __CUDA_ARCH__
#include "for device.h"
#else
#include "host$.h"
#endif
"""
ARCHITECTURE = """
extern "C" __global__ void architecture(int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}
"""
THREE_CARDS = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (70, 50, 80)]


@pytest.fixture
def both_sides(tmp_path):
    write(tmp_path / "for device.h", "int on_device = __CUDA_ARCH__;")
    write(tmp_path / "host$.h", "int on_host;")
    return write(tmp_path / "sides.cu", BOTH_SIDES).name


def test_preprocessing_shows_the_device_side(heddle, both_sides):
    text = heddle("cc", "-E", both_sides).stdout
    assert "int on_device = 800;" in text and "on_host" not in text and "cudaMalloc" in text


def test_a_rule_lists_the_headers_of_both_sides(heddle, both_sides):
    assert heddle("cc", "-MM", both_sides).stdout == "sides.o : sides.cu \\\n    for\\ device.h \\\n    host$$.h\n"
    rule = heddle("cc", "-M", "-MT", "custom", both_sides).stdout
    assert rule.startswith("custom : sides.cu") and "stdio.h" in rule and "cuda_runtime.h" in rule


@pytest.mark.parametrize("flags", ["-MMD -MP", "-Xcompiler -MMD,-MP"])
def test_a_rule_written_while_compiling_lies_beside_the_object(heddle, tmp_path, both_sides, flags):
    (tmp_path / "out").mkdir()
    heddle("cc", "-c", both_sides, "-o", "out/a.o", *flags.split())
    rule = "out/a.o : sides.cu \\\n    for\\ device.h \\\n    host$$.h\n\nfor\\ device.h:\n\nhost$$.h:\n"
    assert (tmp_path / "out" / "a.d").read_text() == rule


def test_plain_cpp_has_rules_and_preprocesses_too(heddle, tmp_path):
    write(tmp_path / "plain.cpp", '#include "own.h"\nint value = VALUE;')
    write(tmp_path / "own.h", "#define VALUE 3")
    assert "int value = 3;" in heddle("cc", "-E", "plain.cpp", "-MMD", "-MF", "rule").stdout
    assert (tmp_path / "rule").read_text() == "plain.o : plain.cpp \\\n    own.h\n"


@pytest.mark.parametrize("linked", [False, True])
def test_the_highest_and_lowest_architectures_each_get_their_own_ptx(heddle, tmp_path, linked):
    write(tmp_path / "a.cu", ARCHITECTURE)
    heddle("cc", "-fatbin", "a.cu", *THREE_CARDS, *(["-rdc=true", "-dlink", "-o", "a.fatbin"] if linked else []))
    images = fatbin.decode((tmp_path / "a.fatbin").read_bytes()).ptx
    assert [image.architecture for image in images] == [80, 50]
    for image in images:
        assert f".target sm_{image.architecture}" in image.text and f", {image.architecture}0;" in image.text


def test_code_that_the_oldest_card_cannot_run_still_builds_for_the_rest(heddle, tmp_path):
    write(tmp_path / "new.cu", f"#if __CUDA_ARCH__ == 500\n#error too old\n#endif\n{HELLO}")
    result = heddle("cc", "-run", "new.cu", *THREE_CARDS)
    assert result.stdout == "hello 0\nhello 1\n"
    assert (
        result.stderr.startswith("heddle: warning: this code does not build for sm_50") and "too old" in result.stderr
    )


def test_ptx_goes_to_the_output_folder(heddle, tmp_path):
    write(tmp_path / "out" / "a.cu", ARCHITECTURE)
    heddle("cc", "-ptx", "out/a.cu", "-odir", "out", env={"HEDDLE_TARGETS": "cpu"})
    assert ".entry architecture(" in (tmp_path / "out" / "a.ptx").read_text()


def test_a_library_links_against_the_shared_runtime(heddle, tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    heddle("cc", "-lib", "hello.cu", "-std=c++03", "-o", "libhello.a")
    assert execute(["ar", "t", tmp_path / "libhello.a"]).stdout == "hello.cu.o\n"
    heddle("cc", "libhello.a", "-cudart", "shared", "-lcuda", "-lnvToolsExt", "-lcudadevrt")
    needed = execute(["readelf", "-d", tmp_path / "a.out"]).stdout
    assert "libheddle_runtime.so.1" in needed and "libcuda" not in needed
    assert execute([tmp_path / "a.out"], env=ON_CPU).stdout == "hello 0\nhello 1\n"


def test_run_passes_its_arguments_on_and_a_dry_run_writes_nothing(heddle, tmp_path):
    write(tmp_path / "count.c", "int main(int count, char** words) { return count; }")
    assert "count.c" in heddle("cc", "-dryrun", "-run", "count.c").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["count.c"]
    assert heddle("cc", "-run", "count.c", "-run-args", "a,b", check=False).returncode == 3
