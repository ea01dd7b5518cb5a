import signal

from support.programs import execute
from support.sources import HELLO, write


def test_arguments_streams_and_status_are_the_programs(heddle, tmp_path):
    write(
        tmp_path / "echo.cu",
        r"""
        #include <cstdio>
        int main(int count, char** words) {
          for (int i = 1; i < count; ++i) printf("[%s]", words[i]);
          putchar(getchar());
          fputs("own error", stderr);
          return 3;
        }
        """,
    )
    result = heddle("run", "echo.cu", "-O2", "--", "a b", "--help", "--", stdin="x", check=False)
    assert (result.returncode, result.stdout) == (3, "[a b][--help][--]x")
    assert result.stderr.endswith("own error")


def test_signals_are_the_programs(heddle, tmp_path):
    write(tmp_path / "pipe.c", "#include <signal.h>\nint main(void) { return raise(SIGPIPE); }")
    assert heddle("run", "pipe.c", check=False).returncode == -signal.SIGPIPE


def test_a_second_run_builds_nothing_and_imports_no_compiler(heddle, tmp_path):
    source = write(tmp_path / "hello.cu", HELLO)
    assert "#$" in heddle("run", "hello.cu", "-v").stderr
    source.touch()
    result = heddle("run", "hello.cu", "-v", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout == "hello 0\nhello 1\n"
    assert [word for word in ("#$", "llvmlite", "typer", "filelock") if word in result.stderr] == []


def test_whatever_the_program_depends_on_rebuilds_it(heddle, tmp_path):
    def status(*flags: str) -> int:
        return heddle("run", "main.cu", "-Iinclude", "-L.", "-lpart", *flags, check=False).returncode

    def make_library(value: int) -> None:
        write(tmp_path / "part.cpp", f"int part() {{ return {value}; }}")
        execute(["sh", "-c", "g++ -c part.cpp && ar rc libpart.a part.o"], cwd=tmp_path)

    write(tmp_path / "main.cu", '#include "value.h"\nint part(); int main() { return VALUE + part(); }')
    write(tmp_path / "include" / "value.h", "#define VALUE 11")
    make_library(0)
    assert status() == 11
    write(tmp_path / "include" / "value.h", "#define VALUE 12")
    assert status() == 12
    make_library(20)
    assert status() == 32
    write(tmp_path / "value.h", "#ifndef VALUE\n#define VALUE 13\n#endif")
    assert status() == 33
    assert status("-DVALUE=14") == 34


def test_a_header_that_was_asked_for_in_vain_rebuilds_it_when_it_appears(heddle, tmp_path):
    questions = '#if __has_include ("near.h")\n+ 1\n#endif\n#if __has_include(<sub/far.h>)\n+ 2\n#endif\n'
    write(tmp_path / "lib" / "ask.h", questions)
    write(tmp_path / "main.cu", 'int main() { return 0\n#include "lib/ask.h"\n; }')
    statuses = []
    for header in ("other.h", "lib/near.h", "include/sub/far.h"):
        write(tmp_path / header, "")
        statuses.append(heddle("run", "main.cu", "-Iinclude", check=False).returncode)
    assert statuses == [0, 1, 3]


def test_a_variable_of_the_build_rebuilds_it(heddle, tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    heddle("run", "hello.cu")
    assert "#$" in heddle("run", "hello.cu", "-v", env={"HEDDLE_ENGINE": "fiber"}).stderr


def test_every_command_that_compiles_asks_for_a_file_alike(heddle):
    for command in ("run", "cc", "check", "debug", "explain", "pipeline"):
        result = heddle(command, check=False)
        assert (result.returncode, result.stderr) == (1, "heddle: error: no input files\n")


def test_flags_for_other_outputs_are_refused(heddle):
    assert "use 'heddle cc'" in heddle("run", "hello.cu", "-c", check=False).stderr
