"""Checks a user's fragment maps: their structure, and then each element against the hardware's map."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import index
from typing import NamedTuple, TypeAlias

from heddle.layout.fragments import Fragment, Place
from heddle.layout.instructions import operand, operands
from heddle.layout.layout import Layout, LayoutError

Table: TypeAlias = Sequence[Sequence[Sequence[int]]]
"""For each lane, each element's row and column, and its matrix if there are several."""
Map: TypeAlias = Layout | Table | Callable[[int, int], Sequence[int]]
"""A layout is read as a `Fragment`'s. A function takes the lane and the element."""

_Places: TypeAlias = list[list[Place]]


class Finding(NamedTuple):
    operand: str
    check: str
    """One of "lanes", "elements", "count", "bijection", "packing", "accumulator" and "hardware"."""
    message: str


def validate(instruction: str, maps: Mapping[str, Map] | None = None) -> list[Finding]:
    """What is wrong with the maps, which are given by their operands' letters. With none, checks Heddle's own."""
    given = maps or {letter: fragment.layout for letter, fragment in operands(instruction).items()}
    findings, tables = [], {}
    for letter, users in given.items():
        fragment = operand(instruction, letter)
        tables[letter.upper()] = table = _table(users, fragment)
        for check in (_sizes, _bijection, _packing, _hardware):
            findings += [Finding(letter.upper(), *fault) for fault in check(table, fragment)]
    if "C" in tables and "D" in tables and (fault := _difference(tables["D"], tables["C"], "C")):
        findings.append(Finding("D", "accumulator", fault))
    return findings


def _table(users: Map, fragment: Fragment) -> _Places:
    if isinstance(users, Layout):
        if len(users.modes) != 2 or users.size > 16 * fragment.layout.size:
            raise LayoutError(
                f"{users} must have a mode for {fragment.lanes} lanes and one for {fragment.elements} elements"
            )
        fragment = replace(fragment, layout=users)
        users = fragment.place
    if callable(users):
        users = [[users(lane, n) for n in range(fragment.elements)] for lane in range(fragment.lanes)]
    try:
        table = [[Place(*map(index, place)) for place in lane] for lane in users]
    except TypeError:
        table = []
    if not table:
        raise LayoutError("a map must give each element of each lane a row and a column, as integers")
    return table


def _sizes(table: _Places, fragment: Fragment) -> Iterator[tuple[str, str]]:
    if len(table) != fragment.lanes:
        yield "lanes", f"it has {len(table)} lanes, not {fragment.lanes}"
    if odd := [lane for lane, held in enumerate(table) if len(held) != fragment.elements]:
        yield "elements", f"lane {odd[0]} holds {len(table[odd[0]])} elements, not {fragment.elements}"
    if (count := sum(map(len, table))) != fragment.layout.size:
        yield "count", f"it has {count} elements in all, not {fragment.layout.size}"


def _bijection(table: _Places, fragment: Fragment) -> Iterator[tuple[str, str]]:
    counts = Counter(place for lane in table for place in lane)
    faults = {
        f"outside the {fragment.rows} x {fragment.columns} matrix": counts.keys() - fragment.holders.keys(),
        "held more than once": {place for place, count in counts.items() if count > 1},
        "held by no lane": fragment.holders.keys() - counts.keys(),
    }
    for fault, places in faults.items():
        if places:
            yield "bijection", f"places {fault}: {len(places)}, first {_spelled(min(places))}"


def _packing(table: _Places, fragment: Fragment) -> Iterator[tuple[str, str]]:
    """The elements of a register are neighbours, along the same axis as the hardware's."""
    run = fragment.elements_a_register
    if run == 1:
        return
    first, second = fragment.place(0, 0), fragment.place(0, 1)
    down, across = second.row - first.row, second.column - first.column
    for lane, held in enumerate(table):
        for n, (low, high) in enumerate(pairwise(held), 1):
            if n % run and high != (low.row + down, low.column + across, low.matrix):
                pair, line = f"{_spelled(low)} with {_spelled(high)}", "column" if down else "row"
                yield "packing", f"lane {lane}, register {n // run} packs {pair}, which do not follow in a {line}"
                return


def _hardware(table: _Places, fragment: Fragment) -> Iterator[tuple[str, str]]:
    if fault := _difference(table, _table(fragment.place, fragment), "the hardware"):
        yield "hardware", fault


def _difference(table: _Places, right: _Places, owner: str) -> str | None:
    wrong = [
        f"lane {lane}, element {n} has {_spelled(own)}, but {owner} has {_spelled(other)}"
        for lane, pair in enumerate(zip(table, right, strict=False))
        for n, (own, other) in enumerate(zip(*pair, strict=False))
        if own != other
    ]
    return f"{wrong[0]} ({len(wrong)} of {sum(map(len, right))} differ)" if wrong else None


def _spelled(place: Place) -> str:
    return f"({place.row}, {place.column})" + f" of matrix {place.matrix}" * bool(place.matrix)
