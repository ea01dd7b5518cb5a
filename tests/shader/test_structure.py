"""The tree that printers walk computes what the graph did."""

import pytest
from support.graphs import interpret, random_function

from heddle.backend.shader import structure as tree
from heddle.ir.builder import Builder
from heddle.ir.fold import evaluate
from heddle.ir.nodes import Const, Function, Instr, Param, Undef
from heddle.ir.types import I32
from heddle.passes.loop_form import lower_switches
from heddle.passes.promote import promote
from heddle.passes.reducible import make_reducible
from heddle.passes.simplify import simplify


def walk(code, argument):
    """Values go out of scope with their sequence, as in a printed shader."""
    variables = dict.fromkeys(code.variables)

    def run(nodes, outer):
        scope = dict(outer)

        def read(value):
            if isinstance(value, Const | Undef):
                return getattr(value, "bits", 0)
            return variables[value] if value in variables else scope[value]

        for node in nodes:
            ending = None
            match node:
                case Instr():
                    number = evaluate(node.op, [*map(read, node.args)], node.args[-1].type.bits, node.attrs)
                    (variables if node in variables else scope)[node] = number % (1 << node.type.bits)
                case tree.Assign(variable, value):
                    variables[variable] = read(value)
                case tree.If(condition, taken, other):
                    assert read(condition) is not None
                    ending = run(taken if read(condition) else other, scope)
                case tree.Loop(body):
                    while (ending := run(body, scope)) is None:
                        pass
                    ending = None if ending == "break" else ending
                case tree.Break():
                    ending = "break"
                case tree.Return(value):
                    ending = read(value)
            if ending is not None:
                return ending
        return None

    return run(code.body, {code.function.params[0]: argument})


def depth(nodes):
    return max((1 + depth(arm) for node in nodes for arm in tree.arms(node)), default=0)


@pytest.mark.parametrize("deepest", [1, 40])
def test_random_graphs_keep_their_results(monkeypatch, deepest):
    monkeypatch.setattr(tree, "_DEEPEST", deepest)
    for seed in range(150):
        function = random_function(seed)
        promote(function)
        simplify(function)
        expected = [interpret(function, argument) for argument in range(4)]
        make_reducible(function)
        lower_switches(function)
        code = tree.structure(function)
        assert [walk(code, argument) for argument in range(4)] == expected, seed


def test_a_long_chain_of_exits_does_not_nest_without_end():
    function = Function("f", [Param(I32)], I32)
    builder = Builder(function)
    end = Builder(function)
    found = end.phi(I32)
    end.end("return", found)
    for number in range(2000):
        found.add_incoming(builder.block, Const(I32, 2 * number))
        builder.branch(builder.compare("eq", function.params[0], number), end.block, onward := function.new_block())
        builder.block = onward
    builder.end("return", Const(I32, 1))
    code = tree.structure(function)
    assert depth(code.body) < 50
    assert [walk(code, argument) for argument in (0, 77, 1999, 2000)] == [0, 154, 3998, 1]
