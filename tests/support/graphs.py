"""Random control flow, and what it computes."""

import random

from heddle.ir.builder import Builder
from heddle.ir.fold import evaluate
from heddle.ir.nodes import Const, Function, Param
from heddle.ir.types import I32


def random_function(seed):
    """Blocks that scramble a number and jump anywhere, until their fuel runs out."""
    rng, function = random.Random(seed), Function("f", [Param(I32)], I32)
    builder = Builder(function)
    state, fuel = builder.alloca(4, 4), builder.alloca(4, 4)
    builder.store(state, function.params[0])
    builder.store(fuel, Const(I32, 25))
    blocks, last = [function.new_block() for _ in range(rng.randint(2, 7))], function.new_block()
    builder.jump(blocks[0])
    for builder.block in blocks:
        value = builder.op("add", builder.op("mul", builder.load(I32, state), rng.getrandbits(20) | 1), 7)
        left = builder.op("sub", builder.load(I32, fuel), 1)
        builder.store(state, value)
        builder.store(fuel, left)
        onward = function.new_block()
        builder.branch(builder.compare("sgt", left, 0), onward, last)
        builder.block = onward
        choice = builder.op("and", builder.op("lshr", value, 9), 3)
        builder.end("switch", choice, targets=rng.choices(blocks, k=3), cases=(1, 2))
    builder.block = last
    builder.end("return", builder.load(I32, state))
    return function


def interpret(function, argument):
    values, previous, block = {function.params[0]: argument}, None, function.blocks[0]

    def read(value):
        return value.bits if isinstance(value, Const) else values.get(value, 0)

    while True:
        values.update({phi: read(phi.incoming(previous)) for phi in block.phis})
        for instr in block.body:
            numbers = [read(arg) for arg in instr.args]
            if instr.op == "store":
                values[instr.args[0]] = numbers[1]
            elif instr.op == "load":
                values[instr] = numbers[0]
            elif instr.op != "alloca":
                values[instr] = evaluate(instr.op, numbers, instr.args[-1].type.bits, instr.attrs) % 2**instr.type.bits
        end = block.terminator
        number = read(end.args[0]) if end.args else 1
        if end.op == "return":
            return number
        cases = end.attrs.get("cases")
        index = 1 - number if cases is None else cases.index(number) + 1 if number in cases else 0
        previous, block = block, end.targets[index]
