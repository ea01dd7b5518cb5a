"""A precompiled prelude must never change what a source means."""

import pytest
from support.sources import write

from heddle.compiler.prelude import prelude_arguments
from heddle.frontend.cuda.arguments import Dialect, Preprocessing
from heddle.frontend.cuda.tools import host_toolchain


def arguments(**preprocessing) -> list[str]:
    command = Dialect(host_toolchain(), architecture=80, standard="gnu++17", contract=True).device_pass()
    return prelude_arguments(command, Preprocessing(**preprocessing))


def test_macros_and_folders_that_it_cannot_see_share_one(tmp_path):
    write(tmp_path / "own.h", "")
    assert arguments()[0] == "-include-pch"
    assert arguments(macros=("-DPROBLEM_SIZE=3",), include_folders=(str(tmp_path),)) == arguments()


def test_a_macro_that_it_tests_takes_effect(heddle, tmp_path):
    write(tmp_path / "checked.cu", "#include <vector>\n#ifndef _GLIBCXX_DEBUG_VECTOR\n#error unchecked\n#endif")
    assert "unchecked" in heddle("cc", "-c", "checked.cu", check=False).stderr
    heddle("cc", "-c", "checked.cu", "-D_GLIBCXX_DEBUG")


def test_a_header_that_hides_one_of_its_own_is_read(heddle, tmp_path):
    write(tmp_path / "own" / "features.h", "#define OWN 9\n#include_next <features.h>")
    write(tmp_path / "main.cu", "int main() { return OWN; }")
    assert heddle("run", "main.cu", "-Iown", check=False).returncode == 9


@pytest.mark.parametrize("how", ["flag", "source"])
def test_ndebug_turns_assertions_off_on_both_sides(cuda, how):
    source = """
    #include <cassert>
    __global__ void kernel() { assert(false); }
    int main() { assert(false); kernel<<<1, 1>>>(); return cudaDeviceSynchronize(); }
    """
    program = cuda.build(source, flags=["-DNDEBUG"]) if how == "flag" else cuda.build(f"#define NDEBUG{source}")
    assert program.run(check=False).returncode == 0


def test_a_macro_may_take_a_name_that_the_headers_use(heddle, tmp_path):
    write(tmp_path / "main.cu", "#include <cassert>\nint main() { assert(false); return sizeof(T); }")
    assert heddle("run", "main.cu", "-DT=double", "-DNDEBUG", check=False).returncode == 8
