"""How the commands start and end."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from support.programs import HEDDLE, execute
from support.sources import HELLO, write


def heddle_after(preparation: str, *arguments: str, **options):
    script = f"import sys; {preparation}; from heddle.cli.main import main; main()"
    return execute([sys.executable, "-c", script, *arguments], check=False, **options)


def test_help_needs_no_compiler_and_a_build_says_what_is_missing(tmp_path):
    hide = "sys.modules['ziglang'] = None"
    listing = heddle_after(hide, "--help").stdout
    assert all(f"  {name} " in listing for name in ("run", "cc", "explain", "pipeline", "env", "doctor"))
    assert "-arch, --gpu-architecture NAME" in heddle_after(hide, "cc", "--help").stdout
    result = heddle_after(hide, "cc", "-c", str(write(tmp_path / "hello.cu", HELLO)), cwd=tmp_path)
    assert result.returncode == 1 and "'ziglang' package" in result.stderr


def test_a_fault_of_heddles_reads_as_one():
    sabotage = "import heddle.cli.cc; heddle.cli.cc.build = lambda _: 1 / 0"
    result = heddle_after(sabotage, "cc", env={"HEDDLE_TRACEBACK": ""})
    assert result.returncode == 70
    assert result.stderr.startswith("heddle: internal compiler error: ZeroDivisionError")


@pytest.mark.parametrize("arguments", [["cc", "--help"], ["pipeline", "hello.cu"]])
def test_a_closed_pipe_ends_a_command_quietly(heddle, tmp_path, arguments):
    write(tmp_path / "hello.cu", HELLO)
    heddle(*arguments)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*HEDDLE, *arguments], stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert result.returncode != 0 and result.stderr == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("command", ["cc", "explain"])
def test_an_interrupt_stops_the_tools_and_leaves_no_file(tmp_path, command, number):
    # Nothing ever writes to this header, so clang waits on it.
    os.mkfifo(tmp_path / "endless.h")
    write(tmp_path / "slow.cu", '#include "endless.h"')
    (scratch := tmp_path / "scratch").mkdir()
    with (
        subprocess.Popen(
            [*HEDDLE, command, "slow.cu"],
            cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(scratch)},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open(tmp_path / "endless.h", "wb", buffering=0) as header,
    ):
        process.send_signal(number)
        assert process.communicate(timeout=60) == (None, b"")
        with pytest.raises(BrokenPipeError):
            header.write(b"nobody is left to read this")
    assert process.returncode == -number
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["endless.h", "scratch", "slow.cu"]


@pytest.mark.parametrize("command", ["", "run", "check", "debug", "explain", "fsl", "layout show"])
def test_every_command_takes_dash_h(heddle, command):
    assert heddle(*command.split(), "-h").stdout.startswith(f"Usage: heddle {command}")


@pytest.mark.parametrize("command", ["run", "cc", "check", "debug"])
def test_a_command_with_no_file_fails(heddle, command):
    result = heddle(command, check=False)
    assert (result.returncode, "no input files" in result.stderr) == (1, True)


def test_a_build_works_where_ended_children_are_ignored(tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    ignore = partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
    assert subprocess.run([*HEDDLE, "cc", "-c", "hello.cu"], cwd=tmp_path, preexec_fn=ignore).returncode == 0


@pytest.mark.parametrize("source", ["__global__ void größe() {}", "__device__ int größe;"])
def test_a_name_that_ptx_cannot_spell_is_refused(heddle, tmp_path, source):
    write(tmp_path / "named.cu", source)
    result = heddle("cc", "-c", "named.cu", check=False)
    assert result.returncode == 1 and "größe" in result.stderr and "is not in ASCII" in result.stderr
