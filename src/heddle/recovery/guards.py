"""Guesses the tests of a launch from which all that the runs assumed would follow. The solver then checks that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from heddle.recovery.cases import Case
from heddle.recovery.ledger import Bound, key_of, merged
from heddle.recovery.obligations import Obligation, Refusal
from heddle.recovery.polynomials import ZERO, Atom, Poly, of
from heddle.recovery.symbols import BLOCK, GRID, OF_BLOCK, PERIOD, PERIODS


def guards_of(cases: Sequence[Case]) -> list[Bound]:
    """They speak of the parameters, the grid and a block."""
    guards = []
    for case in cases:
        for bound in case.ledger.bounds.values() if case.is_general else ():
            for value in _at_ends(bound.value, PERIOD, case.sizes.get(PERIODS, of(PERIODS)) - 1):
                if "region" in value.kinds:
                    raise Refusal(
                        Obligation.FORM, "it depends on more of an address than its declared alignment", bound.location
                    )
                if "period" in value.kinds or value.at(case.ledger.sample) < 0:
                    raise Refusal(Obligation.GUARDS, "it does something else once K is large", bound.location)
                if any(worst.low < 0 for worst in _at_ends_of_grid(value)):
                    guards.append(bound._replace(value=_reduced(case.in_parameters(value, may_scale=True))))
    return _pruned(guards)


def for_whole_grid(guards: Sequence[Bound]) -> list[Bound] | None:
    """Tests that speak of no block, and hold only if the guards do in every block."""
    ends = [guard._replace(value=value, stage=0) for guard in guards for value in _at_ends_of_grid(guard.value)]
    return (
        None if any(end.value.kinds & OF_BLOCK for end in ends) else _pruned(end for end in ends if end.value.low < 0)
    )


def _at_ends(value: Poly, counter: Atom, last: Poly) -> Iterator[Poly]:
    """Where it may be least, if it is linear in the counter."""
    slope = value.part(lambda monomial: counter in monomial)
    if any(counter in operand.atoms() for each in value.atoms() for operand in each.operands) or not slope.terms:
        yield value
        return
    if slope.high > 0:
        yield value.substituted({counter: ZERO})
    if slope.low < 0:
        yield value.substituted({counter: last})


def _at_ends_of_grid(value: Poly) -> list[Poly]:
    values = [value]
    for block, size in zip(BLOCK, GRID, strict=True):
        values = [end for each in values for end in _at_ends(each, block, of(size) - 1)]
    return values


def _reduced(value: Poly) -> Poly:
    unit = value.part(bool).divisor or 1
    return value.mapped(lambda factor: factor // unit)


def _pruned(guards: Iterable[Bound]) -> list[Bound]:
    distinct: dict[object, Bound] = {}
    for guard in guards:
        distinct[key_of(guard)] = merged(distinct.get(key_of(guard)), guard)
    kept = sorted(distinct.values(), key=lambda guard: (guard.stage, guard.is_overflow))
    for guard in list(kept):
        if any(
            other is not guard and other.stage <= guard.stage and _implies(other.value, guard.value) for other in kept
        ):
            kept = [other for other in kept if other is not guard]
    return kept


def _implies(strong: Poly, weak: Poly) -> bool:
    return any((weak * scale - strong).low >= 0 or (weak - strong * scale).low >= 0 for scale in (1, 2, 4, 8, 16))
