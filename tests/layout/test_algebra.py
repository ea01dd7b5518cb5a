"""Each law of the algebra, at every index of seeded random layouts."""

import random
from itertools import product as pairs

import numpy as np
import pytest
from support.kernels import mapped

import heddle as hd
from heddle import layout as algebra
from heddle.layout import Layout, LayoutError, Swizzle, compose, concatenate
from heddle.layout.text import formula, parse

ROUNDS = 400


def nested(modes, chance):
    parts = [Layout(*mode) for mode in modes]
    while len(parts) > 2 and chance.random() < 0.6:
        at = chance.randrange(len(parts) - 1)
        parts[at : at + 2] = [concatenate(*parts[at : at + 2])]
    return concatenate(*parts)


def any_layout(chance):
    count = chance.randint(1, 4)
    return nested([(chance.choice([1, 2, 3, 4]), chance.choice([0, 1, 2, 3, 4, 6, 8])) for _ in range(count)], chance)


def injective(chance, count=None):
    modes, stride = [], 1
    for _ in range(count or chance.randint(1, 3)):
        stride *= chance.choice([1, 1, 2, 3])
        modes.append((chance.choice([1, 2, 3, 4]), stride))
        stride *= modes[-1][0]
    chance.shuffle(modes)
    return nested(modes, chance)


def values(layout):
    return list(map(layout, range(layout.size)))


def cases(*makers):
    chance = random.Random(0)
    return [[make(chance) for make in makers] for _ in range(ROUNDS)]


def test_coalescing_keeps_the_function_and_leaves_nothing_to_merge():
    for (layout,) in cases(any_layout):
        merged = algebra.coalesce(layout)
        assert values(merged) == values(layout)
        assert algebra.coalesce(merged) == merged and len(merged.flat) <= len(layout.flat)


def test_a_composition_is_right_or_refused():
    composed = 0
    for outer, inner in cases(any_layout, any_layout) + cases(injective, injective):
        try:
            result = compose(outer, inner)
        except LayoutError:
            continue
        assert [mode.size for mode in result.modes] == [mode.size for mode in inner.modes]
        assert all(result(n) == outer(at) for n, at in enumerate(values(inner)) if at < outer.size)
        composed += 1
    assert composed > ROUNDS


def test_a_complement_fills_the_gaps_in_order():
    for layout, size in cases(injective, lambda chance: chance.randint(1, 200)):
        rest = algebra.complement(layout, size)
        whole = sorted(values(concatenate(layout, rest)))
        assert whole == list(range(len(whole))) and len(whole) >= size
        assert values(rest) == sorted(values(rest))


def test_dividing_regroups_the_same_elements():
    for (tile,) in cases(injective):
        layout = Layout(2 * tile.size * algebra.complement(tile).size, 5)
        divided = algebra.divide(layout, tile)
        assert sorted(values(divided)) == values(layout)
        assert values(divided.modes[0]) == [layout(at) for at in values(tile)]


def test_dividing_by_modes_gives_blocks():
    matrix = Layout((6, 8), (11, 1))
    blocks = algebra.zipped_divide(matrix, (3, 4))
    for row, column in pairs(range(6), range(8)):
        assert blocks((row % 3, column % 4), (row // 3, column // 4)) == matrix(row, column)


def test_a_swizzled_layout_divides_too():
    matrix = compose(Swizzle(2, 1, 2), Layout((8, 8), (8, 1)))
    assert values(algebra.divide(matrix, (2, 4))) == values(matrix)
    assert algebra.zipped_divide(matrix, (2, 4))((1, 2), (3, 1)) == matrix(7, 6)


def test_numpys_integers_are_integers():
    assert Layout((np.int64(4), 8), (8, 1))(np.int32(1), 2) == 10


def test_a_product_is_copies_that_do_not_overlap():
    for tile, count in cases(injective, lambda chance: chance.randint(1, 3)):
        whole = algebra.product(tile, count * algebra.complement(tile).size)
        assert whole.modes[0] == tile
        assert sorted(values(whole)) == list(range(whole.size))


def test_blocked_and_raked_products():
    tile, pattern = Layout((2, 5), (5, 1)), Layout((3, 4))
    blocked, raked = algebra.blocked_product(tile, pattern), algebra.raked_product(tile, pattern)
    for row, column, down, across in pairs(range(2), range(5), range(3), range(4)):
        index = tile(row, column) + 10 * pattern(down, across)
        assert blocked(row + 2 * down, column + 5 * across) == raked(down + 3 * row, across + 4 * column) == index


def test_inverses():
    for layout, other in cases(injective, any_layout):
        assert list(map(algebra.left_inverse(layout), values(layout))) == list(range(layout.size))
        for each in (layout, other):
            right = algebra.right_inverse(each)
            assert list(map(each, values(right))) == list(range(right.size))
        if layout.cosize == layout.size:
            assert algebra.right_inverse(layout).size == layout.size


def test_a_swizzle_is_its_own_inverse():
    for bits, base, extra in pairs(range(4), range(3), range(3)):
        swizzle = Swizzle(bits, base, bits + extra)
        assert [swizzle(swizzle(n)) for n in range(1024)] == list(range(1024))
    assert values(compose(Swizzle(2, 0, 2), Layout(8))) == [0, 1, 2, 3, 5, 4, 7, 6]


def test_a_layout_reads_back_as_it_prints():
    for (layout,) in cases(any_layout):
        assert parse(str(layout)) == layout and parse(str(concatenate(layout))) == concatenate(layout)
    assert parse("Sw<3,3,3> o _0 o (_8,_64):(_64,_1)") == parse("Sw<3,3,3> o (8,64):(64,1)")
    assert parse(" Sw<3, 3, 3> o (8, 64):(64, 1)") == compose(Swizzle(3, 3, 3), Layout((8, 64), (64, 1)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compose(Layout((4, 6), (1, 10)), Layout(4, 3)), "is no layout"),
        (lambda: algebra.complement(Layout((2, 2), (2, 3))), "has no complement"),
        (lambda: algebra.left_inverse(Layout((2, 2), (1, 1))), "no left inverse"),
        (lambda: Swizzle(3, 0, 1), "a shift of at least"),
        (lambda: parse("(4,2:(1,4)"), "malformed"),
        (lambda: parse("(4,2):(1,2,3)"), "not nested alike"),
        (lambda: parse("(4,x)"), "`x` is not an integer"),
        (lambda: parse("(" * 400), "may have 300 characters"),
        (lambda: formula("l / (l - l)", "l")(1), "divides by zero"),
        (lambda: formula("1 << 99 << l", "l")(1), "too large"),
        (lambda: formula("print(l)", "l")(1), "is not an integer"),
    ],
)
def test_what_is_impossible_is_explained(call, message):
    with pytest.raises(LayoutError, match=message):
        call()


def test_a_kernel_does_the_algebra_when_it_compiles(device):
    tile = Layout((8, 16), (16, 1))

    def index(n):
        return compose(Swizzle(2, 2, 3), algebra.zipped_divide(tile, (2, 4)))(n % 8, n // 8)

    assert list(mapped(index, hd.i32, np.arange(128, dtype=np.int32))) == list(map(index, range(128)))
