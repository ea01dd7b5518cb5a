"""Arrays, their copies and their errors are alike on every device."""

SOURCE = "arrays.cu"


def test_arrays(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"
