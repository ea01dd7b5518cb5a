"""`cuda::atomic`, and the collectives that update one."""

SOURCE = "atomics.cu"


def test_atomics(build, target, case):
    assert build(SOURCE, target).run(case).stdout == "passed\n"
