"""The passes that rewire control flow keep a function's result, on random graphs."""

import pytest
from support.graphs import interpret, random_function

from heddle.ir.cfg import Dominators, Loops
from heddle.ir.verify import verify_function
from heddle.passes.loop_form import put_in_loop_form
from heddle.passes.promote import promote
from heddle.passes.reducible import is_reducible, make_reducible
from heddle.passes.schedule import Schedule
from heddle.passes.simplify import simplify


@pytest.mark.parametrize("seed", range(60))
def test_results_survive_and_the_promised_form_holds(seed):
    function = random_function(seed)
    expected = [interpret(function, argument) for argument in range(8)]
    for run in (promote, simplify, make_reducible, put_in_loop_form):
        run(function)
        verify_function(function)
        assert [interpret(function, argument) for argument in range(8)] == expected, run.__name__

    assert is_reducible(function)
    position = Schedule(function).position
    for loop in Loops(Dominators(function.blocks[0])).all:
        start = position[loop.header]
        assert sorted(map(position.get, loop.blocks)) == list(range(start, start + len(loop.blocks)))
        assert [position[latch] for latch in loop.latches] == [start + len(loop.blocks) - 1]
        outside = [instr for instr in function.instructions() if instr.block not in loop.blocks and instr.op != "phi"]
        assert not any(getattr(arg, "block", None) in loop.blocks for instr in outside for arg in instr.args)
