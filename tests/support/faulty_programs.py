"""The faulty programs of `tests/check/cases`, and the findings that their comments ask for."""

import re
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).parents[1] / "check" / "cases" / "cases.cu"
FLAGS = ["-std=c++17", "-arch=sm_80"]


class Case(NamedTuple):
    name: str
    file: str
    kind: str
    lines: frozenset[int]


def _cases_in(path):
    """The marks of a case lie between the end of the one before and its own."""
    name, marks = None, []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if found := re.match(r"CASE\((\w+)\)", line):
            name = found[1]
        marks += [(kind, number) for kind in re.findall(r"// ! ([\w-]+)", line)]
        if name and (line == "}" or (found and line.endswith("}"))):
            yield Case(name, path.name, marks[0][0], frozenset(number for _, number in marks))
            name, marks = None, []


CASES = [case for path in sorted(SOURCE.parent.glob("*.cuh")) for case in _cases_in(path)]
