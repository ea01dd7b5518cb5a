import re
from pathlib import Path

import pytest
from support.programs import CPU, GPU, VULKAN, execute

PROGRAM = Path(__file__).with_name("programs") / "collectives.cpp"
FLAGS = ["-std=c++17", "-lnccl"]
DEVICES = {"HEDDLE_LOGICAL_DEVICES": "16"}
IMPATIENT = {**DEVICES, "HEDDLE_NCCL_TIMEOUT": "0.5"}
INVALID_USAGE, REMOTE_ERROR = "result 5, then 5\n", "result 6, then 6\n"


def passes(result, processes=1):
    return re.fullmatch(r"(\d{4,} checks\n)" * processes, result.stdout)


@pytest.mark.parametrize("target", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_ranks_in_one_process(cuda, target):
    program = cuda.build(PROGRAM, target, flags=FLAGS)
    for arguments in (("1", "groups"), ("16", "groups"), ("3", "threads")):
        assert passes(program.run(*arguments, env=DEVICES))
    for mistake, wanted, words in (
        ("count", INVALID_USAGE, "rank 0 called ncclAllReduce (count 1,"),
        ("lengths", INVALID_USAGE, "rank 1 called ncclSend (count 1,"),
        ("absent", REMOTE_ERROR, "waited 0.5 s (HEDDLE_NCCL_TIMEOUT)"),
        ("abort", REMOTE_ERROR, "rank 1's communicator was destroyed"),
    ):
        result = program.run("2", "threads", mistake, env=IMPATIENT if mistake == "absent" else DEVICES)
        assert (result.stdout, words in result.stderr) == (wanted, True)


def test_ranks_on_lavapipe_and_under_the_checker(cuda):
    assert passes(cuda.run(PROGRAM, VULKAN, flags=FLAGS, arguments=["2", "groups"], env=DEVICES))
    assert passes(cuda.run(PROGRAM, flags=FLAGS, arguments=["2", "groups"], env={**DEVICES, "HEDDLE_CHECK": "1"}))


@pytest.mark.parametrize("target", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_ranks_in_several_processes(cuda, target):
    flags = [*FLAGS, "-DWITH_MPI", "-DOMPI_SKIP_MPICXX", "-ccbin=mpicxx", "-Xlinker=--as-needed"]
    program = cuda.build(PROGRAM, target, flags=flags)
    program.run("1", "groups", env=DEVICES)

    def run(*arguments, processes=2, env=DEVICES):
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", processes]
        return execute([*launcher, program.path, *arguments], env={**env, "HEDDLE_DEVICE": target.device}, timeout=100)

    for processes, *arguments in ((3, "1", "groups"), (2, "2", "groups"), (2, "2", "threads")):
        assert passes(run(*arguments, processes=processes), processes)
    assert run("1", "threads", "watchdog").stdout == "result 6, then 0\n"
    assert run("1", "threads", "count").stdout == run("1", "threads", "lengths").stdout == INVALID_USAGE
    assert run("1", "threads", "late", env={**DEVICES, "HEDDLE_NCCL_TIMEOUT": "1.5"}).stdout == REMOTE_ERROR
