"""Splits the lengths of the K loop into cases, each of which one run covers.

A length is either small, or one of `period` lengths plus any number of whole periods. A case that fails is left to the
exact kernel: many kernels are right only for an even number of tiles, or for enough of them to fill their stages.
"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from heddle.ir.cfg import Loop
from heddle.recovery.claim import Claim, Needs, claim_of
from heddle.recovery.graph import Graph
from heddle.recovery.induction import Induction
from heddle.recovery.ledger import Ledger, Trial
from heddle.recovery.machine import Machine
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import ZERO, Atom, Poly, known, of, quotient
from heddle.recovery.survey import Rhythm, Survey, Surveyed
from heddle.recovery.symbols import OF_LAUNCH, PERIODS
from heddle.recovery.walker import Budget, Walker

_SAMPLE_DEPTH = 4096


class Case(NamedTuple):
    sizes: dict[Atom, Poly]
    """What the loop's parameter is in this case. For a loop of constant length, it has the count of periods, if any."""
    claim: Claim
    needs: Needs
    ledger: Ledger

    @property
    def is_general(self) -> bool:
        return not any(size.is_known for each, size in self.sizes.items() if each is not PERIODS)

    def in_parameters(self, value: Poly, may_scale: bool = False) -> Poly:
        """With the count of periods written in terms of the loop's parameter."""
        if "periods" not in value.kinds or PERIODS in self.sizes:
            return value.substituted({PERIODS: self.sizes.get(PERIODS, ZERO)})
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


def run_cases(graph: Graph, trial: Trial, budget: Budget) -> Cases:
    runs = _Runs(graph, trial, budget)
    survey = Survey(walker := runs.walker({}))
    try:
        walker.run()
    except Surveyed as surveyed:
        if surveyed.rhythm.parameter:
            return runs.for_all_lengths(surveyed.rhythm, surveyed.rhythm.parameter)
        with suppress(Refusal):  # For a constant length, induction only saves time.
            case = runs.case({}, surveyed.rhythm)
            return Cases(case.claim, None, [case])
    if survey.loop and survey.has_unknown_length:
        raise _ends_early(survey.loop)
    if walker.has_ended and not any(bound.kinds <= OF_LAUNCH for bound in walker.machine.ledger.decisions):
        case = Case({}, *claim_of(walker, 0), walker.machine.ledger)  # The survey was a run like any other.
    else:
        case = runs.case({}, None)
    return Cases(case.claim, None, [case])


def _ends_early(loop: Loop) -> Refusal:
    return Refusal(Obligation.FORM, "its K loop ends early, however large K is", loop.latches[0].terminator.location)


class _Runs:
    def __init__(self, graph: Graph, trial: Trial, budget: Budget) -> None:
        self._graph, self._trial, self._budget = graph, trial, budget

    def walker(self, sizes: dict[Atom, Poly], periods: int = 0) -> Walker:
        return Walker(Machine(self._graph, self._trial, sizes, periods), self._graph, self._budget)

    def case(self, sizes: dict[Atom, Poly], rhythm: Rhythm | None) -> Case:
        """With a rhythm, by induction."""
        depth = max(rhythm.depth, 1) if rhythm else 1
        walker = self.walker(sizes, _SAMPLE_DEPTH // depth + 1)
        induction = Induction(walker, rhythm) if rhythm else None
        walker.run()
        if rhythm and induction:
            if induction.periods is None:
                raise _ends_early(rhythm.loop)
            sizes = sizes or {PERIODS: induction.periods}
        return Case(sizes, *claim_of(walker, depth), walker.machine.ledger)

    def for_all_lengths(self, rhythm: Rhythm, parameter: Atom) -> Cases:
        period, unit = rhythm.period, rhythm.unit
        cases: dict[int, Case] = {}
        refusals = []
        for count in range(rhythm.least, rhythm.least + period):
            try:
                cases[count] = self.case({parameter: (of(PERIODS) * period + count) * unit}, rhythm)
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
                    _check_agreement(claim, case := self.case({parameter: known(count * unit)}, None))
                except Refusal:
                    break
                cases[count] = case
        return Cases(claim, Lengths(parameter, unit, min(cases), period, residues), list(cases.values()))


def _check_agreement(claim: Claim, case: Case) -> None:
    agrees = claim.mapped(lambda value: value.substituted(case.sizes)) == case.claim
    require(agrees, Obligation.CASES, "what it computes depends on which stage the K loop ends in")
