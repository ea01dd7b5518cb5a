"""Has Z3 prove what holds for all sizes, blocks and periods. Each theorem is kept as SMT-LIB too."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import mul
from typing import Any

import z3

from heddle.recovery.cases import Case, Lengths
from heddle.recovery.claim import Claim
from heddle.recovery.ledger import Bound
from heddle.recovery.obligations import Obligation, Refusal
from heddle.recovery.polynomials import Atom, Poly, of
from heddle.recovery.symbols import BLOCK, GRID, PERIOD, PERIODS
from heddle.recovery.tiling import Tiling

RESOURCE_LIMIT = 3_000_000
"""Z3's own count of work, for each theorem. Unlike time, it is the same on every machine."""


class _Theorem:
    def __init__(self, context: Any) -> None:
        self.context = context
        self.facts: list[Any] = []
        self._variables: dict[tuple[Atom, str], Any] = {}

    def term(self, value: Poly, copy: str = "") -> Any:
        """`copy` tells a second block from the first."""
        products = [
            reduce(mul, (self._variable(each, copy) for each in monomial), z3.IntVal(factor, self.context))
            for monomial, factor in value.sorted_terms()
        ]
        return z3.Sum(products) if products else z3.IntVal(0, self.context)

    def all_hold(self, values: Iterable[Poly]) -> Any:
        return z3.And(*(self.term(value) >= 0 for value in values), self.context)

    def _variable(self, each: Atom, copy: str) -> Any:
        key = each, copy * ("block" in each.kinds)
        if key not in self._variables:
            parts = (len(self._variables),) if each.operands else each.key
            variable = self._variables[key] = z3.Int("_".join(map(str, (each.kind, *parts))) + key[1], self.context)
            self.facts += [variable >= int(each.kind == "grid"), variable <= each.high]
            operands = [self.term(operand, copy) for operand in each.operands]
            if each.kind == "block":
                self.facts.append(variable < self.term(of(GRID[each.key[0]])))
            elif each.kind == "flag":
                self.facts.append((variable == 1) == (operands[0] >= 0))
            elif each.kind in ("div", "mod") and each.operands[1].is_known:
                self.facts.append(
                    variable == (operands[0] / operands[1] if each.kind == "div" else operands[0] % operands[1])
                )
        return self._variables[key]


