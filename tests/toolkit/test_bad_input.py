"""A build that fails says why, once, and leaves nothing behind."""

import pytest
from support.sources import HELLO, write


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__global__ void k() {\n  missing();\n}", "bad.cu:2:3: error: use of undeclared identifier"),
        ("int host();\n__global__ void k() { host(); }", "bad.cu:2:23: error: "),
        ("#ifndef __CUDA_ARCH__\n#error on the host\n#endif", "bad.cu:2:2: error: on the host"),
        ('\n#include "absent.h"', "bad.cu:2:10: fatal error: 'absent.h' file not found"),
        ('__global__ void k() {\n  asm volatile("frobnicate.b32;");\n}', "bad.cu:2:3: error: "),
    ],
    ids=["both passes", "device pass", "host pass", "preprocessor", "pipeline"],
)
def test_a_compile_error_is_shown_once_with_its_line(heddle, tmp_path, source, message):
    write(tmp_path / "bad.cu", source)
    write(tmp_path / "bad.o", "from an earlier build")
    result = heddle("cc", "-c", "bad.cu", check=False)
    assert result.returncode == 1
    assert result.stderr.count(message) == result.stderr.count("error:") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["bad.cu"]


def test_a_link_error_names_the_symbol_and_the_source(heddle, tmp_path):
    write(tmp_path / "bad.cu", "int absent(); int main() { return absent(); }")
    result = heddle("cc", "bad.cu", check=False)
    assert result.returncode == 1
    assert "absent()" in result.stderr and "bad.cu" in result.stderr
    assert not (tmp_path / "a.out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no input files"),
        ("absent.cu", "cannot read 'absent.cu': No such file"),
        ("folder", "'folder' is a folder"),
        ("notes.txt", "cannot tell what 'notes.txt' is"),
        ("wide.cu", "'wide.cu' is in UTF-16"),
        ("hello.cu -o ./hello.cu", "is also an input"),
        ("hello.cu -o wide.cu", "would overwrite a source file"),
        ("hello.cu -o folder", "the output 'folder' is a folder"),
        ("hello.cu -o absent/program", "there is no folder 'absent'"),
        ("-c hello.cu folder/hello.cu", "would both be compiled to 'hello.o'"),
        ("-c hello.cu folder/hello.cu -o both.o", "-c with -o takes one source"),
        ("hello.cu -lcufft", "-lcufft is part of cuFFT, which Heddle does not offer"),
        ("hello.cu -ccbin absent++", "cannot find the host compiler 'absent++'"),
    ],
)
def test_a_bad_command_line_gets_one_message_and_touches_no_file(heddle, tmp_path, arguments, message):
    for name in ("hello.cu", "folder/hello.cu", "notes.txt"):
        write(tmp_path / name, HELLO)
    (tmp_path / "wide.cu").write_text(HELLO, encoding="utf-16")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = heddle("cc", *arguments.split(), check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("heddle: error: ") and message in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("HEDDLE_ENGINE", "turbo"),
        ("HEDDLE_TARGETS", "gpu"),
        ("HEDDLE_TARGETS", "opencl"),
        ("HEDDLE_DEVICE", "gpu"),
        ("HEDDLE_CPU", "z80"),
        ("HEDDLE_CACHE", "hello.cu/cache"),
    ],
)
def test_a_bad_variable_is_named_with_its_value(heddle, tmp_path, variable, value):
    write(tmp_path / "hello.cu", HELLO)
    result = heddle("cc", "hello.cu", env={variable: value}, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("heddle: error: ")
    assert variable in result.stderr and value in result.stderr
