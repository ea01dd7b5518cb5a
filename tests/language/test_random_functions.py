"""Random scalar functions give in a kernel what Python gives."""

import math
import random
import runpy

import numpy as np
import pytest

import heddle as hd

FUNCTIONS = 8
INPUTS = 96


class Writer:
    """Integers are kept far from overflow, and products from sums, which a kernel may fuse."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def integer(self, depth):
        if depth == 0:
            return self.pick(["a", "b", "c", "a", "b", f"({self.random.randint(-40, 40)})"])
        x, y = self.integer(depth - 1), self.integer(depth - 1)
        return self.pick(
            [
                lambda: f"({x} {self.pick('+-&|^')} {y})",
                lambda: f"({x} % 1000 * ({y} % -999))",
                lambda: f"({x} {self.pick(['//', '%'])} ({y} or 3))",
                lambda: f"({x} {self.pick(['//', '%'])} {self.pick([1, -1, 2, 7, 8, -8, -5])})",
                lambda: f"({x} >> {y} % 80)",
                lambda: f"({x} % -500 << {y} % 9)",
                lambda: f"(({x} % 9 - 4) ** ({y} & 7))",
                lambda: f"{self.pick(['min', 'max'])}({x}, {y})",
                lambda: f"{self.pick(['abs', '-', '~'])}({x})",
                lambda: f"({x}).{self.pick(['bit_length', 'bit_count'])}()",
                lambda: f"({x} if {self.test(depth - 1)} else {y})",
                lambda: f"({x} {self.pick(['and', 'or'])} {y})",
                lambda: f"({x} + ({self.test(depth - 1)}))",
                lambda: f"{self.pick(['int', 'round', 'math.floor', 'math.ceil'])}({self.real(depth - 1)} % -1e4)",
                lambda: f"sum(k * k for k in {self.range()})",
            ]
        )()

    def real(self, depth):
        if depth == 0:
            return self.pick(["x", "y", f"({self.random.randint(-40, 40) / 4})", "(a / 7)"])
        x, y = self.real(depth - 1), self.real(depth - 1)
        return self.pick(
            [
                lambda: f"({x} {self.pick('+-')} {y})",
                lambda: f"math.fmod({x} * {y}, 1e3)",
                lambda: f"({x} {self.pick(['//', '%'])} ({y} or 0.5) % 1e5)",
                lambda: f"math.sqrt(abs({x}))",
                lambda: f"{self.pick(['min', 'max', 'math.copysign'])}({x}, {y})",
                lambda: f"({x} if {self.test(depth - 1)} else -{y})",
                lambda: f"({self.integer(depth - 1)} / 3)",
            ]
        )()

    def test(self, depth):
        operand = self.pick([self.integer, self.integer, self.real])
        chain = operand(depth)
        for _ in range(self.pick([1, 1, 2])):
            chain += f" {self.pick(['<', '<=', '==', '!=', '>', '>='])} {operand(0)}"
        return self.pick([chain, f"not {chain}", f"{chain} or {operand(0)} in (0, 1, b)", f"{chain} and c % 2 == 0"])

    def range(self):
        bound = lambda: f"{self.integer(0)} % {self.pick([9, -9, 14])}"  # noqa: E731
        step = self.pick(["2", "-1", "-3", "b % 5 - 2 or 1"])
        plain = self.pick([f"range({bound()})", f"range({bound()}, {bound()})", f"range({bound()}, {bound()}, {step})"])
        return self.pick([plain, plain, f"reversed({plain})"])

    def block(self, depth, in_loop):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]
        return [f"    {line}" for line in lines]

    def statement(self, depth, in_loop):
        name, rounds = self.pick("abc"), f"rounds{depth}"
        choices = [
            lambda: [f"{name} = {self.integer(2)} % 10007 - 5000"],
            lambda: [f"{name} {self.pick('+-^')}= {self.integer(1)} % 100"],
            lambda: [f"{self.pick('xy')} = {self.real(2)}"],
            lambda: ["a, b, c = b, c, a"],
            lambda: [f"if {self.test(0)}:", f"    {self.pick(['break', 'continue']) if in_loop else 'return a, y'}"],
        ]
        nested = [
            lambda: [f"if {self.test(1)}:", *self.block(depth - 1, in_loop), "else:", *self.block(depth - 1, in_loop)],
            lambda: [f"for {name} in {self.range()}:", *self.block(depth - 1, True), "else:", *self.block(0, in_loop)],
            lambda: [f"for n, {name} in enumerate({self.range()}):", "    c += n", *self.block(depth - 1, True)],
            lambda: [
                f"{rounds} = 0",
                f"while ({rounds} := {rounds} + 1) < 5 and ({self.test(0)}):",
                *self.block(depth - 1, True),
            ],
        ]
        return self.pick(choices + nested * 2 * bool(depth))()

    def program(self, integer):
        lines = ["import math", "import heddle as hd"]
        for number in range(FUNCTIONS):
            lines += [f"def f{number}(a, b, c, x, y):", *self.block(2, False), "    return a + 3 * b - c, x - y"]
        outputs = "whole: hd.DisjointSlice2D[hd.i64], real: hd.DisjointSlice2D[hd.f64]"
        lines += [
            "@hd.kernel",
            f"def run(integers: hd.Slice2D[hd.{integer}], reals: hd.Slice2D[hd.f64], {outputs}):",
            "    row, i = at = hd.thread.index_2d()",
            "    given = integers[0, i], integers[1, i], integers[2, i], reals[0, i], reals[1, i]",
        ]
        for number in range(FUNCTIONS):
            lines += [f"    if row == {number}:", f"        whole[at], real[at] = f{number}(*given)"]
        return "\n".join(lines)


@pytest.mark.parametrize(("seed", "integer"), [(1, "i32"), (2, "i64"), (3, "i16"), (4, "i32")])
def test_kernels_agree_with_python(device, tmp_path, seed, integer):
    path = tmp_path / "functions.py"
    path.write_text(Writer(seed).program(integer))
    module = runpy.run_path(str(path))
    generator = np.random.default_rng(seed)
    integers = (generator.integers(-300, 300, (3, INPUTS)) >> generator.integers(0, 9, (3, INPUTS))).astype(
        f"int{integer[1:]}"
    )
    reals = generator.integers(-200, 200, (2, INPUTS)) / generator.choice([1, 2, 10], (2, INPUTS))
    whole, real = np.zeros((FUNCTIONS, INPUTS), np.int64), np.zeros((FUNCTIONS, INPUTS))
    module["run"][hd.LaunchConfig(grid=(INPUTS // 32, FUNCTIONS), block=32)](integers, reals, whole, real)
    for number in range(FUNCTIONS):
        for i in range(INPUTS):
            given = *integers[:, i].tolist(), *reals[:, i].tolist()
            expected = module[f"f{number}"](*given)
            assert math.isfinite(expected[1])
            assert (whole[number, i], real[number, i]) == expected, f"f{number}{given} in {path}"
