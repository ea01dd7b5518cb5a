"""Tiles, coalesced groups and their collectives."""


def test_every_kind_of_group_agrees_with_a_model(build, target):
    assert build("collectives.cu", target).run().stdout == "7 checks\n"


def test_every_kind_of_group_runs_as_vectors(engines):
    assert set(engines("collectives.cu").values()) == {"vector"}
