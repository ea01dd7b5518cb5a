import copy
import random
from itertools import chain

import pytest

from heddle.layout import Layout, LayoutError, Swizzle, compose
from heddle.layout.banks import INSTRUCTIONS, conflicts
from heddle.layout.certificates import certify, verify
from heddle.layout.search import search
from heddle.layout.tiles import Access, Tile

HALVES = Tile(16, 16, 2)
MFMA_READ, ROW_WRITE = Access("ds_read_b64", "l % 16, 4 * (l / 16)"), Access("ds_write_b64", "rows")


def test_each_lane_is_in_one_phase():
    for instruction in INSTRUCTIONS.values():
        assert sorted(sum(instruction.phases, ())) == list(range(instruction.lanes))


def test_amds_phases():
    assert [len(phase) for phase in INSTRUCTIONS["ds_read_b32"].phases] == [32, 32]
    assert INSTRUCTIONS["ds_read_b64"].phases[1] == tuple(range(16, 32))
    starts = [(0, 20), (4, 16), (8, 28), (12, 24)]
    expected = [tuple(half + start + n for start in pair for n in range(4)) for half in (0, 32) for pair in starts]
    assert list(INSTRUCTIONS["ds_read_b128"].phases) == expected


@pytest.mark.parametrize(("padding", "ways"), [(0, 4), (4, 1), (8, 2), (12, 1), (16, 8)])
def test_reading_an_mfma_fragment_from_a_padded_tile(padding, ways):
    assert HALVES.conflicts(HALVES.padded(padding), MFMA_READ).ways == ways


@pytest.mark.parametrize(
    ("instruction", "address", "wavefronts"),
    [
        ("ld.b32", lambda lane: 4 * lane, 1),
        ("ld.b32", lambda lane: 128 * lane, 32),
        ("ld.b32", lambda lane: lane % 4 * 128, 4),
        ("ld.b64", lambda lane: lane % 16 * 8, 2),
        ("ld.b64", lambda lane: lane // 2 * 8, 1),
        ("ld.shared.b128", lambda lane: 144 * lane, 4),
        ("ld.b128", lambda lane: lane // 2 * 16, 2),
        ("st.b128", lambda lane: 64 * lane, 16),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16", lambda lane: lane % 16 * 128 + lane // 16 * 16, 32),
    ],
)
def test_nvidias_wavefronts(instruction, address, wavefronts):
    assert conflicts(instruction, list(map(address, range(32)))).wavefronts == wavefronts


def test_a_swizzle_costs_no_space():
    found = search(HALVES, [ROW_WRITE, MFMA_READ])
    assert all(found(row, 4 * chunk) == 16 * row + 4 * (chunk ^ row >> 2) for row in range(16) for chunk in range(4))
    tile = Tile(128, 64, 2)
    found = search(tile, [Access("st.b128", "rows"), Access("ldmatrix.x4", "columns")])
    assert found == compose(Swizzle(3, 3, 3), tile.padded())


def test_a_formula_is_repeated_until_it_fills_the_tile():
    tile = Tile(128, 4, 4)
    requests = tile.requests(Access("ld.b32", "2 * l + 1, 2"))
    assert sorted(chain(*requests)) == [(row, column) for row in range(128) for column in range(4)]
    with pytest.raises(LayoutError, match=r"a copy at \(32, 0\) sticks out"):
        Tile(48, 32, 4).requests(Access("ld.b32", "l, 0"))


def test_the_least_padding():
    tile = Tile(32, 32, 4)
    assert search(tile, [Access("st.b32", "rows"), Access("ld.b32", "columns")], swizzles=False) == tile.padded(1)


def test_no_padding_beats_the_search():
    chance = random.Random(0)
    for _ in range(25):
        tile = Tile(chance.choice([8, 16, 24]), chance.choice([16, 32, 48]), chance.choice([2, 4]))
        accesses = [Access(chance.choice(list(INSTRUCTIONS)), pattern) for pattern in ("rows", "columns")]
        paddings = map(tile.padded, range(0, 64, max(map(tile.width, accesses))))
        found, *others = (
            sum(tile.conflicts(layout, access).wavefronts for access in accesses)
            for layout in (search(tile, accesses), *paddings)
        )
        assert found <= min(others)


CERTIFICATE = {
    "format": "heddle-layout-certificate",
    "version": 1,
    "tile": {"rows": 16, "columns": 16, "element_bytes": 2},
    "layout": "Sw<2,2,4> o (16,16):(16,1)",
    "extra_bytes": 0,
    "accesses": [
        {"instruction": "ds_write_b64", "pattern": "rows", "ways": 1, "wavefronts": 4, "phases": 4},
        {"instruction": "ds_read_b64", "pattern": "l%16,l/16*4", "ways": 1, "wavefronts": 4, "phases": 4},
    ],
    "conflict_free": True,
    "sha256": "f5cc84f0a3832060e7c60ac15b8253fe6c44153418d127dfe76032cac7a5ca7b",
}


def test_a_certificate_of_version_1_holds_and_no_altered_one_does():
    verify(CERTIFICATE)
    with pytest.raises(LayoutError, match="added or removed"):
        verify(CERTIFICATE | {"note": None})
    paths = [(key,) for key in CERTIFICATE] + [("tile", key) for key in CERTIFICATE["tile"]]
    for *parents, key in paths + [("accesses", 1, key) for key in CERTIFICATE["accesses"][1]]:
        for value in (None, 32, "rows", "(16,16):(16,1)", [], {}, False, 1.0):
            part = altered = copy.deepcopy(CERTIFICATE)
            for parent in parents:
                part = part[parent]
            part[key] = value
            with pytest.raises(LayoutError):
                verify(altered)


@pytest.mark.parametrize(
    ("layout", "access", "message"),
    [
        (Layout((16, 16)), MFMA_READ, "parts the 4 elements"),
        (HALVES.padded(1), MFMA_READ, "needs multiples of 8 bytes"),
        (Layout((16, 16), (8, 1)), MFMA_READ, "two elements in one place"),
        (Layout(256), MFMA_READ, "a mode for 16 rows"),
        (HALVES.padded(), Access("ds_read_b64", "l, 0"), "gives lane 16"),
        (HALVES.padded(), Access("ds_read_64", "rows"), "nearest are ds_read_b64"),
    ],
)
def test_an_impossible_access_is_explained(layout, access, message):
    with pytest.raises(LayoutError, match=message):
        certify(HALVES, [access], layout)
