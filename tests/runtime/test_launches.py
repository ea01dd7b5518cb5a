"""Launch checks, properties, limits and occupancy behave alike on every device."""

SOURCE = "launches.cu"


def test_launches(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"
