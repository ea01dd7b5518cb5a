import pytest
from support.programs import REPOSITORY

from heddle.errors import HeddleError, InternalError
from heddle.ir.text import parse_module, print_module
from heddle.ir.verify import verify

COUNT = """function @"count"(%0: i32) -> i32 {
b0:
  jump b1
b1:
  %1: i32 = phi 0:i32, %2, b0, b1
  %2: i32 = add %1, 1:i32 {"nsw": true} at "a \\"b\\".cu":3:7
  %3: i1 = icmp %2, %0 {"predicate": "slt"}
  branch %3, b1, b2
b2:
  return %2
}
"""


def test_text_round_trips():
    module = parse_module(COUNT)
    verify(module)
    assert print_module(module) == COUNT


@pytest.mark.parametrize("stage", ["ir", "gangs"])
@pytest.mark.parametrize("program", ["conformance/programs/core_symbols_filter.cu", "backend/programs/calls.cu"])
def test_what_the_compiler_prints_round_trips(heddle, program, stage):
    text = heddle("pipeline", REPOSITORY / "tests" / program, "--stage", stage).stdout
    module = parse_module(text)
    verify(module)
    assert print_module(module).strip() == text.strip()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("%1, 1:i32", "%1, 1:i64", "does not fit"),
        ("%1, 1:i32", "%1", "takes 2 operands"),
        ("add %1,", "add %2,", "does not dominate"),
        ('"nsw"', '"fast"', "no such attribute"),
        ("0:i32, %2, b0, b1", "0:i32, b0", "do not match the predecessors"),
        ("return %2", "return", "the function returns i32"),
        ("%3, b1, b2", "%3, b1, b2, b2", "wrong number of targets"),
        ("  return %2\n", "", "no terminator"),
    ],
)
def test_the_verifier_names_the_fault(old, new, fault):
    with pytest.raises(InternalError, match=fault):
        verify(parse_module(COUNT.replace(old, new)))


@pytest.mark.parametrize(("old", "new"), [("add", "sum"), ("%1, 1:i32", "%9, 1:i32"), ("1:i32", "one:i32")])
def test_bad_text_is_refused_with_its_line(old, new):
    with pytest.raises(HeddleError, match="line 6 "):
        parse_module(COUNT.replace(old, new))
