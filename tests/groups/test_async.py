"""Asynchronous copies, split barriers and pipelines."""

SOURCE = "async.cu"
ARCHITECTURE = "-arch=sm_90"


def test_copies_and_barriers(build, target, case):
    assert build(SOURCE, target, ARCHITECTURE).run(case).stdout == "passed\n"


def test_cards_without_the_instructions_copy_at_once(build, device):
    program = build(SOURCE, device, "-arch=sm_70", "-std=c++11")
    for case in "batches_arrive_whole_and_in_order the_end_of_a_copy_can_be_zeros".split():
        assert program.run(case).stdout == "passed\n"


def test_warps_that_wait_together_stay_on_the_vector_engine(engines):
    chosen = engines(SOURCE, ARCHITECTURE)
    assert len(chosen) == 10
    assert chosen == {name: name.partition("_")[0] for name in chosen}
