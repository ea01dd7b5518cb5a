"""Proves, of the exported RTL itself, that NaN and infinity pass as they do in IEEE's arithmetic.

A number's *kind* is NaN, either infinity, or finite. The reference is a chain of IEEE multiply-adds that round towards
zero. Z3 shows that one of those changes the kind by `_next_kind`, so by induction on k a chain does so once for each
product. It then shows that the pipeline gives that same kind. Each element of a tile is one such unit's result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import z3

from heddle.errors import HeddleError
from heddle.hardware.core.export import copy_exported
from heddle.hardware.core.specification import STAGES
from heddle.hardware.tools import run_in

_FINITE, _PLUS, _MINUS, _NAN = range(4)
"""Two bits, so that the kind of a sum is the OR of its terms'."""
_RESOURCE_LIMIT = 500_000_000


class Theorem(NamedTuple):
    statement: str
    counterexample: dict[str, list[float]] | None


def prove(folder: Path) -> Iterator[Theorem]:
    pipeline, (a, b, c, d) = _pipeline(folder)
    factors = [[_half(word, k) for k in range(word.size() // 16)] for word in (a, b)]
    addend, result = z3.fpBVToFP(c, z3.Float32()), z3.fpBVToFP(d, z3.Float32())
    x, y = factors[0][0], factors[1][0]
    one_step = z3.fpFMA(z3.RTZ(), *(z3.fpToFP(z3.RTZ(), each, z3.Float32()) for each in (x, y)), addend)
    shown = {"a": factors[0], "b": factors[1], "c": [addend], "d": [result]}
    first = {"a": [x], "b": [y], "c": [addend]}

    statement = "One multiply-add of the RTL gives the kind that IEEE's does"
    alone = z3.And(z3.LShR(a, 16) == 0, z3.LShR(b, 16) == 0)
    yield _decided(
        statement, z3.Implies(z3.And(pipeline, alone), _kind(result) == _kind(one_step)), first | {"d": [result]}
    )
    statement = "Induction step: IEEE's next sum has the kind that the last sum's and the product's give"
    yield _decided(statement, _kind(one_step) == _next_kind(_kind(addend), x, y), first)
    kind = _kind(addend)
    for left, right in zip(*factors, strict=True):
        kind = _next_kind(kind, left, right)
    statement = f"A tile's element, from one dot unit, has the kind that {len(factors[0])} such steps give"
    yield _decided(statement, z3.Implies(pipeline, _kind(result) == kind), shown)


def _half(word: Any, k: int) -> Any:
    return z3.fpBVToFP(z3.Extract(16 * k + 15, 16 * k, word), z3.Float16())


def _classified(is_nan: Any, is_infinite: Any, is_negative: Any) -> Any:
    finite, plus, minus, nan = (z3.BitVecVal(each, 2) for each in (_FINITE, _PLUS, _MINUS, _NAN))
    return z3.If(is_nan, nan, z3.If(is_infinite, z3.If(is_negative, minus, plus), finite))


def _kind(number: Any) -> Any:
    return _classified(z3.fpIsNaN(number), z3.fpIsInf(number), z3.fpIsNegative(number))


def _next_kind(kind: Any, x: Any, y: Any) -> Any:
    is_infinite = z3.Or(z3.fpIsInf(x), z3.fpIsInf(y))
    is_nan = z3.Or(z3.fpIsNaN(x), z3.fpIsNaN(y), z3.And(is_infinite, z3.Or(z3.fpIsZero(x), z3.fpIsZero(y))))
    return kind | _classified(is_nan, is_infinite, z3.fpIsNegative(x) != z3.fpIsNegative(y))


def _pipeline(folder: Path) -> tuple[Any, list[Any]]:
    """Relates the inputs of one cycle to the result. The registers start as anything, and so do all later inputs."""
    with TemporaryDirectory(prefix="heddle-") as name:
        copy_exported(folder, scratch := Path(name), "dot_unit.sv")
        script = "read_verilog -sv dot_unit.sv; prep -flatten -top dot_unit; dffunmap; write_smt2 unit.smt2"
        run_in(scratch, "yosys", "-q", "-p", script)
        text = (scratch / "unit.smt2").read_text()
    widths = dict(re.findall(r"^; yosys-smt2-(?:in|out)put (\w+) (\d+)", text, re.MULTILINE))
    factor_bits = str(max(int(widths.get("a", 0)) // 16, 1) * 16)
    if not widths.items() >= {"enable": "1", "a": factor_bits, "b": factor_bits, "c": "32", "d": "32"}.items():
        raise HeddleError("dot_unit must have the ports enable, a and b of as many halves, and c and d of a float")
    if set(re.findall(r"^; yosys-smt2-clock (.*)", text, re.MULTILINE)) - {"clk posedge"}:
        raise HeddleError("the proof takes every register of dot_unit to change on the rising edge of clk")
    ports = {name: z3.BitVec(name, int(widths[name])) for name in "abcd"}
    facts = [f"(= {name} (|dot_unit_n {name}| {STAGES if name == 'd' else 0}))" for name in ports]
    facts += [f"(|dot_unit_n enable| {cycle}) (|dot_unit_t| {cycle} {cycle + 1})" for cycle in range(STAGES)]
    # With the cycle's number as the state, each register at each cycle can become a plain variable.
    text = text.replace("(declare-sort |dot_unit_s| 0)", "(define-sort |dot_unit_s| () Int)")
    return z3.parse_smt2_string(f"{text}(assert (and {' '.join(facts)}))", decls=ports)[0], list(ports.values())


def _decided(statement: str, claim: Any, shown: dict[str, list[Any]]) -> Theorem:
    solver = z3.Then("simplify", "reduce-args", "solve-eqs", "qffp").solver()
    solver.set("rlimit", _RESOURCE_LIMIT)
    solver.add(z3.Not(claim))
    if (verdict := solver.check()) == z3.unknown:
        raise HeddleError(f"Z3 gave up on this: {statement}")
    if verdict == z3.unsat:
        return Theorem(statement, None)
    model = solver.model()
    return Theorem(statement, {name: [_float(model.eval(x, True)) for x in numbers] for name, numbers in shown.items()})


def _float(value: Any) -> float:
    if value.isNaN() or value.isInf():
        return float("nan" if value.isNaN() else "-inf" if value.isNegative() else "inf")
    return float(z3.simplify(z3.fpToReal(value)).as_fraction())
