from heddle.layout.fragments import MMA, Place, matrix_rows


def test_each_element_of_each_operand_has_exactly_one_holder():
    fragments = {fragment for mma in MMA.values() for fragment in (mma.a, mma.b, mma.c, mma.d)}
    for fragment in fragments | {matrix_rows(4, transposed) for transposed in (False, True)}:
        size = fragment.layout.size
        assert fragment.lanes == 32
        assert size % (fragment.rows * fragment.columns) == 0
        assert sorted(map(fragment.layout, range(size))) == list(range(size))


def test_lane_five_of_m16n8k16():
    mma = MMA["m16n8k16.row.col.f32.f16.f16.f32"]
    a, b, c = ([fragment.place(5, e)[:2] for e in range(fragment.elements)] for fragment in (mma.a, mma.b, mma.c))
    assert a == [(1, 2), (1, 3), (9, 2), (9, 3), (1, 10), (1, 11), (9, 10), (9, 11)]
    assert b == [(2, 1), (3, 1), (10, 1), (11, 1)]
    assert c == [(1, 2), (1, 3), (9, 2), (9, 3)]


def test_a_transposed_load_gives_a_lane_part_of_a_column():
    assert [matrix_rows(2, transposed=True).place(5, e) for e in (0, 1, 2)] == [Place(2, 1), Place(3, 1), (2, 1, 1)]
