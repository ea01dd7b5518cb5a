"""Output, the heap and the stack of kernels on the CPU."""

import pytest
from support.programs import CPU, FIBER

SOURCE = "services.cu"


@pytest.fixture(params=[CPU, FIBER], ids=["auto", "fiber"])
def program(request, build):
    return build(SOURCE, request.param, "-w")


def test_limits(program, case):
    assert program.run(case).stdout == "passed\n"


def test_output_appears_at_a_synchronisation(program):
    assert program.run("output_order").stdout == "before\ndevice\nafter\npassed\n"


def test_more_output_than_the_buffer_holds_is_all_written_in_whole_lines(program):
    lines = program.run("much_output").stdout.splitlines()[:-1]
    assert sorted(lines) == sorted(f"{thread} {0:099}" for thread in range(20_000))


def test_unusual_formats(program):
    assert program.run("formats").stdout == "[   7] [0.50  ] [44] [1099511627776] [(null)] [%q]\npassed\n"


def test_a_double_free_is_named(program):
    assert "give_back(void**), in block [0,0,0], freed memory" in program.run("double_free").stderr


def test_a_stack_overflow_is_named(program):
    assert "recurse(int*, int), in block [0,0,0], overflowed its stack" in program.run("stack_overflow").stderr
