"""Each rule's shape must describe the values that the op really gives, whatever the bases are."""

import random

import pytest

from heddle.ir.fold import evaluate
from heddle.passes import lane_shape
from heddle.passes.lane_shape import Shape

LANES, BITS = 32, 16
ONES = (1 << BITS) - 1


def random_value(rng):
    """A shape, and the lanes of one value that has it."""
    columns, stride, start = (
        rng.choice([32, 16, 8]),
        rng.choice([0, 1, 1, 2, 3, -1]),
        rng.choice([0, 0, 1, -1, 40]),
    )
    groups = tuple(lane // columns for lane in range(LANES)) if rng.random() < 0.5 else (0,) * LANES
    shape = Shape(groups, tuple(start + lane % columns * stride for lane in range(LANES)), rng.randrange(7))
    bases = [rng.choice([0, ONES, ONES >> 1, rng.getrandbits(BITS)]) >> shape.align << shape.align for _ in range(4)]
    return shape, [bases[group] + offset & ONES for group, offset in zip(groups, shape.offsets, strict=True)]


def describes(shape, lanes, bits=BITS):
    bases = {
        (group, (lane - offset) % 2**bits)
        for lane, group, offset in zip(lanes, shape.groups, shape.offsets, strict=True)
    }
    return len(bases) == len(shape.leaders) and all(base % 2**shape.align == 0 for _, base in bases)


@pytest.fixture
def samples():
    rng = random.Random(1)
    return [(rng, *random_value(rng), *random_value(rng)) for _ in range(1500)]


def test_sums_and_multiples(samples):
    for rng, left, a, right, b in samples:
        factor = rng.choice([1, -1, 4, 12])
        assert describes(
            lane_shape.summed(left, right, factor, BITS), [x + factor * y for x, y in zip(a, b, strict=True)]
        )
        assert describes(lane_shape.scaled(left, factor, BITS), [x * factor for x in a])


@pytest.mark.parametrize("op", ["and", "or", "xor", "lshr", "ashr"])
def test_masks_and_shifts(samples, op):
    kept = 0
    for rng, shape, lanes, *_ in samples:
        number = rng.randrange(7) if op.endswith("shr") else rng.choice([1, 3, 15, 31, 0x70, -8, -32])
        if result := lane_shape.bitwise(op, shape, lane_shape.known([number] * LANES), BITS):
            kept += 1
            assert describes(result, [evaluate(op, [lane, number], BITS, {}) for lane in lanes])
    assert kept > 300


@pytest.mark.parametrize("op", ["sext", "zext"])
def test_a_widening_that_wraps_is_always_guarded(samples, op):
    wrapped = 0
    for _, shape, lanes, *_ in samples:
        result, _ = lane_shape.widened(shape, BITS, cannot_wrap=False)
        is_right = describes(result, [evaluate(op, [lane], BITS, {}) for lane in lanes], 2 * BITS)
        wrapped += not is_right
        assert is_right or result.guarded
    assert wrapped > 50


def test_a_join_describes_both_sides(samples):
    joins = [(lane_shape.joined(left, right, BITS), a, b) for _, left, a, right, b in samples]
    joins = [join for join in joins if join[0]]
    assert len(joins) > 50
    assert all(describes(shape, a) and describes(shape, b) for shape, a, b in joins)
