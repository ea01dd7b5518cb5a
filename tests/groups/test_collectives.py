"""Tiles, coalesced groups and their collectives."""

from pathlib import Path


def test_every_kind_of_group_agrees_with_a_model(build, target):
    assert build("collectives.cu", target).run().stdout == "7 checks\n"


def test_every_kind_of_group_runs_as_vectors(engines):
    assert set(engines("collectives.cu").values()) == {"vector"}


def test_values_combine_in_the_order_that_they_do_under_nvcc(build, device):
    recorded = Path(__file__).parent / "programs" / "order.out"
    assert build("order.cu", device).run().stdout == recorded.read_text()