class Prover:
    def __init__(self) -> None:
        self._context = z3.Context()
        self.theorems: list[str] = []
        """Each is a script whose `check-sat` answers `unsat`."""

    def _proves(self, title: str, theorem: _Theorem, premises: Sequence[Any], goal: Any) -> bool:
        solver = z3.SimpleSolver(ctx=self._context)
        solver.set(rlimit=RESOURCE_LIMIT)
        solver.add(*theorem.facts, *premises, z3.Not(goal))
        script = solver.sexpr()
        if is_proved := solver.check() == z3.unsat:
            self.theorems.append(f"; {title}\n(push 1)\n{script}(check-sat)\n(pop 1)\n")
        return bool(is_proved)

    def prove_case(self, case: Case, guards: Sequence[Bound], title: str) -> None:
        """Every branch goes the run's way, and no index wraps, in each period of each block."""
        bounds = list(case.ledger.bounds.values())
        for stage in sorted({bound.stage for bound in bounds}):
            given = [guard.value.substituted(case.sizes) for guard in guards if guard.stage <= stage]
            wanted = [bound for bound in bounds if bound.stage == stage]
            if not self._follow(f"{title}: the guards imply its branches and ranges", case, given, wanted):
                for bound in wanted:  # One at a time is easier, and finds the line.
                    if not self._follow(f"{title}: the guards imply a branch or a range", case, given, [bound]):
                        raise Refusal(
                            Obligation.GUARDS,
                            "the solver could not show that this holds for every size",
                            bound.location,
                        )

    def _follow(self, title: str, case: Case, given: Sequence[Poly], wanted: Sequence[Bound]) -> bool:
        theorem = _Theorem(self._context)
        sizes = [of_size for parameter, size in case.sizes.items() for of_size in (size, -size + parameter.high)]
        is_in_loop = theorem.term(of(PERIOD)) < theorem.term(of(PERIODS).substituted(case.sizes))
        goals = [
            z3.Implies(is_in_loop, holds) if "period" in bound.value.kinds else holds
            for bound in wanted
            for holds in [theorem.term(bound.value) >= 0]
        ]
        return self._proves(title, theorem, [theorem.all_hold([*given, *sizes])], z3.And(*goals, self._context))

    def prove_lengths(self, claim: Claim, lengths: Lengths, cases: Sequence[Case]) -> None:
        """Each length that the guards admit is one of the cases, whose sums have that many terms."""
        theorem = _Theorem(self._context)
        size, depth = theorem.term(of(lengths.parameter)), theorem.term(claim.depth)
        count = size / lengths.unit
        admitted = [
            size % lengths.unit == 0,
            count >= lengths.least,
            z3.Or(*(count % lengths.period == residue for residue in lengths.residues)),
        ]
        choices = []
        for case in cases:
            own, terms = case.sizes[lengths.parameter], case.claim.depth
            step = own.terms.get((PERIODS,), 0)
            periods = (size - own.constant) / step if step else z3.IntVal(0, self._context)
            has_terms = depth == terms.constant + terms.terms.get((PERIODS,), 0) * periods
            choices.append(z3.And(periods >= 0, size == own.constant + step * periods, has_terms))
        if not self._proves(
            "every admitted length is a case, and every k is summed", theorem, admitted, z3.Or(*choices)
        ):
            raise Refusal(Obligation.GUARDS, "the solver could not show that the cases cover every length")

    def proves_whole_grid(self, claim: Claim, tiling: Tiling, guards: Sequence[Bound], tests: Sequence[Bound]) -> bool:
        """That after those tests no block needs looking at."""
        assert tiling.axes
        theorem = _Theorem(self._context)
        unused = [-of(GRID[axis]) + 1 for axis in range(3) if axis not in tiling.axes]
        premises = [theorem.all_hold([*(test.value for test in tests), *unused])]
        in_each = z3.And(
            theorem.all_hold(guard.value for guard in guards), theorem.all_hold(-leaves for leaves in claim.leaves)
        )
        sizes = claim.rows, claim.columns, 1
        extents = [
            size * (1 if axis is None else theorem.term(of(GRID[axis])))
            for axis, size in zip(tiling.axes, sizes, strict=True)
        ]
        own, other = ([theorem.term(start, copy) for start in tiling.origin] for copy in ("", "_other"))
        is_same_block = z3.And(*(theorem.term(of(each)) == theorem.term(of(each), "_other") for each in BLOCK))
        element = [z3.Int(name, self._context) for name in ("row", "column", "batch")]

        def holds(origin: Sequence[Any]) -> Any:
            return z3.And(*(z3.And(at <= x, x < at + size) for x, at, size in zip(element, origin, sizes, strict=True)))

        is_inside = z3.And(*(z3.And(x >= 0, x < extent) for x, extent in zip(element, extents, strict=True)))
        owner = [
            (theorem.term(of(BLOCK[axis])), x / size)
            for axis, x, size in zip(tiling.axes, element, sizes, strict=True)
            if axis is not None
        ]
        owner_exists = z3.And(
            *(
                z3.And(x >= 0, x < theorem.term(of(GRID[axis])))
                for axis, (_, x) in zip((a for a in tiling.axes if a is not None), owner, strict=True)
            ),
            self._context,
        )
        is_owner = z3.And(*(block == x for block, x in owner), self._context)
        goals = {
            "the tests of the grid imply the guards of each block": in_each,
            "no element is stored by two blocks": z3.Implies(z3.And(holds(own), holds(other)), is_same_block),
            "nothing outside the output is stored": z3.Implies(holds(own), is_inside),
            "every element is stored": z3.Implies(is_inside, z3.And(owner_exists, z3.Implies(is_owner, holds(own)))),
        }
        return all(self._proves(title, theorem, premises, goal) for title, goal in goals.items())
