import re

import pytest
from support.programs import REPOSITORY

EXAMPLES = sorted((REPOSITORY / "examples").glob("*.cu"))
LAST_LINES = {
    "mandelbrot": r"area 1\.52, from 1038336 threads in [\d.]+ ms on .+",
    "reduction": r"sum 2094949056, expected 2094949056",
    "saxpy": r"1000000 of 1000000 elements are right",
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_gives_its_result(cuda, target, example):
    assert re.fullmatch(LAST_LINES[example.stem], cuda.run(example, target).stdout.splitlines()[-1])
