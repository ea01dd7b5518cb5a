"""Allocation, copies, fills and variables behave alike on every device."""

SOURCE = "memory.cu"


def test_memory(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"
