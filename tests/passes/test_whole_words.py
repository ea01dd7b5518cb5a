import pytest

from heddle.ir.text import parse_module
from heddle.passes.whole_words import store_whole_words


def stored_types(first_align: int = 4, between: str = "", distance: int = 2, shifted: str = "%1") -> list[str]:
    function = parse_module(f"""
function @"f"(%0: ptr, %1: i32, %2: i32) -> void {{
b0:
  %3: i16 = trunc %1
  store %0, %3 {{"align": {first_align}}}
  {between}
  %4: i32 = lshr {shifted}, 16:i32
  %5: i16 = trunc %4
  %6: ptr = offset %0, {distance}:i64 {{"scale": 1}}
  store %6, %5 {{"align": 2}}
  return
}}
""").functions["f"]
    store_whole_words(function)
    return [str(instr.args[1].type) for instr in function.instructions() if instr.op == "store"]


def test_the_parts_of_a_word_are_stored_as_one():
    assert stored_types() == ["i32"]


@pytest.mark.parametrize(
    "change", [{"first_align": 2}, {"between": '%7: i8 = load %0 {"align": 1}'}, {"distance": 6}, {"shifted": "%2"}]
)
def test_other_stores_stay_apart(change):
    assert stored_types(**change) == ["i16", "i16"]
