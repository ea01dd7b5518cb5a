from heddle.ir.text import parse_module
from heddle.passes.hoist import hoist_invariants

GUARDED_LOOP = """
function @"f"(%0: i32, %1: ptr, %2: i1) -> void {
b0:
  jump b1
b1:
  branch %2, b2, b3
b2:
  %3: i32 = clz %0 {"nonzero": true}
  %4: i32 = popcount %0
  %5: i32 = add %3, %4
  store %1, %5 {"align": 4}
  jump b1
b3:
  return
}
"""


def test_an_op_that_rests_on_its_guard_stays_behind_it():
    function = parse_module(GUARDED_LOOP).functions["f"]
    hoist_invariants(function)
    assert [[instr.op for instr in block.body] for block in function.blocks[:3]] == [
        ["popcount"],
        [],
        ["clz", "add", "store"],
    ]
