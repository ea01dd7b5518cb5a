"""`cuda::atomic`, and the collectives that update one."""

SOURCE = "atomics.cu"


def test_atomics(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"
