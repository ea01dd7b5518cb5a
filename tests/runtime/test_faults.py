"""A kernel that fails gives a sticky error and says where; a fault in host code stays the program's own."""

import signal

import pytest
from support.programs import VECTOR

SOURCE = "faults.cu"


@pytest.mark.parametrize("name", ["wild_pointer", "failed_assert", "trap"])
def test_the_error_is_sticky(build, target, name):
    assert build(SOURCE, target).run(name).stdout.endswith("passed\n")


def test_a_wild_pointer_names_the_kernel_and_the_block(build, cpu_target):
    assert build(SOURCE, cpu_target).run("wild_pointer").stderr == (
        "heddle: kernel demo::store(int*), in block [2,0,0], used an illegal address (0x1230)\n"
    )


def test_an_assertion_is_reported_in_cuda_s_words(build, target):
    assert (
        "void insist(int): block: [2,0,0], thread: [7,0,0] "
        "Assertion `blockIdx.x * blockDim.x + threadIdx.x != bad` failed.\n"
    ) in build(SOURCE, target).run("failed_assert").stderr


def test_output_before_a_trap_is_not_lost(build, cpu_target):
    result = build(SOURCE, cpu_target).run("trap")
    assert result.stdout == "last words\npassed\n"
    assert result.stderr == "heddle: kernel give_up(), in block [0,0,0], trapped\n"


def test_recovery(build, cpu_target, case):
    assert build(SOURCE, cpu_target).run(case).stdout == "passed\n"


@pytest.mark.parametrize(("name", "status"), [("host_fault", -signal.SIGSEGV), ("handled_host_fault", 42)])
def test_a_host_fault_goes_where_it_went_before(build, name, status):
    result = build(SOURCE, VECTOR).run(name, check=False)
    assert (result.returncode, result.stderr) == (status, "")
