"""The runtime as part of a process: its start and end, its settings, and its copies in shared libraries."""

import os
import re
import sys
from pathlib import Path

import pytest
from support.programs import CPU, FIBER, execute

from heddle.paths import INCLUDE, RUNTIME

SOURCE = "lifetime.cu"


def test_lifetime(build, case):
    assert build(SOURCE, FIBER).run(case).stdout == "passed\n"


def test_global_constructors_and_destructors_launch_kernels(build, device):
    assert build(SOURCE, device).run("use_global", env={"USE_GLOBAL": "1"}).stdout == "passed\n111\n"


def test_each_worker_is_a_multiprocessor(build):
    result = build(SOURCE, CPU).run("describe", env={"HEDDLE_THREADS": "3"})
    assert result.stdout == "Heddle 9.0, 3 multiprocessors\npassed\n"


def test_workers_follow_affinity(build):
    core = min(os.sched_getaffinity(0))
    pin = f"import os, sys; os.sched_setaffinity(0, [{core}]); os.execv(sys.argv[1], sys.argv[1:])"
    result = execute([sys.executable, "-c", pin, build(SOURCE, CPU).path, "describe"])
    assert ", 1 multiprocessors" in result.stdout


@pytest.mark.parametrize("value", ["0", "-2", "two", "3x", "99999"])
def test_a_bad_worker_count_is_an_error(build, value):
    result = build(SOURCE, CPU).run("describe", env={"HEDDLE_THREADS": value})
    assert result.stdout == "cudaErrorInitializationError, 0 devices\npassed\n"
    assert result.stderr == f"heddle: HEDDLE_THREADS is '{value}', but must be a whole number from 1 to 1024\n"


def test_an_unknown_device_is_an_error(build):
    result = build(SOURCE, CPU).run("describe", env={"HEDDLE_DEVICE": "gpu"})
    assert result.stdout == "cudaErrorNoDevice, 0 devices\npassed\n"
    devices = "'cpu', 'cuda', 'vulkan' and 'metal'"
    assert result.stderr == f"heddle: HEDDLE_DEVICE is 'gpu', but this runtime's devices are {devices}\n"


def test_an_absent_card_is_an_error_and_not_a_fallback(build):
    result = build(SOURCE, CPU).run("describe", env={"HEDDLE_DEVICE": "cuda", "CUDA_VISIBLE_DEVICES": ""})
    assert result.stdout == "cudaErrorNoDevice, 0 devices\npassed\n"
    assert result.stderr.startswith("heddle: HEDDLE_DEVICE is 'cuda', but NVIDIA's driver ")


def test_by_default_a_program_runs_where_it_has_code(build, device):
    result = build(SOURCE, device).run("describe", env={"HEDDLE_DEVICE": ""})
    assert result.stdout.startswith("Heddle" if device == CPU else "NVIDIA")


def test_the_api_works_from_c(cuda, device):
    assert (
        cuda.run(Path(__file__).parent / "programs" / "from_c.c", device).stdout == "1010101 12080 12080 cudaSuccess\n"
    )


@pytest.fixture
def plugin(build) -> Path:
    return build("plugin.cu", FIBER, "-shared", "-Xcompiler", "-fPIC").path


def test_a_library_adopts_the_runtime_of_the_program(build, plugin):
    assert build("plugin_host.cpp").run("share_a_runtime", env={"PLUGIN": plugin}).stdout == "passed\n"


def test_two_libraries_share_a_runtime_in_a_program_that_has_none(plugin, tmp_path):
    twin = tmp_path / "twin.so"
    twin.write_bytes(plugin.read_bytes())
    script = (
        "import ctypes, sys\n"
        "first, second = map(ctypes.CDLL, sys.argv[1:])\n"
        "memory = ctypes.c_void_p()\n"
        "print(second.allocate(ctypes.byref(memory)), first.release(memory), second.release(memory))"
    )
    assert execute([sys.executable, "-c", script, plugin, twin]).stdout == "0 0 1\n"


def test_every_declared_function_is_an_entry_point():
    headers = [INCLUDE / "cuda_runtime_api.h", INCLUDE / "cuda_profiler_api.h", RUNTIME / "abi.h"]
    code = re.sub("//.*", "", "".join(header.read_text() for header in headers))
    declared = set(re.findall(r"\b((?:cuda|__cuda|__heddle_)\w+)\(", code))
    rows = "".join(table.read_text() for table in [RUNTIME / "entry_table.h", *RUNTIME.glob("*/entries.h")])
    listed = set(re.findall(r"^HEDDLE_\w+\((\w+)\)", rows, re.MULTILINE))
    assert "cudaMalloc" in declared
    assert declared - listed == set()
