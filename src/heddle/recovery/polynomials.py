"""Integers that depend on the launch: polynomials whose coefficients may differ from thread to thread.

An atom is the same for a whole block, and never negative. So a polynomial is a normal form: `row * k + column` is
equal to another way of writing it exactly when their terms are, and no solver has to multiply.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from math import gcd, prod
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Coefficient: TypeAlias = Any
"""An `int`, or an array with one for each thread."""


class Atom:
    """Interned. It is a number of the launch, a counter of the proof, or `kind` applied to `operands`."""

    __slots__ = ("high", "key", "kind", "kinds", "operands", "order")

    def __init__(self, kind: str, key: tuple[Any, ...], high: int, operands: tuple[Poly, ...] = ()) -> None:
        self.kind, self.key, self.high, self.operands = kind, key, high, operands
        self.kinds: frozenset[str] = frozenset().union(*(p.kinds for p in operands)) if operands else frozenset([kind])
        self.order = repr((kind, key, operands))

    def __repr__(self) -> str:
        return self.order


Monomial: TypeAlias = tuple[Atom, ...]


class Poly:
    """One that is alike in all threads can be compared and hashed."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, Coefficient]) -> None:
        self.terms = terms

    @property
    def constant(self) -> Coefficient:
        return self.terms.get((), 0)

    @property
    def is_known(self) -> bool:
        return len(self.terms) == (() in self.terms)

    @property
    def is_uniform(self) -> bool:
        return not any(isinstance(factor, np.ndarray) for factor in self.terms.values())

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for monomial in self.terms for each in monomial for kind in each.kinds)

    def atoms(self) -> Iterator[Atom]:
        """Those inside others too."""
        for monomial in self.terms:
            for each in monomial:
                yield each
                for operand in each.operands:
                    yield from operand.atoms()

    def __add__(self, other: Poly | int) -> Poly:
        terms = dict(self.terms)
        for monomial, factor in _poly(other).terms.items():
            _accumulate(terms, monomial, factor)
        return Poly(terms)

    def __neg__(self) -> Poly:
        return Poly({monomial: -factor for monomial, factor in self.terms.items()})

    def __sub__(self, other: Poly | int) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | int) -> Poly:
        terms: dict[Monomial, Coefficient] = {}
        for right, y in _poly(other).terms.items():
            for left, x in self.terms.items():
                monomial = tuple(sorted(left + right, key=_order)) if left and right else left or right
                _accumulate(terms, monomial, x * y)
        return Poly(terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        return repr(self.sorted_terms())

    def sorted_terms(self) -> list[tuple[Monomial, Coefficient]]:
        return sorted(self.terms.items(), key=lambda term: (-len(term[0]), [each.order for each in term[0]]))

    def mapped(self, change: Callable[[Coefficient], Coefficient]) -> Poly:
        terms: dict[Monomial, Coefficient] = {}
        for monomial, factor in self.terms.items():
            _accumulate(terms, monomial, change(factor))
        return Poly(terms)

    def part(self, wanted: Callable[[Monomial], object]) -> Poly:
        return Poly({monomial: factor for monomial, factor in self.terms.items() if wanted(monomial)})

    def among(self, threads: Array) -> Poly:
        """As those threads have it: the others copy the first. A coefficient that they share becomes an `int`."""

        def narrowed(factor: Coefficient) -> Coefficient:
            if not isinstance(factor, np.ndarray):
                return factor
            first = factor[threads.argmax()]
            factor = np.where(threads, factor, first)
            return factor if (factor != first).any() else int(first)

        return self if self.is_uniform else self.mapped(narrowed)

    def groups(self, threads: Array) -> Iterator[tuple[Poly, Array]]:
        """Each value that those threads have, with the threads that have it."""
        while threads.any():
            first, alike = threads.argmax(), threads
            for factor in self.terms.values():
                if isinstance(factor, np.ndarray):
                    alike = alike & (factor == factor[first])
            yield self.of_thread(int(first)), alike
            threads = threads & ~alike

    def of_thread(self, thread: int) -> Poly:
        return self.mapped(lambda factor: int(factor[thread]) if isinstance(factor, np.ndarray) else factor)

    def least(self) -> Poly:
        """No thread has less."""
        return self.mapped(lambda factor: int(factor.min()) if isinstance(factor, np.ndarray) else factor)

    @property
    def low(self) -> int:
        return sum(
            factor if not monomial else min(factor, 0) * prod(each.high for each in monomial)
            for monomial, factor in self.least().terms.items()
        )

    @property
    def high(self) -> int:
        return -(-self).low

    @property
    def divisor(self) -> int:
        """Of all its coefficients."""
        return gcd(*(int(np.gcd.reduce(f)) if isinstance(f, np.ndarray) else f for f in self.terms.values()))

    def at(self, values: Callable[[Atom], int]) -> Coefficient:
        """`values` gives the atoms that have no operands."""
        return sum(factor * prod(_value(each, values) for each in monomial) for monomial, factor in self.terms.items())

    def substituted(self, replacements: Mapping[Atom, Poly]) -> Poly:
        total = ZERO
        for monomial, factor in self.terms.items():
            term = known(factor)
            for each in monomial:
                operands = tuple(operand.substituted(replacements) for operand in each.operands)
                unchanged = replacements.get(each, Poly({(each,): 1}))
                term *= unchanged if operands == each.operands else _OPERATIONS[each.kind](*operands)
            total += term
        return total


def _order(each: Atom) -> str:
    return each.order


def _poly(value: Poly | int) -> Poly:
    return value if isinstance(value, Poly) else known(value)


def _accumulate(terms: dict[Monomial, Coefficient], monomial: Monomial, factor: Coefficient) -> None:
    total = terms[monomial] + factor if monomial in terms else factor
    if isinstance(total, np.ndarray) or total:
        terms[monomial] = total
    else:
        terms.pop(monomial, None)


def _value(each: Atom, values: Callable[[Atom], int]) -> int:
    if not each.operands:
        return values(each)
    numbers = (known(operand.at(values)) for operand in each.operands)
    return int(_OPERATIONS[each.kind](*numbers).constant)


def known(number: Coefficient) -> Poly:
    return Poly({(): number} if isinstance(number, np.ndarray) or number else {})


ZERO, ONE = known(0), known(1)


@cache
def atom(kind: str, *key: Any, high: int) -> Atom:
    return Atom(kind, key, high)


def of(each: Atom) -> Poly:
    return Poly({(each,): 1})


@cache
def _applied(kind: str, high: int, *operands: Poly) -> Poly:
    return of(Atom(kind, (), high, operands))


def flag(bound: Poly) -> Poly:
    """1 if it is not negative, and else 0."""
    return ONE if bound.low >= 0 else ZERO if bound.high < 0 else _applied("flag", 1, bound)


def divided(dividend: Poly, divisor: int) -> tuple[Poly, Poly] | None:
    """The floor and the remainder, unless threads would need different atoms."""
    whole, rest = dividend.mapped(lambda f: f // divisor), dividend.mapped(lambda f: f % divisor)
    if not rest.is_uniform:
        rest = rest.among(np.ones(1, bool).repeat(max(np.size(factor) for factor in rest.terms.values())))
    if rest.high < divisor:
        return whole, rest
    # What is below a divisor of every unknown term cannot change the quotient.
    unit = gcd(divisor, rest.part(bool).divisor)
    above, below = rest.mapped(lambda f: f // unit), known(rest.constant % unit)
    if any(np.ptp(factor) for factor in above.terms.values() if isinstance(factor, np.ndarray)):
        return None
    above, size = above.of_thread(0), divisor // unit
    floor, left = _applied("div", above.high // size, above, known(size)), _applied("mod", size - 1, above, known(size))
    return whole + floor, left * unit + below


def quotient(dividend: Poly, divisor: Poly) -> Poly:
    """Of numbers that are not negative, which the guards test afresh. It is 0 for a divisor of 0, as in a plan."""
    return _division(dividend, divisor, 0) or _applied("div", max(dividend.high, 0), dividend, divisor)


def remainder(dividend: Poly, divisor: Poly) -> Poly:
    return _division(dividend, divisor, 1) or _applied("mod", max(divisor.high, 0), dividend, divisor)


def _division(dividend: Poly, divisor: Poly, which: int) -> Poly | None:
    if not divisor.is_known:
        return None
    both = divided(dividend, divisor.constant) if divisor.constant > 0 else (ZERO, ZERO)
    return both and both[which]


def shared_bits(left: Poly, right: Poly) -> Poly:
    """Bitwise and, of numbers that are not negative."""
    if left.is_known and right.is_known:
        return known(left.constant & right.constant)
    return _applied("and", max(min(left.high, right.high), 0), left, right)


def power(exponent: Poly) -> Poly:
    """Of 2. Only the low bits of the exponent count, so that it is defined whatever the guards say."""
    if exponent.is_known:
        return known(1 << (exponent.constant & POWER_LIMIT))
    return _applied("power", 1 << POWER_LIMIT, exponent)


POWER_LIMIT = 15
_OPERATIONS: dict[str, Callable[..., Poly]] = {
    "flag": flag,
    "div": quotient,
    "mod": remainder,
    "and": shared_bits,
    "power": power,
}
