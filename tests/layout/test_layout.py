import pytest

from heddle.layout import Layout, LayoutError


def test_a_number_counts_through_a_nested_part_first_mode_fastest():
    tile = Layout((4, (2, 3)), (1, (12, 4)))
    assert tile(3, (1, 2)) == tile(3, 5) == tile(23) == 23
    assert [tile(0, column) for column in range(6)] == [0, 12, 4, 16, 8, 20]


def test_without_a_stride_it_is_the_identity():
    layout = Layout((2, (3, 4), 5))
    assert str(layout) == "(2,(3,4),5):(1,(2,6),24)"
    assert list(map(layout, range(layout.size))) == list(range(120))


def test_size_counts_coordinates_and_cosize_spans_indices():
    padded = Layout((8, 8), (9, 1))
    assert (padded.size, padded.cosize, padded.modes) == (64, 71, (Layout(8, 9), Layout(8, 1)))


@pytest.mark.parametrize(("shape", "stride"), [((2, 2), 1), ((2, (2, 2)), (1, 2)), ((2, 0), None), ((2, 1.5), None)])
def test_a_malformed_layout_is_refused(shape, stride):
    with pytest.raises(LayoutError):
        Layout(shape, stride)


@pytest.mark.parametrize("coordinate", [(-1,), (6,), (2, 0), (0, 0, 0)])
def test_a_coordinate_outside_the_shape_is_refused(coordinate):
    with pytest.raises(LayoutError, match="is not a coordinate"):
        Layout((2, 3))(*coordinate)
