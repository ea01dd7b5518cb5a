"""Evaluates OpenQASM's constant expressions, exactly where they are a fraction times a power of π."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from openqasm3 import ast

from heddle.dialects.quantum.gates import CircuitError
from heddle.errors import unknown_name

_FUNCTIONS = {
    name: getattr(math, name.replace("arc", "a")) for name in "sin cos tan arcsin arccos arctan exp log sqrt".split()
} | {"ln": math.log}
_TOLERANCE, _MOST_BITS = Fraction(1, 10**15), 4096
_SIMPLE_DENOMINATOR, _GRID = 1 << 16, 1 << 52


class Number(NamedTuple):
    factor: Fraction
    pis: int = 0

    def __float__(self) -> float:
        return float(self.factor) * math.pi**self.pis

    @property
    def angle(self) -> Fraction:
        """In multiples of π. Radians that are no simple fraction share one grid, so that their sums stay short."""
        if self.pis == 1:
            return self.factor
        wanted = Fraction(float(self) / math.pi)
        simple = wanted.limit_denominator(_SIMPLE_DENOMINATOR)
        return simple if abs(simple - wanted) <= _TOLERANCE * abs(wanted) else Fraction(round(wanted * _GRID), _GRID)

    @property
    def integer(self) -> int:
        if self.factor.denominator != 1 or (self.pis and self.factor):
            raise CircuitError(f"{float(self):g} is not an integer")
        return int(self.factor)


CONSTANTS = {name: Number(Fraction(factor), 1) for name, factor in (("pi", 1), ("π", 1), ("tau", 2), ("τ", 2))}
CONSTANTS |= dict.fromkeys(("euler", "\N{EULER CONSTANT}"), Number(Fraction(math.e)))


def evaluate(node: Any, names: Mapping[str, Number]) -> Number:
    try:
        result = _evaluate(node, names)
    except (ArithmeticError, ValueError, TypeError):
        raise CircuitError("this expression has no finite real value") from None
    if max(map(int.bit_length, result.factor.as_integer_ratio())) > _MOST_BITS or abs(result.pis) > 64:
        raise CircuitError("this expression has too many digits")
    return result


def _evaluate(node: Any, names: Mapping[str, Number]) -> Number:
    if isinstance(node, ast.IntegerLiteral | ast.FloatLiteral):
        return Number(Fraction(repr(node.value)))
    if isinstance(node, ast.Identifier):
        if node.name not in names:
            raise CircuitError(unknown_name("constant", node.name, names))
        return names[node.name]
    if isinstance(node, ast.UnaryExpression) and node.op.name == "-":
        return Number(-(operand := evaluate(node.expression, names)).factor, operand.pis)
    if isinstance(node, ast.FunctionCall) and node.name.name in _FUNCTIONS and len(node.arguments) == 1:
        return Number(Fraction(_FUNCTIONS[node.name.name](float(evaluate(node.arguments[0], names)))))
    if isinstance(node, ast.BinaryExpression) and node.op.name in ("+", "-", "*", "/", "**"):
        return _combined(node.op.name, evaluate(node.lhs, names), evaluate(node.rhs, names))
    raise CircuitError(f"a constant has only numbers, + - * / ** and {', '.join(_FUNCTIONS)}")


def _combined(operation: str, left: Number, right: Number) -> Number:
    if operation == "*":
        return Number(left.factor * right.factor, left.pis + right.pis)
    if operation == "/":
        return Number(left.factor / right.factor, left.pis - right.pis)
    if operation == "**":
        if right.pis or right.factor.denominator != 1 or abs(right.factor) > 1024:
            return Number(Fraction(float(left) ** float(right)))
        return Number(left.factor**right.integer, left.pis * right.integer)
    sign = 1 if operation == "+" else -1
    if left.pis == right.pis or not left.factor or not right.factor:
        return Number(left.factor + sign * right.factor, left.pis if left.factor else right.pis)
    return Number(Fraction(float(left) + sign * float(right)))
