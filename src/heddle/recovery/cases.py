"""Splits the lengths of the K loop into cases, each of which one run covers.

A length is either small, or one of `period` lengths plus any number of whole periods. A case that fails is left to the
exact kernel: many kernels are right only for an even number of tiles, or for enough of them to fill their stages.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from heddle.recovery.claim import Claim, Needs, claim_of
from heddle.recovery.graph import Graph
from heddle.recovery.induction import Induction
from heddle.recovery.ledger import Ledger
from heddle.recovery.machine import Machine
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import Atom, Poly, known, of, quotient
from heddle.recovery.survey import Rhythm, Survey, Surveyed
from heddle.recovery.symbols import PERIODS
from heddle.recovery.walker import Budget, Walker

_SAMPLE_DEPTH = 4096


class Case(NamedTuple):
    sizes: dict[Atom, Poly]
    """What the loop's parameter is in this case. It is empty if the loop's length is constant."""
    claim: Claim
    needs: Needs
    ledger: Ledger

    @property
    def is_general(self) -> bool:
        return not any(size.is_known for size in self.sizes.values())

    def in_parameters(self, value: Poly, may_scale: bool = False) -> Poly:
        """With the count of periods written in terms of the loop's parameter."""
        if "periods" not in value.kinds:
            return value
        ((parameter, size),) = self.sizes.items()
        step = size.terms[(PERIODS,)]
        if any(each.operands and "periods" in each.kinds for each in value.atoms()):
            return value.substituted({PERIODS: quotient(of(parameter) - size.constant, known(step))})
        for unit in (1, size.divisor):
            periods = quotient(of(parameter), known(unit)) * known(Fraction(unit, step)) - known(
                Fraction(size.constant, step)
            )
            result = value.substituted({PERIODS: periods})
            while may_scale and (scale := max(Fraction(f).denominator for f in (1, *result.terms.values()))) > 1:
                result *= scale
            if all(Fraction(factor).denominator == 1 for factor in result.terms.values()):
                return result.mapped(int)
        raise unsupported("an address depends on which stage the K loop ends in")


class Lengths(NamedTuple):
    """The parameter is `unit` times a count, which is at least `least`, and one of `residues` modulo `period`."""

    parameter: Atom
    unit: int
    least: int
    period: int
    residues: tuple[int, ...]


class Cases(NamedTuple):
    claim: Claim
    """In terms of the parameters."""
    lengths: Lengths | None
    all: list[Case]


def run_cases(graph: Graph, shape: tuple[int, int], budget: Budget) -> Cases:
    walker = Walker(Machine(graph.kernel, shape, {}, 0), graph, budget)
    survey = Survey(walker)
    try:
        walker.run()
    except Surveyed as surveyed:
        return _Runs(graph, shape, budget, surveyed.rhythm).cases()
    if survey.loop:
        raise Refusal(
            Obligation.FORM,
            "its K loop ends after a few steps, however large K is",
            survey.loop.latches[0].terminator.location,
        )
    if walker.machine.ledger.has_cut_corners:  # They would do, but make for narrower guards.
        walker = Walker(Machine(graph.kernel, shape, {}, 0), graph, budget)
        walker.run()
    claim, needs = claim_of(walker, 0)
    return Cases(claim, None, [Case({}, claim, needs, walker.machine.ledger)])


class _Runs:
    def __init__(self, graph: Graph, shape: tuple[int, int], budget: Budget, rhythm: Rhythm) -> None:
        self._graph, self._shape, self._budget, self._rhythm = graph, shape, budget, rhythm

    def cases(self) -> Cases:
        rhythm, period = self._rhythm, self._rhythm.period
        cases: dict[int, Case] = {}
        refusals = []
        for count in range(rhythm.least, rhythm.least + period):
            try:
                cases[count] = self._run(of(PERIODS) * period + count)
            except Refusal as refusal:
                refusals.append(refusal)
        if not cases:
            raise refusals[0]
        first = next(iter(cases.values()))
        claim, residues = first.claim.mapped(first.in_parameters), tuple(sorted(count % period for count in cases))
        for case in cases.values():
            _check_agreement(claim, case)
        for count in range(rhythm.least - 1, 0, -1):
            if count % period in residues:
                try:
                    _check_agreement(claim, case := self._run(known(count)))
                except Refusal:
                    break
                cases[count] = case
        return Cases(claim, Lengths(rhythm.parameter, rhythm.unit, min(cases), period, residues), list(cases.values()))

    def _run(self, count: Poly) -> Case:
        rhythm = self._rhythm
        sizes = {rhythm.parameter: count * rhythm.unit}
        machine = Machine(self._graph.kernel, self._shape, sizes, _SAMPLE_DEPTH // rhythm.depth + 1)
        walker = Walker(machine, self._graph, self._budget)
        induction = None if count.is_known else Induction(walker, rhythm)
        walker.run()
        if induction and not induction.is_done:
            raise Refusal(
                Obligation.FORM, "its K loop ends early, however large K is", rhythm.loop.latches[0].terminator.location
            )
        return Case(sizes, *claim_of(walker, rhythm.depth), machine.ledger)


def _check_agreement(claim: Claim, case: Case) -> None:
    agrees = claim.mapped(lambda value: value.substituted(case.sizes)) == case.claim
    require(agrees, Obligation.CASES, "what it computes depends on which stage the K loop ends in")
